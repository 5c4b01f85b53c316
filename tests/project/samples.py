"""Small projects for the tests of curation."""

import hashlib
from dataclasses import replace
from pathlib import Path

import imagecodecs

from mammoviewer.domain.finding import Finding, Kind, Pathology
from mammoviewer.domain.image import ImageRecord
from mammoviewer.domain.outline import Outline
from mammoviewer.domain.prediction import Prediction
from mammoviewer.domain.reading import Edit, Reader, Role, Summary
from mammoviewer.imaging.header import Header, Spacing, SpacingBasis
from mammoviewer.imaging.phantom import draw_phantom
from mammoviewer.project.predictions import StoredPrediction, store_prediction

ANN, BOB, CEM = Reader("ann", "Ann"), Reader("bob", "Bob"), Reader("cem", "Cem")
TRUTH = Reader("truth", "Truth", Role.TRUTH)
HEADER = Header(1000, 800, spacing=Spacing(0.1, 0.1, SpacingBasis.STATED))


def add_record(project, name, split="", **header):
    """An image that has no file."""
    digest = hashlib.sha256(name.encode()).hexdigest()
    record = ImageRecord(digest, Path("/nowhere", name), 1, 1, replace(HEADER, **header), split)
    return project.images.add(record).id


def add_picture(project, path, pixels, split="", **header):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(imagecodecs.png_encode(pixels.copy()))
    record = ImageRecord.of_file(path)
    return project.images.add(replace(record, header=replace(record.header, **header), split=split))


def breast(seed, side="L"):
    """320 rows of 260 pixels. A left breast fills x < 140 at the middle row."""
    return draw_phantom(side=side, view="CC", shape=(320, 260), seed=seed).image.pixels


def box(x, y=100, size=100, kind=Kind.MASS, pathology=Pathology.UNKNOWN, **fields):
    return Finding(Outline.box(x, y, x + size, y + size), kind, pathology, **fields)


def score(project, image_id, value):
    """Model `m` gives the whole image this score."""
    store_prediction(project, StoredPrediction(image_id, Prediction("m", "abnormality", value)))


def read(project, image_id, reader, *findings, round=None, **summary):
    """Finished, and clear if it has no findings, unless `summary` says otherwise."""
    said = Summary(**{"clear": not findings, "finished": True, **summary})
    reading = project.readings.get(image_id, reader, round)
    project.readings.apply(reading, Edit("Read", findings, summary=said))
