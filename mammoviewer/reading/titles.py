"""Short titles for the views of a study."""

from collections import Counter

from mammoviewer.domain.image import ImageRecord
from mammoviewer.domain.study import Study


def titled_views(study: Study) -> list[tuple[str, ImageRecord]]:
    """Each image with a title such as `RCC`, or `RCC (2)` for a repeat. Standard views lead."""
    seen: Counter[str] = Counter()
    views = []
    for record in (*study.standard, *study.extras):
        title = record.header.title or "Image"
        seen[title] += 1
        views.append((title if seen[title] == 1 else f"{title} ({seen[title]})", record))
    return views
