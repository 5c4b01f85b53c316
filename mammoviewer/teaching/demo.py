"""The demo: synthetic four-view studies, a project that holds their truth, and a table of it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from mammoviewer import locations
from mammoviewer.domain.finding import Finding, Kind, Origin, Pathology
from mammoviewer.domain.image import ImageRecord
from mammoviewer.domain.outline import Outline
from mammoviewer.domain.reading import Edit, Role, Summary
from mammoviewer.domain.study import STANDARD_VIEWS
from mammoviewer.errors import UserError
from mammoviewer.files import writing
from mammoviewer.imaging.dicom.phantom import phantom_dataset
from mammoviewer.imaging.phantom import Lesion, Phantom, draw_phantom
from mammoviewer.progress import Progress, silent
from mammoviewer.project.store import Project

TRUTH = "Phantom truth"
PROJECT_NAME = "demo.mvproj"
PATIENTS, MOST_PATIENTS = 4, 200
SHAPE = 1536, 1248
_DENSITIES = {"a": 0.0, "b": 0.42, "c": 0.62, "d": 1.0}
_EARLIER_IMAGE = "1-20260312-RCC.dcm"
"""The first image of the demo up to release 0.6, whose studies have the same UIDs as ours."""


@dataclass(frozen=True)
class DemoStudy:
    """What to draw for one visit of one patient."""

    patient: int
    date: str
    density: str
    seeds: tuple[int, ...]
    """Of the tissue in each standard view."""
    right: tuple[Lesion, ...] = ()
    left: tuple[Lesion, ...] = ()
    visit: int = 0

    @property
    def patient_id(self) -> str:
        return f"PHANTOM-{self.patient}"

    @property
    def born(self) -> str:
        """Denser breasts are younger."""
        return f"{1956 + 7 * 'abcd'.index(self.density) + self.patient % 5}0115"

    @property
    def split(self) -> str:
        """Pairs of patients are held out, so that both splits have both pathologies."""
        return "test" if self.patient % 8 in (7, 0) else "train"

    def file(self, label: str) -> Path:
        """A view's file, from the project's folder."""
        return Path("phantoms", f"{self.patient_id}_{self.date}_{label}.dcm")

    def draw(self, label: str, shape: tuple[int, int] = SHAPE) -> Phantom:
        """The further patients' images are a third smaller, to be quick."""
        if self.patient > PATIENTS:
            shape = shape[0] * 2 // 3, shape[1] * 2 // 3
        return draw_phantom(
            side=label[0],
            view=label[1:],
            lesions=self.right if label[0] == "R" else self.left,
            shape=shape,
            density=_DENSITIES[self.density],
            seed=self.seeds[STANDARD_VIEWS.index(label)],
            woman=self.patient,
            visit=self.visit,
        )


# The seeds were picked for tissue in which the shipped detectors mark nothing.
_FIRST = DemoStudy(1, "20260312", "b", (105, 103, 150, 155))
_STUDIES = (
    replace(_FIRST, right=(Lesion("spiculated", 0.45, -0.3, 8),)),
    replace(_FIRST, date="20240305", visit=1),
    DemoStudy(2, "20260402", "a", (206, 202, 250, 252), left=(Lesion("round", 0.7, 0.2, 8),)),
    DemoStudy(
        3, "20260519", "c", (300, 302, 350, 353), left=(Lesion("calcifications", 0.5, -0.3, 6),)
    ),
    DemoStudy(4, "20260611", "d", (16, 17, 18, 453)),
)
_MEANING = {
    "round": (Kind.MASS, Pathology.BENIGN, {"shape": "oval", "margin": "circumscribed"}),
    "spiculated": (Kind.MASS, Pathology.MALIGNANT, {"shape": "irregular", "margin": "spiculated"}),
    "calcifications": (
        Kind.CALCIFICATION,
        Pathology.MALIGNANT,
        {"morphology": "fine pleomorphic", "distribution": "grouped"},
    ),
}


def demo_project() -> Path:
    return locations.data_folder() / "demo-2" / PROJECT_NAME


def earlier_demo_project() -> Path:
    """Where earlier releases drew their demo. It may hold a user's work, and is left alone."""
    return locations.data_folder() / "demo" / PROJECT_NAME


def demo_studies(patients: int = PATIENTS) -> Iterator[DemoStudy]:
    """Each patient after the fourth has one mass, spiculated and circumscribed in turn."""
    yield from _STUDIES
    for patient in range(PATIENTS + 1, patients + 1):
        rng = np.random.default_rng([patient, 4])
        depth, offset, radius = rng.uniform((0.4, -0.3, 6), (0.65, 0.3, 11)).tolist()
        mass = (Lesion("spiculated" if patient % 2 else "round", depth, offset, radius),)
        seeds = tuple(range(100 * patient, 100 * patient + len(STANDARD_VIEWS)))
        study = DemoStudy(patient, "20260701", "bcad"[(patient + patient // 4) % 4], seeds)
        yield replace(study, right=mass) if rng.random() < 0.5 else replace(study, left=mass)


def add_demo(
    path: Path,
    progress: Progress = silent,
    shape: tuple[int, int] = SHAPE,
    patients: int = PATIENTS,
) -> None:
    """Draw the demo's images beside the project at `path`, and add those that it lacks."""
    if not PATIENTS <= patients <= MOST_PATIENTS:
        raise UserError(f"The demo has {PATIENTS} to {MOST_PATIENTS} patients, not {patients}")
    views = [(study, label) for study in demo_studies(patients) for label in STANDARD_VIEWS]
    with Project(path, create=True) as project:
        if project.images.named(_EARLIER_IMAGE):
            raise UserError(f"{path}: holds an earlier release's demo; draw this one elsewhere")
        for number, (study, label) in enumerate(views):
            progress(number / len(views), "Drawing the demo's studies")
            file = project.path.parent / study.file(label)
            if not (file.exists() and project.images.at(file)):
                _add_view(project, study, study.draw(label, shape), file)


def _add_view(project: Project, study: DemoStudy, phantom: Phantom, file: Path) -> None:
    dataset = phantom_dataset(
        phantom.image, patient=study.patient_id, date=study.date, born=study.born
    )
    with writing(file) as scratch:
        dataset.save_as(scratch, enforce_file_format=True)
    record = replace(ImageRecord.of_file(file), split=study.split)
    with project.transaction():
        known = project.images.by_digest(record.digest)
        record = project.images.add(record)
        if not known:
            reading = project.readings.get(record.id, project.readers.ensure(TRUTH, Role.TRUTH))
            findings = true_findings(phantom, study.patient)
            summary = Summary(clear=not findings, finished=True, density=study.density)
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
