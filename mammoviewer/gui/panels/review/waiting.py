"""The window's copy of the review queue, which follows the project."""

from collections import Counter
from collections.abc import Callable

from PySide6.QtCore import QObject, Signal

from mammoviewer.curation.review.queue import ReviewQueue, read_queue
from mammoviewer.curation.review.suggestions import ImageSuggestions, Subject, Suggestion
from mammoviewer.domain.visibility import Content
from mammoviewer.gui.state.catalogue import ModelCatalogue
from mammoviewer.gui.state.network_changes import NetworkChanges
from mammoviewer.gui.state.prelabelling import prelabelling
from mammoviewer.gui.state.session import Session
from mammoviewer.project import predictions
from mammoviewer.project.verdicts import ReviewVerdict, Verdicts

_KEY = "review queue"


class WaitingSuggestions(QObject):
    """Reads the queue in the background, from when it is first wanted. It passes the Visibility."""

    changed = Signal()

    def __init__(
        self, session: Session, catalogue: ModelCatalogue, networks: NetworkChanges
    ) -> None:
        super().__init__(session)
        self._session, self._catalogue, self._networks = session, catalogue, networks
        self._queue: ReviewQueue | None = None
        self._prelabelling = False
        self.model = ""
        """Whose suggestions are reviewed; empty for every model's."""
        self.decided: Counter[ReviewVerdict] = Counter()
        session.project_changed.connect(self._forget)
        session.store_changed.connect(self._read_new)
        session.jobs.changed.connect(self._follow_prelabelling)
        networks.changed.connect(self._read_again)

    @property
    def queue(self) -> ReviewQueue:
        shown = self._session.visibility.items(Content.TRUTH, filter(None, [self._queue]))
        return shown[0] if shown else ReviewQueue()

    @property
    def is_read(self) -> bool:
        return self._queue is not None

    @property
    def reading(self) -> bool:
        return any(job.key == _KEY for job in self._session.jobs.active)

    def choose(self, model: str) -> None:
        self.model, self._queue = model, None
        self.read()

    def read(self) -> None:
        """Read it all again."""

        def done(queue: ReviewQueue) -> None:
            self._queue = queue
            self.decided = Verdicts(self._session.project.database).counts(self.model)

        self._start(0, done)
        self.changed.emit()

    def refreshed(self, image_id: int) -> tuple[ImageSuggestions, list[Suggestion]]:
        """An image as it now is, and those of its open suggestions that may be shown."""
        project, cards = self._session.project, self._catalogue.cards
        image = ImageSuggestions(project, image_id, cards, self._networks.digest)
        self.queue.put(image_id, own := image.open(self.model))
        return image, self.shown(own)

    def shown(self, suggestions: list[Suggestion]) -> list[Suggestion]:
        """The cells of an own column may name the patient."""
        items = self._session.visibility.items
        return [
            each
            for each in items(Content.TRUTH, suggestions)
            if each.subject is not Subject.CELL or items(Content.IDENTITY, [each])
        ]

    def _read_new(self) -> None:
        queue, records = self._queue, self._session.project.records
        if queue and not self.reading and records.images_since(predictions.KIND, queue.read_to):
            self._start(queue.read_to, queue.extend)

    def _start(self, since: int, done: Callable[[ReviewQueue], object]) -> None:
        def read(queue: ReviewQueue) -> None:
            done(queue)
            for name in queue.models & cards.keys():
                if cards[name].recipe.path:
                    self._networks.watch(name)
            self._read_new()

        session, cards = self._session, self._catalogue.cards
        session.jobs.start(
            "Reading the suggestions",
            read_queue,
            *(session.project, cards, self._networks.digest, self.model, since),
            done=read,
            ended=self.changed.emit,
            key=_KEY,
            owner=session.project,
            quiet=bool(since or self._queue),
        )

    def _follow_prelabelling(self) -> None:
        """A result that replaces an earlier one is not among the new ones."""
        before, self._prelabelling = self._prelabelling, prelabelling(self._session) is not None
        if before and not self._prelabelling:
            self._read_again()

    def _read_again(self) -> None:
        if self._queue is not None or self.reading:
            self.read()

    def _forget(self) -> None:
        self.model, self._queue, self.decided = "", None, Counter()
        self.changed.emit()
