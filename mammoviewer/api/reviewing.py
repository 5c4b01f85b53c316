"""A project's review queue, as rows."""

from mammoviewer.api.arguments import AnyPath
from mammoviewer.api.boundary import public
from mammoviewer.api.projects import store_of
from mammoviewer.api.rows import Row
from mammoviewer.curation.review.queue import ReviewQueue, queue_of
from mammoviewer.progress import Progress, silent
from mammoviewer.project.store import Project


@public
def review_queue(project: AnyPath, *, model: str = "", progress: Progress = silent) -> list[Row]:
    """A row for each open suggestion of one model or of all, in the order of review."""
    with store_of(project) as store:
        return queue_rows(store, queue_of(store, model, progress))


def queue_rows(project: Project, queue: ReviewQueue) -> list[Row]:
    paths = {record.id: str(record.path) for record in project.images.many(queue.image_ids())}
    return [
        {
            "image_id": each.image_id,
            "image": paths[each.image_id],
            "model": each.model,
            "about": each.subject.value,
            "suggestion": each.words,
            "score": each.score,
            "certainty": each.certainty,
            "skipped": each.skipped,
            "finding_id": each.finding_id,
            "frame": each.frame,
            "x": each.mark and each.mark.x,
            "y": each.mark and each.mark.y,
        }
        for each in queue.suggestions()
    ]
