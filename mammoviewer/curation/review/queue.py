"""The review queue: the images that have open suggestions, the least certain first."""

import heapq
from collections.abc import Mapping
from dataclasses import dataclass, field

from mammoviewer.curation.review.suggestions import ImageSuggestions, Suggestion
from mammoviewer.errors import UserError
from mammoviewer.models.library import all_models
from mammoviewer.models.model_file import Card
from mammoviewer.progress import Progress, silent
from mammoviewer.project import predictions
from mammoviewer.project.pack_rules import require_models_allowed
from mammoviewer.project.store import Project
from mammoviewer.words import counted


@dataclass
class ReviewQueue:
    """The open suggestions by image. An image's stay together, so that it is opened once."""

    by_image: dict[int, list[Suggestion]] = field(default_factory=dict)
    models: set[str] = field(default_factory=set)
    """All that have a result in the project."""
    in_doubt: set[int] = field(default_factory=set)
    """The images that have a result, but must be settled before they can be reviewed."""
    read_to: int = 0
    """The last stored result that has been read."""

    def image_ids(self, most: int | None = None) -> list[int]:
        """Each image takes the place of its least certain suggestion. Skipped ones come last."""
        places = (
            (min((each.skipped, each.certainty) for each in own), image_id)
            for image_id, own in self.by_image.items()
            if own
        )
        first = sorted(places) if most is None else heapq.nsmallest(most, places)
        return [image_id for _, image_id in first]

    def suggestions(self) -> list[Suggestion]:
        return [each for image_id in self.image_ids() for each in self.by_image[image_id]]

    def extend(self, later: "ReviewQueue") -> None:
        """Take in the queue of the results that were stored since."""
        self.by_image |= later.by_image
        self.models |= later.models
        self.in_doubt |= later.in_doubt
        self.read_to = max(self.read_to, later.read_to)

    def words(self) -> str:
        sizes = [len(own) for own in self.by_image.values() if own]
        waiting = (
            f"{counted(sum(sizes), 'suggestion')} on {counted(len(sizes), 'image')} to review."
        )
        unsettled = f" {counted(len(self.in_doubt), 'image')} must be settled first."
        return waiting + unsettled * bool(self.in_doubt)


def read_queue(
    project: Project,
    cards: Mapping[str, Card],
    model: str = "",
    since: int = 0,
    progress: Progress = silent,
) -> ReviewQueue:
    """The queue of one model or of all. With `since`, only of images with a later result."""
    last_rows = project.records.images_since(predictions.KIND, since)
    queue = ReviewQueue(read_to=max(last_rows.values(), default=since))
    for number, image_id in enumerate(last_rows):
        progress(number / len(last_rows), "Reading the suggestions")
        image = ImageSuggestions(project, image_id, cards)
        models = {stored.prediction.model for stored in image.results}
        queue.by_image[image_id] = image.open(model)
        queue.models |= models
        if image.truth.doubt and model in ("", *models):
            queue.in_doubt.add(image_id)
    return queue


def queue_of(project: Project, model: str = "", progress: Progress = silent) -> ReviewQueue:
    """The queue for a model that a user names, or for all."""
    require_models_allowed(project)
    cards = {card.name: card for card in all_models()[0]}
    queue = read_queue(project, cards, model, progress=progress)
    if model and model not in queue.models:
        names = ", ".join(sorted(queue.models)) or "none"
        raise UserError(f"{project.path}: has no result of {model}; it has results of: {names}")
    return queue
