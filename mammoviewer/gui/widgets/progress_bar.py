"""A progress bar without text, which is painted with the window's next frame."""

from PySide6.QtWidgets import QProgressBar


class ProgressBar(QProgressBar):
    """A progress bar that schedules its painting."""

    def __init__(self, maximum: int = 100) -> None:
        super().__init__(textVisible=False, maximum=maximum)

    def setValue(self, value: int) -> None:
        # QProgressBar would repaint the window at once, before a changed panel has been laid out.
        if value != self.value():
            self.setUpdatesEnabled(False)
            super().setValue(value)
            self.setUpdatesEnabled(True)
