"""The commands that answer a suggestion. They have their keys only during a review."""

from functools import partial

from PySide6.QtWidgets import QMenu

from mammoviewer.curation.review.suggestions import Subject, Suggestion
from mammoviewer.domain.taken_marks import finding_at
from mammoviewer.domain.visibility import Content
from mammoviewer.gui.app.commands import Commands
from mammoviewer.gui.app.window import MainWindow
from mammoviewer.gui.panels.review.run import ReviewRun
from mammoviewer.gui.state.session import Session
from mammoviewer.gui.widgets.controls import menu_text
from mammoviewer.project.verdicts import ReviewVerdict

_KEYS = {
    "review.accept": "A",
    "review.correct": "C",
    "review.reject": "R",
    "review.skip": "N",
    "review.back": "Shift+N",
    "review.undo": "Ctrl+Z",
}
_CLASS_COMMANDS = tuple(f"review.class{number}" for number in range(1, 11))


class ReviewKeys:
    """No answer is taken before its image is on screen, or from a key that is held down."""

    def __init__(
        self, session: Session, commands: Commands, window: MainWindow, run: ReviewRun
    ) -> None:
        self._session, self._commands, self._window, self._run = session, commands, window, run
        self._drawing_for: tuple[int, str] | None = None
        """The suggestion for which a drawing tool was chosen."""
        self._to_redraw: tuple[int, str] | None = None
        """The one whose outline is to be corrected, once it is a finding."""
        accept, reject = ReviewVerdict.ACCEPTED, ReviewVerdict.REJECTED
        add = commands.section("Curate/Suggestion", 602, shows=Content.TRUTH, enabled=self._ready)
        add("review.accept", "Accept the suggestion", partial(run.answer, accept))
        add("review.correct", "Correct the suggestion", self._correct)
        add("review.reject", "Reject the suggestion", partial(run.answer, reject))
        add("review.skip", "Skip the image", run.skip, enabled=lambda: run.current and not run.busy)
        add("review.back", "Back to the last suggestion", run.back, enabled=self._may_go_back)
        add("review.undo", "Undo the last answer", run.undo, enabled=lambda: run.running)
        add("review.stop", "Stop reviewing", run.stop, enabled=lambda: run.running)
        for index, name in enumerate(_CLASS_COMMANDS):
            has_class = partial(self._has_class, index)
            add(name, f"Choose class {index + 1}", partial(self._choose, index), enabled=has_class)
        for name in (*_KEYS, *_CLASS_COMMANDS):
            commands[name].setAutoRepeat(False)
        run.changed.connect(self._follow)

    @property
    def _classes(self) -> list[str]:
        return list(self._run.current.chances) if self._run.current else []

    def _ready(self) -> bool:
        return bool(self._run.document and self._run.document.image) and not self._run.busy

    def _may_go_back(self) -> bool:
        return self._run.running and self._run.may_go_back and not self._run.busy

    def _has_class(self, index: int) -> bool:
        return index < len(self._classes) and self._ready()

    def _choose(self, index: int) -> None:
        name, asked = self._classes[index], self._run.current
        same = asked and name == asked.label
        self._run.answer(ReviewVerdict.ACCEPTED if same else ReviewVerdict.CORRECTED, name)

    def _correct(self) -> None:
        """Take the other class, ask for one of several, or begin to draw."""
        asked = self._run.current
        assert asked
        others = [index for index, name in enumerate(self._classes) if name != asked.label]
        if len(others) == 1:
            self._choose(others[0])
        elif others:
            self._ask_class(others, asked.class_keys)
        elif asked.subject is Subject.REST:
            self._draw("tool.freehand", asked)
        else:
            self._to_redraw = asked.id
            self._run.answer(ReviewVerdict.CORRECTED)

    def _ask_class(self, indices: list[int], keys: dict[str, str]) -> None:
        menu, centre = QMenu(self._window), self._window.centre
        for index in indices:
            name = self._classes[index]
            text = (keys[name] and f"&{keys[name]}  ") + menu_text(name)
            menu.addAction(text).triggered.connect(partial(lambda i, *_: self._choose(i), index))
        menu.aboutToHide.connect(menu.deleteLater)
        menu.popup(centre.mapToGlobal(centre.rect().topLeft()))

    def _draw(self, tool: str, asked: Suggestion) -> None:
        self._commands[tool].trigger()
        self._drawing_for = asked.id

    def _follow_drawing(self) -> None:
        """A corrected outline is handed to the contour tool, until the next suggestion."""
        asked, given, document = self._run.current, self._run.given, self._run.document
        if self._drawing_for not in (None, asked and asked.id):
            self._drawing_for = None
            self._commands["tool.select"].trigger()
        if asked and document and given and given.is_taken and self._to_redraw == asked.id:
            self._to_redraw = None
            made = asked.mark and finding_at(document.reading, asked.frame, asked.mark)
            self._draw("tool.redraw", asked)
            self._session.select(document, made.id if made else asked.finding_id or None)

    def _follow(self) -> None:
        run, commands = self._run, self._commands
        digits = run.current.class_keys.values() if run.current else ()
        class_keys = {c: key for c, key in zip(_CLASS_COMMANDS, digits, strict=False) if key}
        commands.lend_keys(_KEYS | class_keys if run.running else {})
        for name in (*_KEYS, *_CLASS_COMMANDS, "review.stop"):
            commands.refresh(name)
        self._follow_drawing()
