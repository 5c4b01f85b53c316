"""A project, as a script sees it."""

import os
import warnings
from collections.abc import Mapping
from numbers import Integral
from typing import Self

from numpy.typing import ArrayLike

from mammoviewer.api.arguments import AnyPath, as_path, one_of
from mammoviewer.api.findings import outline_on, store_clear, store_finding
from mammoviewer.api.images import Image
from mammoviewer.api.names import image_named
from mammoviewer.api.rescued import recovered
from mammoviewer.api.rows import Row, finding_row, image_row
from mammoviewer.domain.finding import Basis, Finding, Kind, Pathology
from mammoviewer.domain.image import ImageRecord
from mammoviewer.domain.lexicon import birads
from mammoviewer.domain.outline import Outline
from mammoviewer.domain.reading import Reader, Reading, Status
from mammoviewer.domain.study import Study
from mammoviewer.domain.truth import standing
from mammoviewer.errors import UserError
from mammoviewer.exchange.formats.crops import MARGIN, crop_box
from mammoviewer.exchange.incoming.adding import add_images
from mammoviewer.exchange.pixels import joint_mask
from mammoviewer.files import absolute
from mammoviewer.imaging.arrays import Mask, Values
from mammoviewer.project.store import Project
from mammoviewer.words import counted

ImageKey = int | AnyPath | Row | ImageRecord | Image
"""An image's id, file name or path; a row; one of a study's images; or an `Image`."""


def open_project(path: AnyPath, *, create: bool = False) -> "OpenProject":
    """Open a project file, for use in a `with` block. `create` makes it if it is not there."""
    return OpenProject(store_of(path, create=create))


def store_of(project: AnyPath, *, create: bool = False) -> Project:
    """Open a path, or an `OpenProject` afresh, after storing its rescued edits."""
    return Project(recovered(project, stacklevel=4), create=create)


class OpenProject(os.PathLike[str]):
    """A project's images, studies and findings. Each change is stored at once.

    Without `reader`, a method uses the image's truth: its consensus, or else its only reading.
    """

    def __init__(self, store: Project) -> None:
        self._opened: Project | None = store
        self.path = store.path

    def __fspath__(self) -> str:
        return str(self.path)

    def __repr__(self) -> str:
        return f"<OpenProject {self.path}>"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        if self._opened:
            self._opened.close()
        self._opened = None

    @property
    def _store(self) -> Project:
        if self._opened is None:
            raise UserError(f"{self.path}: is closed; use it inside its `with` block")
        return self._opened

    def readers(self) -> list[str]:
        """The names of the people, imported truths and consensus that have readings."""
        return [reader.name for reader in self._store.readers.all()]

    def studies(self) -> list[Study]:
        """Each has `patient`, `date`, `images`, and `view("RCC")`."""
        return self._store.studies.all()

    def priors(self, study: Study) -> list[Study]:
        """The patient's earlier studies, the latest first."""
        return list(self._store.studies.priors(study))

    def images(self, *, reader: str = "") -> list[Row]:
        """A row for each image. Its `status` is `unread`, `clear`, `findings` or `disputed`."""
        chosen, truth = self._reader(reader), self._store.readings.truth_among
        return [image_row(*image, truth(own, chosen)) for image, own in self._readings()]

    def findings(self, *, reader: str = "", all_readers: bool = False) -> list[Row]:
        """A row for each finding. Images whose truth is in dispute are left out, with a warning."""
        if reader and all_readers:
            raise UserError("findings takes a reader or all_readers, not both")
        chosen, rows, disputed = self._reader(reader), [], []
        for (study, record), own in self._readings():
            if all_readers:
                readings = standing(own)
            elif (truth := self._store.readings.truth_among(own, chosen)).doubt:
                disputed.append(f"{record.name} {truth.doubt.value}")
                continue
            else:
                readings = list(truth.readings)
            rows += [finding_row(study, record, r, f) for r in readings for f in r.findings]
        if disputed:
            absent = f"{counted(len(disputed), 'image')} left out ({disputed[0]})"
            warnings.warn(f"{self.path}: {absent}; pass reader= or all_readers=True", stacklevel=2)
        return rows

    def read_image(self, image: ImageKey, frame: int | None = None) -> Image:
        """Decode an image, with the side, view and spacing that the project has for it."""
        record = self._record(image)
        return Image(record.load(frame), record.path)

    def mask(self, image: ImageKey, *, reader: str = "", frame: int | None = None) -> Mask:
        """At full size, True inside any finding. An unread or disputed image has no mask."""
        record = self._record(image)
        truth = self._store.readings.truth(record.id, self._reader(reader))
        if truth.doubt:
            raise UserError(f"{record.path}: {truth.doubt.value}; settle it, or pass reader=")
        if truth.reading is None or truth.reading.status is Status.UNREAD:
            raise UserError(f"{record.path}: is unread, so it has no mask")
        findings = (f for f in truth.reading.findings if frame in (None, f.frame))
        return joint_mask((_place(record, finding) for finding in findings), record.header.shape)

    def finding_mask(self, finding: Row) -> Mask:
        """At full size, True inside one finding."""
        record, found = self._finding(finding)
        return _place(record, found).mask(record.header.shape)

    def crop(self, finding: Row, *, margin: float = MARGIN) -> tuple[Values, Mask]:
        """The values around a finding, and its mask there. `margin` is a share of its size."""
        record, found = self._finding(finding)
        if not margin >= 0:
            raise UserError(f"margin is {margin}, but must be 0 or more")
        outline = _place(record, found)
        box = crop_box(outline, record.header.shape, margin)
        return record.load(found.frame).values(box), outline.mask(box.shape, box)

    def add_images(self, *sources: AnyPath) -> list[int]:
        """Add files and folders, and return their images' ids. Known images are not doubled.

        A named file that does not open is an error, and one in a folder is a warning.
        """
        paths = [absolute(as_path(source)) for source in sources]
        added = add_images(self.path, paths)
        for file, problem in added.problems.items():
            if file in paths:
                raise UserError(problem)
            if file not in added.others:
                warnings.warn(problem, stacklevel=2)
        return added.images

    def add_finding(
        self,
        image: ImageKey,
        *,
        reader: str,
        box: ArrayLike | None = None,
        polygon: ArrayLike | None = None,
        mask: ArrayLike | None = None,
        kind: str = "unspecified",
        pathology: str = "unknown",
        basis: str = "unknown",
        descriptors: Mapping[str, str] | None = None,
        note: str = "",
        frame: int | None = None,
    ) -> Row:
        """Add a finding to a person's reading, and return its row. A new name makes a new reader.

        Give one of `box` (x0, y0, x1, y1), `polygon` (rows of x, y) and `mask` (at full size).
        """
        record = self._record(image)
        frame = record.header.middle_frame if frame is None else frame
        if frame not in record.header.frame_order:
            raise UserError(f"{record.path}: has no frame {frame}")
        finding = Finding(
            outline_on(record, box, polygon, mask),
            Kind(one_of("kind", kind, Kind)),
            Pathology(one_of("pathology", pathology, Pathology)),
            Basis(one_of("basis", basis, Basis)),
            str(note),
            int(frame),
            method="script",
        )
        for name, term in (descriptors or {}).items():
            finding = birads().described(finding, str(name), str(term))
        with self._store.transaction():
            reading = self._store.readings.get(record.id, self._store.readers.person(reader))
            stored = store_finding(self._store, record, reading, finding)
        return finding_row(self._store.studies.of(record), record, reading, stored)

    def mark_clear(self, image: ImageKey, *, reader: str) -> None:
        """Record that a person has read the image and found nothing."""
        record = self._record(image)
        with self._store.transaction():
            reading = self._store.readings.get(record.id, self._store.readers.person(reader))
            store_clear(self._store, record, reading)

    def _reader(self, name: str) -> Reader | None:
        return self._store.readers.named(name) if name else None

    def _readings(self) -> list[tuple[tuple[Study, ImageRecord], list[Reading]]]:
        """Each image with its study and its readings, in the order in which they were added."""
        images = {r.id: (study, r) for study in self._store.studies.all() for r in study.images}
        readings = self._store.readings.of_images(images)
        return [(images[image_id], readings[image_id]) for image_id in sorted(images)]

    def _record(self, image: ImageKey) -> ImageRecord:
        if isinstance(image, ImageRecord | Image):
            return self._record(image.path if isinstance(image, Image) else image.id)
        if isinstance(image, Integral):
            return image_named(self._store, str(image))
        if isinstance(image, str | os.PathLike):
            there = self._store.images.at(absolute(as_path(image)))
            return there[-1] if there else image_named(self._store, os.fspath(image))
        return self._record(int(_cell(image, "image_id")))

    def _finding(self, row: Row) -> tuple[ImageRecord, Finding]:
        finding_id, record = _cell(row, "finding_id"), self._record(row)
        for reading in standing(self._store.readings.of_image(record.id)):
            finding = reading.finding(finding_id)
            if finding and reading.reader.name == _cell(row, "read_by"):
                return record, finding
        raise UserError(f"{record.path}: no longer has the finding {finding_id}")


def _cell(row: object, column: str) -> str:
    """Of a row, or of what pandas has made of one: a Series or a named tuple."""
    value = row.get(column) if hasattr(row, "get") else getattr(row, column, None)
    if value is None:
        raise UserError(f"a row with {column} is needed, not this {type(row).__name__}")
    return value


def _place(record: ImageRecord, finding: Finding) -> Outline:
    if finding.outline is None:
        raise UserError(f"{record.path}: a finding has no outline, so it has no mask or crop")
    return finding.outline
