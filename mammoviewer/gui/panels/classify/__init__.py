"""Running any model on the open image, and the windows that train and evaluate models."""

import importlib
from collections.abc import Callable

from mammoviewer.gui.application import Application
from mammoviewer.gui.panels.classify.overlay import Overlay
from mammoviewer.gui.panels.classify.panel import ModelsPanel
from mammoviewer.gui.panels.classify.results import Results
from mammoviewer.gui.panels.classify.shelf import Shelf


def install(bench: Application) -> None:
    shelf = bench.parts["shelf"] = Shelf(bench)
    results = bench.parts["results"] = Results(bench, shelf)
    add, session = bench.commands.add, bench.session
    bench.canvas.add_layer(Overlay(session, results).paint, 40)

    def opener(module: str, name: str) -> Callable[[], None]:
        def show() -> None:
            shelf.reload()
            dialogs = importlib.import_module(f"{__name__}.{module}")
            bench.window.show_dialog(getattr(dialogs, name)(bench, shelf))

        return show

    def may_run() -> object:
        return bench.session.loaded and not session.withholds(bench.session.loaded)

    def sighted() -> bool:
        return not session.blind

    add(
        "models.run",
        "Classify",
        results.run,
        menu="Models",
        order=0,
        key="K",
        icon="brain",
        toolbar=True,
        enabled=may_run,
    )
    add(
        "models.whole",
        "Classify the whole image",
        lambda: results.run(whole=True),
        menu="Models",
        order=1,
        key="Shift+K",
        enabled=may_run,
    )
    add(
        "models.hide",
        "Hide model results",
        results.set_hidden,
        menu="Models",
        order=2,
        key="L",
        checked=results.hidden,
    )
    dialogs = (
        ("batch", "Classify many images…", "batch", "BatchDialog", 3, "", sighted),
        ("train", "Train a model…", "training", "TrainDialog", 500, "Ctrl+T", sighted),
        ("evaluate", "Evaluate a recipe…", "training", "EvaluateDialog", 501, "", sighted),
        (
            "combinations",
            "Compare the 63 fuzzy combinations…",
            "training",
            "CombinationsDialog",
            502,
            "",
            sighted,
        ),
        ("recipe", "Edit a recipe…", "recipe_editor", "RecipeEditor", 503, "", None),
        ("settings", "Device and backbones…", "settings", "SettingsDialog", 601, "", None),
    )
    for name, text, module, dialog, order, key, enabled in dialogs:
        add(
            f"models.{name}",
            text,
            opener(module, dialog),
            menu="Models",
            order=order,
            key=key,
            enabled=enabled,
        )
    add("models.add", "Add a model file…", shelf.ask_for_file, menu="Models", order=600)
    bench.window.add_panel("models", "Models", "brain", ModelsPanel(bench, shelf, results), 30)
