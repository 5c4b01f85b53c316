"""Reader packs: a folder with pseudonymised images and a project that holds no reading."""

import datetime
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from mammoviewer.domain.image import ImageRecord
from mammoviewer.domain.pack_rules import PackRules
from mammoviewer.domain.reading import Reader
from mammoviewer.domain.study import Study
from mammoviewer.errors import UserError
from mammoviewer.exchange.pixels import CannotBeCleaned
from mammoviewer.exchange.pseudonyms import Pseudonyms
from mammoviewer.files import is_macos_extra
from mammoviewer.imaging.header import Header
from mammoviewer.output import STAGING, OutputFolder, Replacing
from mammoviewer.progress import Progress, silent
from mammoviewer.project.headers import update_headers
from mammoviewer.project.pack_rules import put_rules
from mammoviewer.project.store import Project

PACK_FILE = "reading.mvproj"
LONGEST_INSTRUCTIONS = 20_000
_USUAL_RULES = PackRules()
_HOW_TO = f"""\
Open {PACK_FILE} in MammoViewer (File > Open project).
Mark what you find, and mark each image as done. Every edit is stored at once.
When you have finished, send back {PACK_FILE} alone; the images are not needed.
"""


@dataclass(frozen=True)
class Pack:
    """A reader pack that has been written."""

    file: Path
    """The pack's project."""
    left_out: list[tuple[ImageRecord, str]]
    """The images that could not be cleaned of burned-in text, each with the cause."""


def pack_reader(project: Project) -> Reader | None:
    """Whom this project was made for, if it is a pack."""
    return project.readers.get(project.records.get("pack", "reader", ""))


def write_pack(
    project: Project,
    image_ids: Sequence[int],
    name: str,
    folder: Path,
    progress: Progress = silent,
    *,
    rules: PackRules = _USUAL_RULES,
) -> Pack:
    """Write a pack for the reader of this name. The folder appears whole or not at all."""
    # Deferred, with pydicom: the window imports this module before its first image.
    from mammoviewer.curation.pack_image import write_pack_image

    if len(rules.instructions) > LONGEST_INSTRUCTIONS:
        raise UserError(f"{folder}: instructions have at most {LONGEST_INSTRUCTIONS:,} characters")
    update_headers(project)
    reader, images = project.readers.person(name), project.images.many(image_ids)
    if not images:
        raise UserError(f"{project.path}: has no such images to put in a pack")
    names = Pseudonyms(project)
    # The order of a data set often follows its labels; that of the pseudonyms says nothing.
    images = sorted(images, key=lambda image: (names.patient(image), names.image(image)))
    folder, left_out = folder.resolve(), []
    output = OutputFolder(folder, Replacing())
    with output.staged() as scratch:
        if any(path.name != STAGING and not is_macos_extra(path) for path in folder.iterdir()):
            raise UserError(f"{folder}: is not an empty folder, and a pack never overwrites")
        (scratch / "images").mkdir()
        (scratch / "README.txt").write_text(_read_me(rules), encoding="utf-8")
        with Project(scratch / PACK_FILE, create=True) as pack, pack.transaction():
            pack.readers.put(reader)
            pack.records.put("pack", "reader", reader.id)
            pack.labels.put(project.labels.scheme())
            put_rules(pack, rules)
            for number, image in enumerate(images):
                progress(number / len(images), f"Packed {number} of {len(images)} images")
                file = scratch / "images" / f"{names.image(image)}.dcm"
                readings = project.readings.of_image(image.id)
                findings = [finding for reading in readings for finding in reading.lesions]
                try:
                    write_pack_image(image.open(), file, findings)
                except CannotBeCleaned as cause:
                    left_out.append((image, str(cause)))
                    continue
                study = project.studies.of(image)
                identity = _identity(study, names) | {"acquired": _turn(image, study)}
                packed = pack.images.add(
                    replace(ImageRecord.of_file(file), header=_header(image.header, identity))
                )
                pack.records.put("source", str(packed.id), image.digest, image_id=packed.id)
        if len(left_out) == len(images):
            raise UserError(f"{project.path}: no image could be packed: {left_out[0][1]}")
        output.move_in(Path(PACK_FILE))
    project.readers.add(reader)
    return Pack(folder / PACK_FILE, left_out)


def _read_me(rules: PackRules) -> str:
    allowed = "".join(f"{what}: {when.lower()}.\n" for what, when in rules.in_words().items())
    return "\n".join(filter(None, (_HOW_TO, allowed, rules.instructions)))


def _identity(study: Study, names: Pseudonyms) -> dict[str, Any]:
    """The header fields by which the pack groups its studies and priors as the project does."""
    patient, date = study.patient, ""
    if study.date and patient.id:
        # One secret shift for a patient keeps the order of her studies and the time between them.
        shift = 30 + int(names.of("days", patient.id)[-6:], 16) % 1000
        day = datetime.date.fromisoformat(study.date).toordinal()
        date = datetime.date.fromordinal(max(day - shift, 1)).isoformat()
    return {
        "patient_id": names.of("pat", patient.id),
        # It keeps apart the patients who share an id, or a placeholder for one.
        "patient_issuer": names.of("issuer", str(patient.number)) if patient.id else "",
        "study_uid": names.of("study", study.uid or study.images[0].digest),
        "study_date": date,
    }


def _turn(image: ImageRecord, study: Study) -> str:
    """The image's place in the order of taking, which tells the same repeat without a time."""
    moments = sorted((record.header.acquired, record.digest) for record in study.images)
    return f"{moments.index((image.header.acquired, image.digest)):04d}"


def _header(source: Header, identity: dict[str, Any]) -> Header:
    """The header in the pack. Fields are listed, so that one added to Header later stays out."""
    return Header(
        source.rows,
        source.columns,
        side=source.side,
        view=source.view,
        modifiers=source.modifiers,
        kind=source.kind,
        secondary=source.secondary,
        implant=source.implant,
        spacing=source.spacing,
        orientation=source.orientation,
        oriented=source.oriented,
        frame_order=source.frame_order,
        frame_mm=source.frame_mm,
        for_processing=source.for_processing,
        synthetic=source.synthetic,
        notices=source.notices,
        **identity,
    )
