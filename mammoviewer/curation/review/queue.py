"""The review queue: the images that have open suggestions, the least certain first."""

from bisect import bisect_left, insort
from collections.abc import Mapping
from contextlib import suppress
from functools import cache

from mammoviewer.curation.review.suggestions import ImageSuggestions, RecipeDigests, Suggestion
from mammoviewer.errors import UserError
from mammoviewer.models.library import all_models
from mammoviewer.models.model_file import Card
from mammoviewer.progress import Progress, silent
from mammoviewer.project import predictions
from mammoviewer.project.pack_rules import require_models_allowed
from mammoviewer.project.store import Project
from mammoviewer.words import counted


class ReviewQueue:
    """The open suggestions by image. An image's stay together, so that it is opened once."""

    def __init__(self, read_to: int = 0) -> None:
        self.models: set[str] = set()
        """All that have a result in the project."""
        self.in_doubt: set[int] = set()
        """The images that have a result, but must be settled before they can be reviewed."""
        self.stale: set[int] = set()
        """The images with a result of a user's network that has been changed since."""
        self.read_to = read_to
        """The last stored result that has been read."""
        self.size = 0
        """The number of suggestions."""
        self._by_image: dict[int, list[Suggestion]] = {}
        self._places: list[tuple[bool, float, int]] = []

    def of(self, image_id: int) -> list[Suggestion]:
        return self._by_image.get(image_id, [])

    def put(self, image_id: int, suggestions: list[Suggestion]) -> None:
        """In place of the image's earlier ones."""
        if before := self.of(image_id):
            del self._places[bisect_left(self._places, _place(before))]
        if suggestions:
            insort(self._places, _place(suggestions))
        self._by_image[image_id] = suggestions
        self.size += len(suggestions) - len(before)

    def image_ids(self, most: int | None = None) -> list[int]:
        return [image_id for *_, image_id in self._places[:most]]

    def suggestions(self) -> list[Suggestion]:
        return [each for image_id in self.image_ids() for each in self.of(image_id)]

    def extend(self, later: "ReviewQueue") -> None:
        """Take in the queue of the results that were stored since."""
        for image_id, suggestions in later._by_image.items():
            self.put(image_id, suggestions)
        self.models |= later.models
        self.in_doubt |= later.in_doubt
        self.stale = (self.stale - later._by_image.keys()) | later.stale
        self.read_to = max(self.read_to, later.read_to)

    def words(self) -> str:
        waiting = f"{counted(self.size, 'suggestion')} on {counted(len(self._places), 'image')}"
        unsettled = f" {counted(len(self.in_doubt), 'image')} must be settled first."
        stale = f" A network has changed since it ran on {counted(len(self.stale), 'image')}."
        return f"{waiting} to review." + unsettled * bool(self.in_doubt) + stale * bool(self.stale)


def _place(suggestions: list[Suggestion]) -> tuple[bool, float, int]:
    """An image takes the place of its least certain suggestion. Skipped ones come last."""
    return min((each.skipped, each.certainty, each.image_id) for each in suggestions)


def read_queue(
    project: Project,
    cards: Mapping[str, Card],
    digests: RecipeDigests,
    model: str = "",
    since: int = 0,
    progress: Progress = silent,
) -> ReviewQueue:
    """The queue of one model or of all. With `since`, only of images with a later result."""
    last_rows = project.records.images_since(predictions.KIND, since)
    queue = ReviewQueue(read_to=max(last_rows.values(), default=since))
    for number, image_id in enumerate(last_rows):
        progress(number / len(last_rows), "Reading the suggestions")
        image = ImageSuggestions(project, image_id, cards, digests)
        models = {stored.prediction.model for stored in image.results}
        queue.put(image_id, image.open(model))
        queue.models |= models
        if image.truth.doubt and model in ("", *models):
            queue.in_doubt.add(image_id)
        if any(model in ("", stored.prediction.model) for stored in image.stale):
            queue.stale.add(image_id)
    return queue


def queue_of(project: Project, model: str = "", progress: Progress = silent) -> ReviewQueue:
    """The queue for a model that a user names, or for all."""
    require_models_allowed(project)
    cards = {card.name: card for card in all_models()[0]}

    @cache
    def digest(name: str) -> str:
        with suppress(UserError):  # A missing file is named when the model is run.
            if name in cards and cards[name].recipe.path:
                return cards[name].recipe.digest
        return ""

    queue = read_queue(project, cards, digest, model, progress=progress)
    if model and model not in queue.models:
        names = ", ".join(sorted(queue.models)) or "none"
        raise UserError(f"{project.path}: has no result of {model}; it has results of: {names}")
    return queue
