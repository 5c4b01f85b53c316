"""Which images of the open study and its priors the reader has had before their eyes."""

import time

from PySide6.QtCore import QObject, Signal

from mammoviewer.domain.study import Study
from mammoviewer.gui.app.navigator import StudyNavigator
from mammoviewer.gui.canvas.grid import ViewportGrid
from mammoviewer.reporting.conclusion import comparison_words


class OnScreen(QObject):
    """Counts an image only once it has been painted."""

    changed = Signal()

    def __init__(self, navigator: StudyNavigator, canvas: ViewportGrid) -> None:
        super().__init__(navigator)
        self._navigator, self._canvas = navigator, canvas
        self._first_painted: dict[int, float] = {}
        navigator.leaving.connect(self._first_painted.clear)
        canvas.painted.connect(self._note)

    def seconds(self, study: Study) -> float | None:
        """Since the first of a study's images appeared. None if none has."""
        times = [self._first_painted[i] for i in study.image_ids if i in self._first_painted]
        return time.monotonic() - min(times) if times else None

    def comparison(self) -> str:
        return comparison_words(own_priors(self._navigator), self._first_painted)

    def _note(self) -> None:
        documents = (viewport.document for viewport in self._canvas.viewports)
        shown = {document.record.id for document in documents if document and document.image}
        if new := shown - self._first_painted.keys():
            self._first_painted.update(dict.fromkeys(new, time.monotonic()))
            self.changed.emit()


def own_priors(navigator: StudyNavigator) -> list[Study]:
    """The open study's priors, without any that may be another patient's."""
    hanging = navigator.hanging
    return [p for p in hanging.priors if p.patient == hanging.study.patient] if hanging else []
