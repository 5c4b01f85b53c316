"""The demo: synthetic four-view studies, and a project that holds their truth."""

from dataclasses import dataclass
from pathlib import Path

from mammoviewer import locations
from mammoviewer.domain.finding import Finding, Kind, Origin, Pathology
from mammoviewer.domain.image import ImageRecord
from mammoviewer.domain.outline import Outline
from mammoviewer.domain.reading import Edit, Role, Summary
from mammoviewer.files import writing
from mammoviewer.imaging.dicom.phantom import phantom_dataset
from mammoviewer.imaging.phantom import Lesion, Phantom, draw_phantom
from mammoviewer.progress import Progress, silent
from mammoviewer.project.store import Project

TRUTH = "Phantom truth"


@dataclass(frozen=True)
class _Study:
    patient: int
    date: str
    density: float
    right: tuple[Lesion, ...] = ()
    left: tuple[Lesion, ...] = ()


_STUDIES = (
    _Study(1, "20260312", 0.3, right=(Lesion("spiculated", 0.5, -0.3, 9),)),
    _Study(1, "20240305", 0.3),
    _Study(2, "20260402", 0.15, left=(Lesion("round", 0.55, 0.25, 11),)),
    _Study(
        3,
        "20260519",
        0.55,
        right=(Lesion("round", 0.35, 0.4, 7),),
        left=(Lesion("calcifications", 0.5, -0.35, 7),),
    ),
    _Study(4, "20260611", 0.8),
)
_MEANING = {
    "round": (Kind.MASS, Pathology.BENIGN, {"shape": "round", "margin": "circumscribed"}),
    "spiculated": (Kind.MASS, Pathology.MALIGNANT, {"shape": "irregular", "margin": "spiculated"}),
    "calcifications": (Kind.CALCIFICATION, Pathology.MALIGNANT, {"distribution": "grouped"}),
}


def demo_project() -> Path:
    return locations.data_folder() / "demo" / "demo.mvproj"


def add_demo(
    path: Path, progress: Progress = silent, shape: tuple[int, int] = (1536, 1248)
) -> None:
    """Draw the demo's images beside the project at `path`, and add those that it lacks."""
    views = [(study, s, v) for study in _STUDIES for v in ("CC", "MLO") for s in ("R", "L")]
    with Project(path, create=True) as project:
        for seed, (study, side, view) in enumerate(views):
            progress(seed / len(views), "Drawing the demo's studies")
            file = (
                project.path.parent / "phantoms" / f"{study.patient}-{study.date}-{side}{view}.dcm"
            )
            if file.exists() and project.images.at(file):
                continue
            phantom = draw_phantom(
                side=side,
                view=view,
                lesions=study.right if side == "R" else study.left,
                shape=shape,
                density=study.density,
                seed=seed,
            )
            dataset = phantom_dataset(
                phantom.image, patient=f"PHANTOM-{study.patient}", date=study.date
            )
            with writing(file) as scratch:
                dataset.save_as(scratch, enforce_file_format=True)
            record = ImageRecord.of_file(file)
            with project.transaction():
                if project.images.by_digest(record.digest):
                    project.images.add(record)
                    continue
                reader = project.readers.ensure(TRUTH, Role.TRUTH)
                reading = project.readings.get(project.images.add(record).id, reader)
                findings = true_findings(phantom, study.patient)
                density = "abcd"[int(study.density * 4)]
                summary = Summary(clear=not findings, finished=True, density=density)
                project.readings.apply(reading, Edit("Draw phantom", findings, summary=summary))


def true_findings(phantom: Phantom, patient: int = 0) -> tuple[Finding, ...]:
    """A finding for each of a phantom's lesions."""
    findings = []
    for number, (lesion, ring) in enumerate(zip(phantom.lesions, phantom.rings, strict=True)):
        kind, pathology, descriptors = _MEANING[lesion.kind]
        findings.append(
            Finding(
                Outline.polygon(ring),
                kind,
                pathology,
                descriptors=descriptors,
                lesion=f"phantom-{patient}-{phantom.image.header.side}{number}",
                origin=Origin.IMPORTED,
                method="phantom",
            )
        )
    return tuple(findings)
