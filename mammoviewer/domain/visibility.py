"""What the person at the window may see now. Data passes through here on its way to a widget."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from enum import Flag, auto
from typing import TypeVar

from mammoviewer.domain.finding import Finding
from mammoviewer.domain.image import ImageRecord
from mammoviewer.domain.lexicon import SEPARATOR, birads
from mammoviewer.domain.pack_rules import ModelUse, PackRules
from mammoviewer.domain.reading import Reader, Reading, Role, Status
from mammoviewer.domain.truth import standing

T = TypeVar("T")
_UNTIL_DONE = "Blind reading: models are withheld until you mark the image as done."


class Content(Flag):
    """The kinds of data that a mode can hide. A command or a control declares which it shows."""

    NONE = 0
    IDENTITY = auto()
    """Names, ids, dates, file names, free text and burned-in text. Presentation mode hides it."""
    TRUTH = auto()
    """Labels, other readers' work and model results across the project. Blind mode hides it."""
    PROJECT = auto()
    """The case list, reports and transfers. A quiz hides it."""
    TOOLS = auto()
    """Enhancers, thresholds and the view of particles. A pack may forbid them."""


def without_free_text(finding: Finding) -> Finding:
    """The finding without its note, and with only the lexicon's terms and numbers."""
    lexicon, kept = birads().descriptors, {}
    for name, value in finding.descriptors.items():
        if known := lexicon.get(name):
            is_number = known.unit and value.replace(".", "", 1).isdecimal()
            kept[name] = (
                value if is_number else SEPARATOR.join(filter(known.term, known.split(value)))
            )
    return replace(finding, note="", descriptors={name: v for name, v in kept.items() if v})


@dataclass(frozen=True)
class ImageLabel:
    """What may be said of an image. Whatever is hidden is empty."""

    name: str
    """The file's name, or `Image 12`."""
    patient_name: str = ""
    patient_id: str = ""
    date: str = ""
    split: str = ""
    path: str = ""

    @property
    def patient(self) -> str:
        return self.patient_name or self.patient_id or self.name


@dataclass(frozen=True)
class Visibility:
    reader: Reader
    """Whose reading is edited."""
    blind: bool = False
    presenting: bool = False
    only: Reader | None = None
    """In a quiz, the one other reader who is shown."""
    rules: PackRules = field(default_factory=PackRules)
    """Those of the open pack."""

    @property
    def hidden(self) -> Content:
        hidden = Content.IDENTITY if self.presenting else Content.NONE
        hidden |= Content.TRUTH if self.blind else Content.NONE
        hidden |= Content.NONE if self.rules.tools else Content.TOOLS
        return hidden | (Content.PROJECT if self.reader.role is Role.LEARNER else Content.NONE)

    def allows(self, content: Content) -> bool:
        return not self.hidden & content

    def items(self, content: Content, items: Iterable[T]) -> list[T]:
        """The items, which hold this kind of content, or none."""
        return list(items) if self.allows(content) else []

    def text(self, text: str, otherwise: str = "", content: Content = Content.IDENTITY) -> str:
        """Text that may hold this kind of content, such as a note or an error that names a file."""
        return text if self.allows(content) else otherwise

    def label(self, record: ImageRecord) -> ImageLabel:
        if self.presenting:
            return ImageLabel(f"Image {record.id}")
        header = record.header
        path = "" if self.blind else str(record.path)  # Folders are often named after labels.
        identity = header.patient_name, header.patient_id, header.study_date
        return ImageLabel(record.name, *identity, record.split, path)

    def reader_name(self, reader: Reader) -> str:
        """Imported truth is often named after its file."""
        return "Truth" if self.presenting and reader.role is Role.TRUTH else reader.name

    def reading_name(self, reading: Reading) -> str:
        name = self.reader_name(reading.reader)
        return name if reading.round == 1 else f"{name}, round {reading.round}"

    def finding(self, finding: Finding) -> Finding:
        """The finding for showing, never for storing."""
        return without_free_text(finding) if self.presenting else finding

    def withholds(self, own: Reading | None) -> bool:
        """A blind reader sees what models say of an image after finishing it, or as a pack says."""
        if self.rules.models is ModelUse.AFTER:
            return self._is_reading(own)
        return self.rules.models is ModelUse.NEVER

    def _is_reading(self, own: Reading | None) -> bool:
        return self.blind and not (own and own.summary.finished)

    def why_withheld(self, usual: str = _UNTIL_DONE) -> str:
        return "This pack allows no models." if self.rules.models is ModelUse.NEVER else usual

    def notice(self, own: Reading | None) -> str:
        """Why nothing is shown of what others say of an image; empty if it is shown."""
        usual = self.rules.models is ModelUse.AFTER
        return "Others and models are hidden until you mark it done" * (
            usual and self.withholds(own)
        )

    def about_image(self, own: Reading | None, items: Iterable[T]) -> list[T]:
        """Model results or others' remarks on the image of the reader's own reading, or none."""
        return [] if self.withholds(own) else list(items)

    def others(self, own: Reading, readings: Iterable[Reading]) -> list[Reading]:
        """The readings of an image that may be shown beside the edited one."""
        return [
            reading
            for reading in readings
            if not self._is_reading(own)
            and (reading.reader.id, reading.round) != (own.reader.id, own.round)
            and (reading.findings or reading.status is not Status.UNREAD)
            and (self.only is None or reading.reader.id == self.only.id)
        ]

    def standing(self, readings: list[Reading]) -> list[Reading]:
        """Each reader's current reading of an image; before it is finished, one's own alone."""
        own = [reading for reading in readings if reading.reader.id == self.reader.id]
        latest = max(own, key=lambda reading: reading.round, default=None)
        return ([latest] if latest else []) if self._is_reading(latest) else standing(readings)
