import csv
import json
from itertools import count

import numpy as np
import pytest
from PIL import Image

from mammoviewer.__main__ import main
from mammoviewer.domain.image import ImageRecord
from mammoviewer.domain.reading import Edit, Role, Summary
from mammoviewer.exchange.incoming import staged
from mammoviewer.exchange.incoming.importing import import_source
from mammoviewer.exchange.outgoing import dataset
from mammoviewer.exchange.outgoing.exporting import export
from mammoviewer.imaging.dicom.phantom import phantom_dataset
from mammoviewer.imaging.phantom import draw_phantom
from mammoviewer.project.store import Project
from tests.projects import opened


class Lab:
    """A folder of source files, a project, and short ways to move data between them."""

    def __init__(self, root):
        self.root, self.folder = root, root / "source"
        self.project = root / "project" / "test.mvproj"
        self.folder.mkdir()
        self._numbers = count(1)

    def path(self, name):
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        return self.folder / name

    def image(self, name, shape=(80, 100)):
        """Nearly flat, and unlike every other."""
        pixels = np.full(shape, 90, np.uint8)
        pixels[0, :2] = divmod(next(self._numbers), 256)
        return self.picture(name, pixels)

    def dicom(self, name, patient, seed=None):
        image = draw_phantom(
            shape=(160, 130), seed=next(self._numbers) if seed is None else seed
        ).image
        dataset = phantom_dataset(image, patient=patient)
        for keyword in ("SOPInstanceUID", "StudyInstanceUID", "SeriesInstanceUID"):
            setattr(dataset, keyword, dataset.get(keyword)[:50] + "1")  # So that sizes are equal.
        dataset.save_as(self.path(name), enforce_file_format=True)
        return self.path(name)

    def picture(self, name, pixels, **options):
        Image.fromarray(pixels).save(self.path(name), **options)
        return self.path(name)

    def mask(self, name, box, shape=(80, 100)):
        pixels = np.zeros(shape, np.uint8)
        pixels[box[1] : box[3], box[0] : box[2]] = 255
        return self.picture(name, pixels)

    def text(self, name, text):
        self.path(name).write_bytes(text.encode())
        return self.path(name)

    def json(self, name, content):
        return self.text(name, json.dumps(content))

    def load(self, source=None, into=None, **options):
        self.staged, outcome = import_source(
            source or self.folder, into or self.project, staged.ImportOptions(**options)
        )
        return outcome

    @property
    def problems(self):
        return [str(unused) for unused in self.staged.unused]

    def read(self, path, *findings, reader="Ann", role=Role.PERSON, **summary):
        with Project(self.project, create=True) as project:
            record = project.images.add(ImageRecord.of_file(path))
            reading = project.readings.get(record.id, project.readers.ensure(reader, role))
            project.readings.apply(reading, Edit("Draw", findings, summary=Summary(**summary)))

    def records(self, project=None):
        with Project(project or self.project) as opened:
            return {record.name: record for record in opened.images.all()}

    def readings(self, project=None):
        """By file name. An image with no reading is absent."""
        with Project(project or self.project) as opened:
            return {
                record.name: reading
                for record in opened.images.all()
                for reading in opened.readings.of_image(record.id)
            }

    def findings(self, name):
        return self.readings()[name].findings

    def boxes(self, name):
        return [f.outline and tuple(f.outline.bounds) for f in self.findings(name)]

    def export(self, format, name="out", **options):
        self.dataset = export(
            opened(self.project), self.root / name, dataset.ExportOptions(format, **options)
        )
        return self.root / name

    def run(self, *arguments):
        return main([*map(str, arguments), "--project", str(self.project)])

    @staticmethod
    def rows(path):
        with path.open(encoding="utf-8", newline="") as file:
            return list(csv.DictReader(file))


@pytest.fixture
def lab(tmp_path):
    return Lab(tmp_path)
