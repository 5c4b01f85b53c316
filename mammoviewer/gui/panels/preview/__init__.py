"""Live enhancement and thresholding."""

from functools import partial

from mammoviewer.gui.application import Application
from mammoviewer.gui.panels.preview.display import Display
from mammoviewer.gui.panels.preview.panel import PreviewPanel
from mammoviewer.gui.panels.preview.state import Preview
from mammoviewer.methods.enhance import ENHANCERS
from mammoviewer.methods.segment.thresholds import THRESHOLDS


def install(bench: Application) -> None:
    preview = bench.parts["preview"] = Preview(bench)
    bench.parts["preview display"] = Display(bench.canvas, preview)

    def show_gallery() -> None:
        from mammoviewer.gui.panels.preview.gallery import Gallery

        bench.window.show_dialog(Gallery(bench, preview))

    def toggle() -> None:
        preview.toggle()
        if preview.active:
            bench.window.panels.choose("preview")

    add = partial(bench.commands.add, enabled=lambda: bench.session.loaded)
    add(
        "preview.toggle",
        "Preview on or off",
        toggle,
        menu="Preview",
        order=0,
        key="Y",
        icon="auto-fix",
        toolbar=True,
    )
    add(
        "preview.gallery",
        "Gallery of all enhancers and thresholds…",
        show_gallery,
        menu="Preview",
        order=1,
        key="G",
    )
    for name, enhancer in ENHANCERS.items():
        add(
            f"enhancer.{name}",
            enhancer.title,
            partial(preview.use_enhancer, name),
            menu="Preview/Enhancer",
            order=100,
        )
    for name, threshold in THRESHOLDS.items():
        add(
            f"threshold.{name}",
            threshold.title,
            partial(preview.use_threshold, name),
            menu="Preview/Threshold",
            order=101,
        )
    add(
        "preview.auto",
        "Find the enhancer's parameters",
        partial(preview.use_auto, True),
        menu="Preview",
        order=102,
    )
    add(
        "preview.wipe",
        "Before and after",
        lambda: preview.use_wipe(None if preview.wipe is not None else 0.5),
        menu="Preview",
        order=200,
        key="Shift+Y",
    )
    add(
        "preview.accept",
        "Accept the region as an outline",
        preview.accept,
        menu="Preview",
        order=201,
    )
    bench.canvas.accepts.append(preview.accept)
    bench.canvas.cancels.append(preview.switch_off)
    bench.window.add_panel("preview", "Preview", "auto-fix", PreviewPanel(bench, preview), 20)
