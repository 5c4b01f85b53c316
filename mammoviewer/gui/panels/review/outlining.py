"""The outlines of suggested marks, made before the reviewer accepts them."""

from PySide6.QtCore import QObject, Signal

from mammoviewer.curation.review.suggestions import Suggestion
from mammoviewer.domain.outline import Outline
from mammoviewer.gui.state.catalogue import ModelCatalogue
from mammoviewer.gui.state.marks import outline_mark
from mammoviewer.gui.state.session import Session

_MOST_KEPT = 32


class SuggestedOutlines(QObject):
    """A mark that the outliner refuses keeps its ring."""

    arrived = Signal()

    def __init__(self, session: Session, catalogue: ModelCatalogue) -> None:
        super().__init__(session)
        self._session, self._catalogue = session, catalogue
        self._made: dict[tuple[int, str], tuple[Outline, str] | None] = {}

    def of(self, suggestion: Suggestion) -> tuple[Outline | None, str] | None:
        """What accepting would draw, and the models that made it. None while it is being made."""
        if suggestion.mark is None:
            return suggestion.outline, suggestion.model
        return self._made.get(suggestion.id)

    def prepare(self, suggestion: Suggestion) -> None:
        key, mark = suggestion.id, suggestion.mark
        record = self._session.project.images.get(suggestion.image_id)
        if mark is None or record is None or key in self._made:
            return

        def done(outline: Outline, method: str) -> None:
            self._made[key] = outline, method
            self.arrived.emit()

        self._made = dict([*self._made.items(), (key, None)][-_MOST_KEPT:])
        outline_mark(
            *(self._session.jobs, self._catalogue, record, suggestion.frame, mark),
            *(suggestion.model, done),
            failed=lambda _: done(mark.ring(least_radius=1), suggestion.model),
            owner=self,
            quiet=True,
        )

    def clear(self) -> None:
        self._session.jobs.cancel_owned(self)
        self._made.clear()
