"""The images of a table or a folder, read and grouped into studies without a project."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from mammoviewer.domain.image import ImageRecord
from mammoviewer.domain.patient import Patient
from mammoviewer.domain.study import Study
from mammoviewer.exchange.columns import Prompt, RowFacts
from mammoviewer.exchange.terms import stated_spacing
from mammoviewer.imaging.errors import ImageError
from mammoviewer.imaging.header import Header
from mammoviewer.imaging.mammogram import Mammogram
from mammoviewer.imaging.names import side_and_view
from mammoviewer.imaging.read import identify_damaged
from mammoviewer.imaging.stack import named_frame, open_image
from mammoviewer.project.grouping import ImageKeys, family_of, patients_in


class ListedImage(NamedTuple):
    """A row's image. Rows that say the same of one file share it."""

    prompt: Prompt
    record: ImageRecord
    """Its id counts the first of its rows from 1. One that cannot be opened has no digest."""
    frame: int = 0
    problem: str = ""
    """Why it cannot be opened."""

    @property
    def digest(self) -> str:
        """Of the row's own file, which may be one slice of a stack."""
        slices = self.record.header.slices
        return slices[self.frame].digest if slices else self.record.digest


def read_listed(path: Path, facts: RowFacts) -> Mammogram:
    """The image, with the side, view and spacing that its row gives."""
    file = open_image(path)
    file.header = _corrected(file.header, facts)
    return file.frame(named_frame(file, path))


def read_record(record: ImageRecord, frame: int) -> Mammogram:
    if not record.digest:
        raise ImageError(f"{record.path}: cannot be opened")
    return record.load(frame)


def list_image(prompt: Prompt, number: int) -> ListedImage:
    """The image of the row with this number. Only its header is kept."""
    path, problem = prompt.path, prompt.problem
    try:
        if path:
            file = open_image(path)
            header, frame = _corrected(file.header, prompt.facts), named_frame(file, path)
            return ListedImage(
                prompt, replace(ImageRecord.of(file), header=header, id=number), frame
            )
    except ImageError as error:
        problem = f"{prompt.image}: {str(error).removeprefix(f'{path}: ')}"
    # It still joins its study, so that the study's result says what is missing.
    study_uid, label = identify_damaged(path) if path else ("", "")
    path = path or prompt.sought or Path()
    side, view = side_and_view(label or path.name)
    header = Header(0, 0, side=side or label[:1] or None, view=view, study_uid=study_uid)
    record = ImageRecord("", path, 0, 0, _corrected(header, prompt.facts), id=number)
    return ListedImage(prompt, record, problem=problem)


def studies_among(images: Sequence[ListedImage]) -> list[Study]:
    """The studies by a project's rule, in the order of their first rows."""
    records = {image.record.id: image.record for image in images}
    keys = {image.record.id: _keys(image) for image in images}.values()
    shared: dict[tuple[str, str], list[tuple[int, str]]] = defaultdict(list)
    for image in keys:
        shared["patient_id", image.patient_id].append((image.id, image.patient_id))
        shared["study_uid", image.study_uid].append((image.id, image.patient_id))
    families = defaultdict(list)
    for image in keys:
        families[family_of(image, lambda column, value: shared[column, value])].append(image)
    studies = []
    for family, members in families.items():
        for own in patients_in(family, members):
            patient_id = max(image.patient_id for study in own for image in study)
            patient = Patient(patient_id, number=own[0][0].id)
            studies += [Study(tuple(records[i.id] for i in study), patient) for study in own]
    return sorted(studies, key=lambda study: study.images[0].id)


def _corrected(header: Header, facts: RowFacts) -> Header:
    spacing = stated_spacing(header, facts.spacing_mm) or header.spacing
    side, view = facts.side or header.side, facts.view or header.view
    return replace(header, side=side, view=view, spacing=spacing)


def _keys(image: ListedImage) -> ImageKeys:
    """A table's word counts before the file's. Its studies are often numbered within a patient."""
    record, header, facts = image.record, image.record.header, image.prompt.facts
    return ImageKeys(
        record.id,
        record.path.as_posix(),
        facts.patient or header.patient_id,
        f"{facts.patient}\0{facts.study}" if facts.study else header.study_uid,
        "" if facts.patient else header.patient_issuer,
        header.patient_name,
        header.study_date or facts.day,
    )
