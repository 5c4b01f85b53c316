"""The commands that step through cases and through the reading protocol."""

from functools import partial

from mammoviewer.gui.app.commands import Commands
from mammoviewer.gui.app.navigator import StudyNavigator
from mammoviewer.gui.app.window import MainWindow
from mammoviewer.gui.panels.viewing.protocol_editor import ProtocolEditor
from mammoviewer.reading.hanging import Screen
from mammoviewer.reading.protocols import USUAL_STEPS, ProtocolStep


def add_commands(commands: Commands, navigator: StudyNavigator, window: MainWindow) -> None:
    steps = navigator.steps

    def go(direction: int) -> None:
        if not navigator.next_study(direction):
            window.notify(f"This is the {'last' if direction > 0 else 'first'} case")

    def step(direction: int) -> None:
        if not steps.step(direction):
            window.notify("That was the last step" if direction > 0 else "This is the first step")

    def toggle_prior() -> None:
        if not steps.toggle_prior():
            window.notify("No prior has these views")

    def screen(usual: ProtocolStep) -> Screen | None:
        return steps.hanging.screen(usual) if steps.hanging else None

    def show(usual: ProtocolStep) -> None:
        if wanted := screen(usual):
            same = (s for s in steps.screens if s.contents == wanted.contents)
            steps.show(next(same, wanted))

    add = commands.section("View", 0)
    add("case.previous", "Previous case", partial(go, -1), "PgUp", toolbar="chevron-up")
    add("case.next", "Next case", partial(go, 1), "PgDown", toolbar="chevron-down")
    add = commands.section("View", 10, enabled=lambda: navigator.hanging)
    add("hanging.next", "Next step", partial(step, 1), ("Right", "N"))
    add("hanging.previous", "Previous step", partial(step, -1), ("Left", "Shift+N"))
    add("hanging.prior", "Swap current and prior", toggle_prior, "Home").setAutoRepeat(False)
    add = commands.section("View/Hanging", 20, enabled=lambda: navigator.hanging)
    for name, usual in USUAL_STEPS.items():
        add(f"hanging.{name}", usual.name, partial(show, usual), enabled=partial(screen, usual))
    add("hanging.single", "One view, or back", steps.toggle_single)
    edit = commands.section("View", 40)
    edit("hanging.edit", "Reading protocols…", lambda: window.show_dialog(ProtocolEditor(steps)))
    if steps.problem:
        window.warn(f"{steps.problem}. The shipped reading protocols are in use.", "protocols")
