"""Short titles for the layouts and the views of a study."""

from collections import Counter

from mammoviewer.domain.study import Study
from mammoviewer.reading.hanging import Layout


def layout_title(layout: Layout) -> str:
    """Such as `CC`, or `MLO + prior`."""
    return layout.value.replace(" against ", " + ").removesuffix(" pair")


def view_titles(study: Study) -> list[str]:
    """One for each image, such as `RCC`, `RCC (2)` for a repeat, or `LMLO tomo`."""
    seen: Counter[str] = Counter()
    titles = []
    for header in (record.header for record in study.images):
        kind = " raw" if header.for_processing else " tomo" if header.frames > 1 else ""
        title = (header.label or "Image") + kind
        seen[title] += 1
        titles.append(title if seen[title] == 1 else f"{title} ({seen[title]})")
    return titles
