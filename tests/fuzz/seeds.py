"""What the targets share: sound files, and the checks of an import."""

import shutil
from contextlib import contextmanager, suppress

import numpy as np
from PIL import Image

from mammoviewer.domain.finding import Finding, Kind, Pathology
from mammoviewer.domain.image import ImageRecord
from mammoviewer.domain.outline import Outline
from mammoviewer.domain.reading import Edit, Role, Summary
from mammoviewer.errors import UserError
from mammoviewer.exchange.incoming.importing import import_source
from mammoviewer.exchange.outgoing.dataset import ExportOptions
from mammoviewer.exchange.outgoing.exporting import export
from mammoviewer.imaging.dicom.phantom import phantom_dataset
from mammoviewer.imaging.errors import ImageError
from mammoviewer.imaging.phantom import draw_phantom
from mammoviewer.imaging.render import render
from mammoviewer.project.predictions import predictions_of
from mammoviewer.project.store import Project

SHAPE = (64, 52)
FINDINGS = (
    Finding(
        Outline.polygon([(2, 20), (20, 20), (20, 40), (2, 40)], [[(8, 28), (12, 28), (12, 33)]]),
        Kind.MASS,
        Pathology.MALIGNANT,
        descriptors={"shape": "oval", "assessment": "4A"},
    ),
    Finding(Outline.point(5.5, 45), Kind.CALCIFICATION),
    Finding(Outline.ellipse(1, 8, 12, 18)),
)


def write_film(path):
    dataset = phantom_dataset(draw_phantom(shape=SHAPE).image, patient="P1", date="20260312")
    dataset.save_as(path, enforce_file_format=True)
    return dataset


def write_png(path, shape=SHAPE, marked=slice(5, 9)):
    pixels = np.zeros(shape, np.uint8)
    pixels[marked, marked] = 255
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path)
    return path


def write_text(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    return path


def write_export(path, folder, options):
    with Project(path) as project:
        export(project, folder, options)


def write_project(folder):
    write_film(folder / "film.dcm")
    with Project(folder / "own.mvproj", create=True) as project:
        record = project.images.add(ImageRecord.of_file(folder / "film.dcm"))
        reading = project.readings.get(record.id, project.readers.ensure("Ann", Role.PERSON))
        project.readings.apply(reading, Edit("Draw", FINDINGS, summary=Summary(density="b")))
        return project.path


@contextmanager
def unchanged_if_refused(project):
    before = project.read_bytes()
    try:
        yield
    except UserError:
        assert project.read_bytes() == before, "a refused file has changed the project"
        raise


def importer(folder, source_of=lambda path: path):
    """Imports into a project that has the folder's film. What gets in must be able to get out."""
    start = folder.with_name("start.mvproj")
    import_source(folder / "film.dcm", start)

    def read(path):
        work = shutil.copyfile(start, start.with_name("work.mvproj"))
        with unchanged_if_refused(work):
            staged, outcome = import_source(source_of(path), work)
        with Project(work) as project:
            for record in project.images.all():
                predictions_of(project, record.id)
                if record.header.dicom:
                    with suppress(ImageError):  # An import reads no pixels.
                        render(record.load(), longest=64)
        for format in ("csv", "coco") if outcome.findings else ():
            options = ExportOptions(format, notes=True, overwrite=True)
            try:
                write_export(work, folder.with_name("out"), options)
            except UserError as error:  # Such as of findings that have no place.
                assert "no image could be exported" in str(error), str(error)
        return staged.title, outcome.findings, [each.cause for each in staged.unused]

    return read
