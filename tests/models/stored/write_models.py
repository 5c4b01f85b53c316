"""Write small models of each kind of content, and the scores that today's code gets from them.

    python -m tests.models.stored.write_models tests/models/stored/format-3

The product's code at commit 3d72866 wrote format 3. `picture.dcm` is a phantom of that commit.
"""

import json
import os
import shutil
import sys
import tempfile
from pathlib import Path

import mammoviewer as mv
from mammoviewer.imaging.dicom.phantom import phantom_dataset
from mammoviewer.imaging.phantom import Lesion, draw_phantom
from tests.models.labelled import make_project, patient_number, set_column
from tests.models.own_files import known_recipe, write_recipe

CODE = """\
from torch import nn


def build(classes):
    pooled = (nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(4, classes))
    return nn.Sequential(nn.Conv2d(1, 4, 3), nn.ReLU(), *pooled)
"""

out = Path(sys.argv[1])
out.mkdir()
with tempfile.TemporaryDirectory() as name:
    os.environ["MAMMOVIEWER_HOME"], folder = name, Path(name)
    project = make_project(folder)
    set_column(project, "tissue", lambda record: ("fatty", "dense")[patient_number(record) % 4 > 1])
    mv.train(project, "texture-image", "column:tissue", out / "column.mvmodel")
    recipe = known_recipe(folder, "onnx", "Share", "abnormality", "image")
    mv.train(project, recipe, "abnormality", out / "onnx.mvmodel")
    (folder / "own.py").write_text(CODE)
    mv.trust(folder / "own.py")
    shutil.copy(folder / "own.py", out / "own.txt")
    network = {"step": "torch", "file": "own.py", "size": 24, "rate": 0.03, "batch": 8}
    recipe = write_recipe(folder, input="image", network=network)
    parent = mv.train(project, recipe, "density", folder / "parent.mvmodel", split="train")
    mv.train(
        project, recipe, "density", out / "code.mvmodel", split="train", start_from=parent.path
    )

    lesions = [Lesion("spiculated", 0.5, 0.1, 14)]
    phantom = draw_phantom(shape=(160, 96), lesions=lesions, density=0.4, seed=77)
    phantom_dataset(phantom.image).save_as(out / "picture.dcm", enforce_file_format=True)
    expected = {}
    for path in sorted(out.glob("*.mvmodel")):
        model = mv.load_model(path, device="cpu")
        said, card = model.predict(mv.read_image(out / "picture.dcm")), model.card
        expected[path.stem] = {
            "score": said.score,
            "label": said.label,
            "card": [card.task, card.classes, card.performance, [a.name for a in card.ancestors]],
        }
    (out / "expected.json").write_text(json.dumps(expected, indent=2) + "\n")
