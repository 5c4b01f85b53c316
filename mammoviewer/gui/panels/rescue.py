"""Tells the user what became of rescued edits, and lets them decide where that is unclear."""

from collections.abc import Callable
from functools import partial

from mammoviewer.gui.app.window import MainWindow
from mammoviewer.gui.state.session import Session
from mammoviewer.gui.widgets.controls import confirm
from mammoviewer.project.rescue.files import RescueFile


def install(session: Session, window: MainWindow) -> None:
    banner = window.banner

    def adopt(file: RescueFile, key: str) -> None:
        banner.clear(key)
        session.outbox.adopt(file)
        session.refresh(force=True)
        session.outbox_changed.emit()

    def discard(file: RescueFile, key: str) -> None:
        if confirm(window, "Delete these rescued edits for good?", "Delete"):
            banner.clear(key)
            file.delete()

    def show() -> None:
        for notice in session.outbox.take_notices():
            key = f"rescue:{notice.text}"
            actions: dict[str, Callable[[], object]] = {}
            if notice.file and notice.may_adopt:
                actions["Apply to this project"] = partial(adopt, notice.file, key)
            if notice.file:
                actions["Delete…"] = partial(discard, notice.file, key)
            banner.warn(notice.text, key, actions)

    session.outbox_changed.connect(show)
    show()
