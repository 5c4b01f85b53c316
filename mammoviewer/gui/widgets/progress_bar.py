"""A progress bar without text, which is painted with the window's next frame."""

from PySide6.QtWidgets import QProgressBar


class ProgressBar(QProgressBar):
    """Qt's own repaints the window at once, even while a panel still waits for its layout."""

    def __init__(self, maximum: int = 100) -> None:
        super().__init__(textVisible=False, maximum=maximum)

    def setValue(self, value: int) -> None:
        if value != self.value():
            self.setUpdatesEnabled(False)
            super().setValue(value)
            self.setUpdatesEnabled(True)
