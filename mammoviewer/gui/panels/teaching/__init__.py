"""Walk-throughs of the five methods on the open image, and the lesson on evaluation."""

from mammoviewer.gui.application import Application

PART = "walkthrough"


def install(bench: Application) -> None:
    def open_dialog(name: str | None) -> None:
        from mammoviewer.gui.panels.teaching.dialog import WalkthroughDialog

        dialog = bench.parts.get(PART)
        if not isinstance(dialog, WalkthroughDialog):
            dialog = bench.parts[PART] = WalkthroughDialog(bench, name)
            dialog.finished.connect(lambda: bench.parts.pop(PART, None))
            bench.window.show_dialog(dialog)
        elif name:
            dialog.choose(name)
        dialog.raise_()
        dialog.activateWindow()

    add = bench.commands.add
    add(
        "teach.walk",
        "Walk through a method…",
        lambda: open_dialog(None),
        menu="Teach",
        order=100,
        key="F6",
    )
    add(
        "teach.evaluation",
        "Lesson on evaluation…",
        lambda: open_dialog("evaluation"),
        menu="Teach",
        order=101,
        key="Shift+F6",
    )
