"""A project, as a script sees it."""

import math
import os
import threading
import warnings
from collections.abc import Iterable, Mapping
from typing import Any, Self

from numpy.typing import ArrayLike

from mammoviewer.api.arguments import AnyPath, converted, one_of, paths_in
from mammoviewer.api.boundary import public
from mammoviewer.api.findings import (
    in_class,
    store_clear,
    store_edit,
    with_descriptors,
    with_origin,
)
from mammoviewer.api.images import Image, frame_of
from mammoviewer.api.labels import store_labels
from mammoviewer.api.names import ImageKey, cell, finding_meant, image_meant
from mammoviewer.api.outlines import outline_on
from mammoviewer.api.rescued import recovered
from mammoviewer.api.rows import Row, finding_row, image_row, typed_cells
from mammoviewer.api.studies import ReportedStudy, reported
from mammoviewer.domain.finding import Basis, Finding, Pathology
from mammoviewer.domain.image import ImageRecord
from mammoviewer.domain.outline import Outline
from mammoviewer.domain.prediction import Prediction
from mammoviewer.domain.reading import Edit, Reader, Reading, Role, Status
from mammoviewer.domain.study import Study
from mammoviewer.domain.truth import standing
from mammoviewer.errors import UserError
from mammoviewer.exchange.formats.crops import MARGIN, crop_box
from mammoviewer.exchange.incoming.adding import add_images
from mammoviewer.exchange.pixels import joint_mask
from mammoviewer.exchange.scheme_file import entries_of
from mammoviewer.imaging.arrays import Box, Floats, Mask, Values
from mammoviewer.project.store import Project
from mammoviewer.words import counted


@public
def open_project(path: AnyPath, *, create: bool = False) -> "OpenProject":
    """Open a project file, for use in a `with` block. `create` makes it if it is not there."""
    return OpenProject(store_of(path, create=create))


def store_of(project: AnyPath, *, create: bool = False) -> Project:
    """Open a path, or an `OpenProject` afresh, after storing its rescued edits."""
    return Project(recovered(project, stacklevel=5), create=create)


class OpenProject(os.PathLike[str]):
    """A project's images, studies and findings. Each change is stored at once.

    Without `reader`, a method uses the image's truth: its consensus, or else its only reading.
    """

    def __init__(self, store: Project) -> None:
        self._opened: Project | None = store
        self._thread = threading.get_ident()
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
            self._store.close()
        self._opened = None

    @property
    def _store(self) -> Project:
        if self._opened is None:
            raise UserError(f"{self.path}: is closed; use it inside its `with` block")
        if threading.get_ident() != self._thread:
            raise UserError(f"{self.path}: was opened on another thread; open it again on this one")
        return self._opened

    def readers(self) -> list[str]:
        """The names of the people, imported truths and consensus that have readings."""
        return [reader.name for reader in self._store.readers.all()]

    def columns(self) -> dict[str, str]:
        """Each own column's type: `number`, `yes or no`, `date` or `text`. Rows have its cells."""
        return {column.name: column.type.value for column in self._store.own_columns.all()}

    @public
    def remove_column(self, name: str) -> None:
        """Delete an own column from every image."""
        self._store.own_columns.remove(name)

    def labels(self) -> list[Row]:
        """The classes of the label scheme, as its file lists them."""
        return entries_of(self._store.labels.scheme())

    def set_labels(self, classes: AnyPath | Iterable[Any]) -> None:
        """Replace the label scheme by a file's, or by a list like that of `labels`."""
        store_labels(self._store, classes)

    @public
    def studies(self, *, reader: str = "") -> list[ReportedStudy]:
        """Each has `patient`, `date`, `images`, `view("RCC")`, `status` and `assessment`.

        Without `reader`, the last two are those of the person who has got furthest.
        """
        return reported(self._store, self._store.studies.all(), self._reader(reader))

    @public
    def priors(self, study: Study | ImageKey, *, reader: str = "") -> list[ReportedStudy]:
        """The patient's studies before this one, or before this image's; the latest first."""
        record = image_meant(self._store, study.images[0] if isinstance(study, Study) else study)
        priors = self._store.studies.priors(self._store.studies.of(record))
        return reported(self._store, priors, self._reader(reader))

    @public
    def images(self, *, reader: str = "") -> list[Row]:
        """A row for each image. Its `status` is `unread`, `clear`, `findings` or `disputed`."""
        chosen, truth = self._reader(reader), self._store.readings.truth_among
        columns, cells = self._store.own_columns.all(), self._store.own_columns.of
        return [
            image_row(study, record, truth(own, chosen))
            | typed_cells(columns, cells(record.id).image)
            for (study, record), own in self._readings()
        ]

    @public
    def findings(self, *, reader: str = "", all_readers: bool = False) -> list[Row]:
        """A row for each finding. Images whose truth is in dispute are left out, with a warning."""
        if reader and all_readers:
            raise UserError("findings takes a reader or all_readers, not both")
        chosen, rows, disputed = self._reader(reader), [], []
        columns = self._store.own_columns.all()
        for (study, record), own in self._readings():
            if all_readers:
                readings = standing(own)
            elif (truth := self._store.readings.truth_among(own, chosen)).doubt:
                disputed.append(f"{record.name} {truth.problem('reader=')}")
                continue
            else:
                readings = list(truth.readings)
            cells = self._store.own_columns.of(record.id)
            rows += [
                finding_row(study, record, r, f) | typed_cells(columns, cells.of_finding(f.id))
                for r in readings
                for f in r.findings
            ]
        if disputed:
            absent = f"{counted(len(disputed), 'image')} left out ({disputed[0]})"
            warnings.warn(
                f"{self.path}: {absent}; all_readers=True gives every reading", stacklevel=3
            )
        # An import gives each name in `reader` a reading of its own.
        return [row | {"reader": row["read_by"]} for row in rows] if all_readers else rows

    @public
    def read_image(self, image: ImageKey, frame: int | None = None) -> Image:
        """Decode an image, with the side, view and spacing that the project has for it.

        The default frame is that of a finding's row, and else the middle one.
        """
        record = image_meant(self._store, image)
        if frame is None and cell(image, "finding_id") and cell(image, "frame"):
            frame = converted("frame", cell(image, "frame"), int)
        return Image(record.load(frame_of(record, frame)), record.path, record.digest)

    @public
    def mask(self, image: ImageKey, *, reader: str = "", frame: int | None = None) -> Mask:
        """At full size, True inside any lesion. An unread or disputed image has no mask."""
        record = image_meant(self._store, image)
        frames = record.header.frame_order if frame is None else [frame_of(record, frame)]
        truth = self._store.readings.truth(record.id, self._reader(reader))
        if truth.doubt:
            raise UserError(f"{record.path}: {truth.problem('reader=')}")
        if truth.reading is None or truth.reading.status is Status.UNREAD:
            raise UserError(f"{record.path}: is unread, so it has no mask")
        findings = (finding for finding in truth.reading.lesions if finding.frame in frames)
        return joint_mask((_place(record, finding) for finding in findings), record.header.shape)

    def outline(self, finding: Row) -> Outline:
        """A finding's stored outline, as `predict` and `add_finding` take it."""
        record, _, found = finding_meant(self._store, finding)
        return _place(record, found)

    def vertices(self, finding: Row) -> list[Floats]:
        """The rings of a finding's outline as rows of x, y. Holes follow their outer ring."""
        return [ring.copy() for ring in self.outline(finding).rings()]

    def finding_mask(self, finding: Row) -> Mask:
        """At full size, True inside one finding."""
        record, _, found = finding_meant(self._store, finding)
        return _place(record, found).mask(record.header.shape)

    @public
    def crop_box(self, finding: Row, *, margin: float = MARGIN) -> Box:
        """Where `crop` lies in the image: x0, y0, x1, y1."""
        record, _, found = finding_meant(self._store, finding)
        return _crop_box(record, found, margin)

    @public
    def crop(self, finding: Row, *, margin: float = MARGIN) -> tuple[Values, Mask]:
        """The values around a finding, and its mask there. `margin` is a share of its size."""
        record, _, found = finding_meant(self._store, finding)
        box = _crop_box(record, found, margin)
        return record.load(found.frame).values(box), _place(record, found).mask(box.shape, box)

    def add_images(self, *sources: AnyPath | Iterable[AnyPath]) -> list[int]:
        """Add files, folders, patterns such as `*.dcm` or lists of those, and return the ids.

        Known images are not doubled. A named file that does not open is an error, and one in a
        folder is a warning.
        """
        paths = paths_in(sources)
        added = add_images(self._store.path, paths)
        for file, problem in added.problems.items():
            if file in paths:
                raise UserError(problem)
            if file not in added.others:
                warnings.warn(problem, stacklevel=2)
        return added.images

    @public
    def add_finding(
        self,
        image: ImageKey,
        *,
        reader: str,
        box: ArrayLike | None = None,
        polygon: ArrayLike | None = None,
        mask: ArrayLike | None = None,
        outline: Outline | Prediction | None = None,
        origin: str = "",
        kind: str = "unspecified",
        pathology: str = "unknown",
        basis: str = "unknown",
        descriptors: Mapping[str, str] | None = None,
        note: str = "",
        frame: int | None = None,
    ) -> Row:
        """Add a finding to a person's reading, and return its row. A new name makes a new reader.

        Give one of `box` (x0, y0, x1, y1), `polygon` (rows of x, y), `mask` (at full size) and
        `outline` (a model's prediction, or an Outline with its `origin`). `kind` is a class of
        the label scheme, and `descriptors` also takes its attributes.
        """
        store, record = self._store, image_meant(self._store, image)
        shapes = {"box": box, "polygon": polygon, "mask": mask, "outline": outline}
        try:
            place = outline_on(record.header.shape, **shapes)
        except UserError as error:
            raise UserError(f"{record.path}: the finding was not added: {error}") from error
        finding = Finding(
            place,
            pathology=Pathology(one_of("pathology", pathology, Pathology)),
            basis=Basis(one_of("basis", basis, Basis)),
            note=note,
            frame=frame_of(record, frame),
        )
        scheme = store.labels.scheme()
        source = next(shape for shape in shapes.values() if shape is not None)
        finding = in_class(with_origin(finding, source, origin), scheme, kind)
        finding = with_descriptors(finding, descriptors or {}, scheme.class_of(finding))
        with store.transaction():
            reading = store.readings.get(record.id, store.readers.person(reader))
            edit = store_edit(store, record, reading, Edit("Add finding", put=(finding,)))
        return finding_row(store.studies.of(record), record, reading, edit.put[0])

    def remove_finding(self, finding: Row) -> None:
        """Remove a finding from a person's reading. The image's history keeps it."""
        with self._store.transaction():
            record, reading, found = finding_meant(self._store, finding)
            if reading.reader.role is not Role.PERSON:
                whose = f"the finding belongs to {reading.reader.name}"
                raise UserError(f"{record.path}: {whose}, and only a person's can be removed")
            if self._store.readings.get(record.id, reading.reader).round != reading.round:
                raise UserError(f"{record.path}: the finding is of an earlier round, which stays")
            store_edit(self._store, record, reading, Edit("Delete finding", remove=(found.id,)))

    @public
    def mark_clear(self, image: ImageKey, *, reader: str) -> None:
        """Record that a person has read the image and found nothing."""
        record = image_meant(self._store, image)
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


def _place(record: ImageRecord, finding: Finding) -> Outline:
    if finding.outline is None:
        raise UserError(f"{record.path}: a finding has no outline, so it has no mask or crop")
    return finding.outline


def _crop_box(record: ImageRecord, finding: Finding, margin: float) -> Box:
    outline = _place(record, finding)
    if not 0 <= margin < math.inf:
        raise UserError(f"margin is {margin}, but must be 0 or more")
    return crop_box(outline, record.header.shape, margin)
