"""The bar above the image that puts a suggestion to the reviewer."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QSizePolicy

from mammoviewer.curation.review.suggestions import Subject, Suggestion
from mammoviewer.gui.app.commands import Commands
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
            left = self._waiting.queue.size > 0
            self.question.setText("That was the last suggestion" * (self._waiting.is_read))
            self.details.setText("Start again for those that were passed over." * left)
            return
        given = run.given
        state = "outlining…" if run.busy else given.verdict.value if given else ""
        state += (
            f" to {given.label}"
            if given and asked.chances and given.label not in ("", asked.label)
            else ""
        )
        self.question.setText(f"{asked.words}?" + f"  ({state})" * bool(state))
        self.details.setText(f"{asked.model}  ·  {_details(asked)}")


def _details(asked: Suggestion) -> str:
    if asked.mark:
        side = "below" if asked.mark.score < asked.cut_off else "reaching"
        return f"Score {asked.mark.score:.2f}, {side} its cut-off of {asked.cut_off:.2f}"
    if asked.subject is Subject.REST:
        return "Draw any that it missed. Accept marks the image done, and clear if it has none."
    if asked.subject is Subject.OUTLINE:
        return "It would replace the finding's shape."
    keys = {name: key and f"[{key}] " for name, key in asked.class_keys.items()}
    return "    ".join(f"{keys[name]}{name}: {p:.2f}" for name, p in asked.chances.items())
