"""The content tree of a structured report, whose items hold others by value or by reference."""

from collections.abc import Iterator

from pydicom.dataset import Dataset
from pydicom.sr.coding import Code

from mammoviewer.exchange.dicom import codes
from mammoviewer.imaging.dicom.dataset import items, numbers, text

Place = tuple[str, int]
"""An image's SOP Instance UID, and a stored frame."""


class ContentItem:
    """One content item (PS3.3 C.17.3)."""

    def __init__(self, dataset: Dataset, document: Dataset | None = None) -> None:
        self.dataset = dataset
        self._document = dataset if document is None else document
        self.type = text(dataset, "ValueType")
        self.name = codes.code_in(dataset, "ConceptNameCodeSequence")

    @property
    def code(self) -> Code:
        return codes.code_in(self.dataset, "ConceptCodeSequence")

    @property
    def measured(self) -> tuple[float, str] | None:
        """A number, and the code of its unit."""
        for value in items(self.dataset, "MeasuredValueSequence"):
            for amount in numbers(value, "NumericValue"):
                return amount, codes.code_in(value, "MeasurementUnitsCodeSequence").value
        return None

    def children(self, *names: str, by_reference: bool = True) -> list["ContentItem"]:
        """Those with one of these concept names, or else all. A broken reference has no type."""
        found = []
        for child in items(self.dataset, "ContentSequence"):
            path = numbers(child, "ReferencedContentItemIdentifier")
            if by_reference or not path:
                found.append(ContentItem(self._at(path) if path else child, self._document))
        return [child for child in found if not names or child.name.value in names]

    def child(self, *names: str) -> "ContentItem":
        """The first of these names, or an empty item."""
        return next(iter(self.children(*names)), ContentItem(Dataset()))

    def descendants(self) -> Iterator["ContentItem"]:
        """By value only, so that each comes once and no reference leads round in a circle."""
        for child in self.children(by_reference=False):
            yield child
            yield from child.descendants()

    def places(self) -> list[Place]:
        """The images and frames that its children name."""
        return [
            (text(image, "ReferencedSOPInstanceUID"), int(frame) - 1)
            for child in self.children()
            if child.type == "IMAGE"
            for image in items(child.dataset, "ReferencedSOPSequence")
            for frame in numbers(image, "ReferencedFrameNumber") or [1]
        ]

    def _at(self, path: list[float]) -> Dataset:
        """The root is 1, and each further number counts an item's children from 1."""
        level = [self._document]
        for position in map(int, path):
            if not 1 <= position <= len(level):
                return Dataset()
            item = level[position - 1]
            level = items(item, "ContentSequence")
        return item
