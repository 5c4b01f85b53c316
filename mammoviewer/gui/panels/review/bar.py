"""The bar above the image that puts a suggestion to the reviewer, and its mark on the image."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QFrame, QSizePolicy

from mammoviewer.curation.review.suggestions import Subject, Suggestion
from mammoviewer.domain.outline import Outline
from mammoviewer.gui.app.commands import Commands
from mammoviewer.gui.canvas.painting import draw_outline, tag_outline
from mammoviewer.gui.canvas.viewport import Viewport
from mammoviewer.gui.panels.review.outlining import SuggestedOutlines
from mammoviewer.gui.panels.review.run import ReviewRun
from mammoviewer.gui.panels.review.waiting import WaitingSuggestions
from mammoviewer.gui.widgets import theme
from mammoviewer.gui.widgets.controls import column, command_button, label, row

BUTTONS = {
    "review.accept": "Accept",
    "review.correct": "Correct",
    "review.reject": "Reject",
    "review.skip": "Skip",
    "review.back": "Back",
    "review.undo": "Undo",
    "review.stop": "Stop",
}
_FRAME_MARGIN = 26


class ReviewBar(QFrame):
    """Its height never changes, so that the image keeps its size from case to case."""

    def __init__(self, commands: Commands, run: ReviewRun, waiting: WaitingSuggestions) -> None:
        super().__init__()
        self._commands, self._run, self._waiting = commands, run, waiting
        self.setObjectName("review")
        self.setStyleSheet(
            f"#review {{ background: {theme.PANEL}; border-bottom: 1px solid {theme.BORDER}; }}"
            "QPushButton { padding: 3px 9px; }"
        )
        self.question, self.details = label(wrap=False), label(role="muted", wrap=False)
        self.question.setStyleSheet(f"color: {theme.MODEL}; font-weight: 600; font-size: 15px")
        self._buttons = {
            name: command_button(text, commands[name], primary=name == "review.accept")
            for name, text in BUTTONS.items()
        }
        for button in self._buttons.values():
            button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        for text in (self.question, self.details):
            text.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        *answers, stop = self._buttons.values()
        self.setLayout(layout := column(self.question, self.details, row(*answers, None, stop)))
        layout.setContentsMargins(10, 5, 4, 5)
        layout.setSpacing(3)

    def present(self) -> None:
        run, asked = self._run, self._run.current
        self.setVisible(run.running)
        for name, button in self._buttons.items():
            key = self._commands.key_of(name)
            button.setText(f"{BUTTONS[name]} ({key})" if key else BUTTONS[name])
        if asked is None:
            left = any(self._waiting.queue.by_image.values())
            self.question.setText("That was the last suggestion" * (self._waiting.is_read))
            self.details.setText("Start again for those that were passed over." * left)
            return
        given = run.given
        state = "outlining…" if run.busy else given.verdict.value if given else ""
        self.question.setText(f"{asked.words}?" + f"  ({state})" * bool(state))
        self.details.setText(f"{asked.model}  ·  {_details(asked)}")


def _details(asked: Suggestion) -> str:
    if asked.mark:
        side = "below" if asked.mark.score < asked.cut_off else "from"
        return f"Score {asked.mark.score:.2f}, {side} its cut-off of {asked.cut_off:.2f}"
    if asked.subject is Subject.REST:
        return "Draw any that it missed. Accept marks the image done, and clear if it has none."
    if asked.subject is Subject.OUTLINE:
        return "It would replace the finding's shape."
    chances = enumerate(asked.chances.items(), 1)
    return "    ".join(f"[{number}] {name} {chance:.2f}" for number, (name, chance) in chances)


def paint_suggestion(
    run: ReviewRun, outlines: SuggestedOutlines, painter: QPainter, viewport: Viewport
) -> None:
    """A frame round the place in question, and in it what accepting would draw."""
    asked, document = run.current, viewport.document
    if not asked or document is not run.document or not document or run.given:
        return
    outline, _ = outlines.of(asked) or (None, "")
    outline = outline or (asked.mark and asked.mark.ring(least_radius=1))
    if outline and document.shown_frame == asked.frame:
        frame = Outline.box(*outline.bounds.grown(_FRAME_MARGIN / viewport.scale))
        draw_outline(painter, viewport.transform, outline, theme.SELECTED, dashed=True)
        draw_outline(painter, viewport.transform, frame, theme.SELECTED, dashed=True, width=1)
        words = f"{asked.words}?"
        tag_outline(painter, viewport.transform, frame, words, theme.SELECTED, needed=True)
