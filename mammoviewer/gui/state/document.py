"""An open image with the reading that is being edited."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from mammoviewer.domain.finding import Finding
from mammoviewer.domain.image import ImageRecord
from mammoviewer.domain.outline import Outline, Shape
from mammoviewer.domain.reading import Edit, Reading, Summary
from mammoviewer.imaging.greyscale import Look
from mammoviewer.imaging.mammogram import Mammogram
from mammoviewer.reading.stacks import Slab

Undoable = Callable[[str], "Undoable"]
"""Makes a change, under the given name of the action, and returns the one that takes it back."""


@dataclass(frozen=True, eq=False)
class UndoStep:
    """One thing to undo or redo: an edit to the document's reading, or any other change."""

    action: str
    change: Edit | Undoable
    summary: Summary | None = None
    """The summary that the edit starts from. Only what it changes of that is applied."""
    order: int = field(default_factory=itertools.count().__next__)


@dataclass
class UndoStack:
    """The steps that would take a reading or a report back, and forward again."""

    undo: list[UndoStep] = field(default_factory=list)
    redo: list[UndoStep] = field(default_factory=list)


@dataclass(eq=False)
class Document:
    """An open image and its reading. Only the Session changes it, and announces that."""

    record: ImageRecord
    reading: Reading
    history: UndoStack
    image: Mammogram | None = None
    """None while it loads, or if it could not."""
    problem: str = ""
    frame: int = 0
    """The stored frame that is wanted; `image.frame` follows once it is decoded."""
    slab: Slab | None = None
    look: Look = field(default_factory=Look)
    selected_id: str | None = None
    draft: Outline | None = None
    """The selected finding's outline in mid-gesture; a new one's if none is selected."""

    @property
    def selected(self) -> Finding | None:
        return self.reading.finding(self.selected_id)

    @property
    def picture(self) -> Mammogram | None:
        """What is painted: the slab if there is one. Methods and models take `image`."""
        return self.slab.image if self.slab and self.image else self.image

    @property
    def shown_frame(self) -> int:
        return self.image.frame if self.image else self.frame

    @property
    def roi(self) -> Outline | None:
        """The outline that previews follow: the draft, or else the selected finding's."""
        selected = self.selected
        on_frame = selected is not None and selected.frame == self.shown_frame
        return self.draft or (selected.outline if selected and on_frame else None)

    @property
    def selected_area(self) -> Finding | None:
        """The selected finding, if it has an area on the shown frame."""
        return self.selected if self.roi and self.roi.shape is not Shape.POINT else None

    def placed(self) -> list[Finding]:
        """The findings to draw on the shown frame, the selected one with its draft."""
        return [
            replace(finding, outline=self.draft)
            if self.draft and finding.id == self.selected_id
            else finding
            for finding in self.reading.findings
            if finding.outline and finding.frame == self.shown_frame
        ]
