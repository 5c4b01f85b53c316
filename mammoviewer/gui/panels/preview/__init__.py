"""Live enhancement and thresholding."""

from functools import partial

from mammoviewer.domain.visibility import Content
from mammoviewer.gui.app.commands import Commands
from mammoviewer.gui.app.navigator import StudyNavigator
from mammoviewer.gui.app.window import MainWindow
from mammoviewer.gui.canvas.grid import ViewportGrid
from mammoviewer.gui.canvas.viewport import Viewport
from mammoviewer.gui.panels.preview.display import PreviewLayer
from mammoviewer.gui.panels.preview.gallery import GalleryDialog
from mammoviewer.gui.panels.preview.panel import PreviewPanel
from mammoviewer.gui.panels.preview.state import LivePreview
from mammoviewer.gui.state.editor import Editor
from mammoviewer.methods.enhance import ENHANCERS
from mammoviewer.methods.segment.thresholds import THRESHOLDS


def install(
    commands: Commands,
    window: MainWindow,
    canvas: ViewportGrid,
    editor: Editor,
    navigator: StudyNavigator,
) -> PreviewLayer:
    preview = LivePreview(canvas, editor, navigator)

    def toggle() -> None:
        preview.toggle()
        if preview.active:
            window.panels.choose("preview")

    def show_gallery(viewport: Viewport) -> None:
        window.show_dialog(GalleryDialog(preview, viewport))

    def toggle_wipe() -> None:
        preview.use_wipe(0.5 if preview.wipe is None else None)

    section = partial(commands.section, shows=Content.TOOLS, enabled=lambda: canvas.session.loaded)
    add, gallery = section("Preview", 0), canvas.on_active(show_gallery)
    add("preview.toggle", "Preview on or off", toggle, "Y", toolbar="auto-fix")
    text = "Gallery of all enhancers and thresholds…"
    add("preview.gallery", text, gallery, "G", toolbar="view-gallery-outline")
    add = section("Preview/Enhancer", 100)
    for name, enhancer in ENHANCERS.items():
        add(f"enhancer.{name}", enhancer.title, partial(preview.use_enhancer, name))
    add = section("Preview/Threshold", 130)
    for name, threshold in THRESHOLDS.items():
        add(f"threshold.{name}", threshold.title, partial(preview.use_threshold, name))
    add = section("Preview", 160)
    add("preview.auto", "Find the enhancer's parameters", partial(preview.use_auto, True))
    add = section("Preview", 200)
    add("preview.wipe", "Before and after", toggle_wipe, "Shift+Y")
    add("preview.accept", "Accept the region as an outline", preview.accept)
    canvas.accepts.append(preview.accept)
    canvas.cancels.append(preview.switch_off)
    layer = PreviewLayer(canvas, preview)
    window.add_panel("preview", "Preview", "auto-fix", PreviewPanel(commands, preview), 20)
    return layer
