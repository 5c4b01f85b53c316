import json

import numpy as np
import pytest
import torch
from torch.utils.data import DataLoader

from mammoviewer.__main__ import main
from mammoviewer.api.dataset import Dataset
from mammoviewer.api.projects import open_project
from mammoviewer.api.training import evaluate, train
from mammoviewer.domain.reading import Edit, Summary
from mammoviewer.errors import UserError
from mammoviewer.project.store import Project
from tests.models.labelled import PATIENTS, clear_left_breasts

pytestmark = pytest.mark.slow


def test_the_functions_give_what_the_commands_give(labelled, tmp_path, capsys):
    options = ["texture-roi", "--project", str(labelled), "--task", "malignancy", "--seed", "4"]
    assert main(["evaluate", *options, "--json", "--report", str(tmp_path / "a.html")]) == 0
    printed = json.loads(capsys.readouterr().out)
    assert main(["train", *options, "-o", str(tmp_path / "a")]) == 0
    with open_project(labelled) as project:
        result = evaluate(project, "texture-roi", "malignancy", seed=4, report=tmp_path / "b.html")
    card = train(str(labelled), "texture-roi", "malignancy", str(tmp_path / "b"), seed=4)
    assert result.figures == card.figures == printed and len(result.cases) == PATIENTS
    assert card.path.read_bytes() == (tmp_path / "a").read_bytes()
    assert (tmp_path / "a.html").read_bytes() == (tmp_path / "b.html").read_bytes()


def test_outputs_replace_only_their_own_kind_unless_allowed(labelled, tmp_path):
    asked, mine = (labelled, "texture-roi", "malignancy"), tmp_path / "mine"
    for write in (
        lambda path, **options: train(*asked, path, **options),
        lambda path, **options: evaluate(*asked, report=path, **options),
    ):
        mine.write_text("my notes")
        with pytest.raises(UserError, match="already exists"):
            write(mine)
        with pytest.raises(UserError, match="never overwritten"):
            write(labelled, overwrite=True)
        assert mine.read_text() == "my notes"
        write(mine, overwrite=True)
        write(mine)


@pytest.mark.parametrize(
    ("wrong", "words"),
    [
        ({"project": "none.mvproj"}, "none.mvproj"),
        ({"recipe": "none"}, "neither a file nor a recipe"),
        ({"recipe": 3}, "path is needed"),
        ({"task": "none"}, "not a task"),
        ({"protocol": "none"}, "not a protocol"),
        ({"folds": 1}, "from 2 to 20"),
        ({"seed": -1}, "whole number"),
        ({"device": "gpu"}, "one of auto"),
        ({"reader": "Nobody"}, "Nobody"),
        ({"split": "none"}, "its splits: test, train"),
    ],
)
def test_a_mistake_is_a_user_error(labelled, wrong, words):
    with pytest.raises(UserError, match=words):
        evaluate(**{"project": labelled, "recipe": "texture-roi", "task": "malignancy"} | wrong)


def test_a_data_set_has_the_cases_and_the_truth_of_training(editable):
    with Project(editable) as project:
        project.readings.apply(project.readings.truth(2).reading, Edit("Unread", summary=Summary()))
    data = Dataset(editable, "abnormality", size=(48, 32), transform=torch.neg)
    cases = evaluate(editable, "texture-image", "abnormality").cases
    truth = dict(zip(data.image_ids, (data.classes[label] for _, label in data), strict=True))
    assert truth == {case.image_id: case.truth for case in cases} and data.left_out == {"unread": 1}
    assert len(set(data.groups)) == PATIENTS and data.groups[1] == data.groups[2]
    for image in (-data[1][0], -data[2][0]):  # A left and a right breast.
        assert image.shape == (1, 48, 32) and image.dtype == torch.float32
        assert 0 <= image.min() < image.max() <= 1 and image[..., :8].sum() > image[..., -8:].sum()

    sides = [Dataset(editable, "malignancy", split=split) for split in ("train", "test")]
    assert [side.labels for side in sides] == [[0, 1] * 4, [0, 1] * 2]
    assert not set(sides[0].groups) & set(sides[1].groups)


@pytest.mark.parametrize("task", ["outline", "detect", "pixels"])
def test_a_mask_lies_on_its_mass(labelled, task):
    images, masks = next(iter(DataLoader(Dataset(labelled, task, size=64), batch_size=4)))
    assert masks.shape == (4, 64, 64) and masks.dtype == torch.int64
    image, mass = images[0, 0], masks[0] == 1
    assert image[mass].mean() > image[~mass & (image > 0)].mean()
    if task == "outline":  # A disc, in a square that is 1.4 times as wide.
        assert mass.float().mean() == pytest.approx(np.pi / 4 / 1.4**2, abs=0.05)
    else:
        assert masks.flatten(1).any(1).tolist() == [True, False, True, False]


def test_a_study_has_a_channel_for_each_standard_view(editable):
    clear_left_breasts(editable, range(3))
    data = Dataset(editable, "study-abnormality", size=16)
    studies, labels = next(iter(DataLoader(data, batch_size=4)))
    assert studies.shape == (4, 4, 16, 16) and labels.tolist() == [0, 0, 0, 1]
    assert studies[0].flatten(1).any(1).tolist() == [True, True, False, False]


@pytest.mark.parametrize("start", torch.multiprocessing.get_all_start_methods()[:2])
def test_workers_give_the_same_batches(labelled, start):
    data = Dataset(labelled, "severity", size=32)
    alone = list(DataLoader(data, batch_size=8))
    loader = DataLoader(data, batch_size=8, num_workers=2, multiprocessing_context=start)
    for ours, theirs in zip(alone, loader, strict=True):
        assert all(map(torch.equal, ours, theirs))


@pytest.mark.parametrize(
    ("task", "options", "words"),
    [
        ("malignancy", {"size": 0}, "size is 0"),
        ("malignancy", {"size": (8, 8, 8)}, "size is"),
        ("detect", {"input": "region"}, "must be one of image"),
        ("malignancy", {"split": "none"}, "no labelled case in the split none"),
    ],
)
def test_a_data_sets_wrong_option_is_a_user_error(labelled, task, options, words):
    with pytest.raises(UserError, match=words):
        Dataset(labelled, task, **options)


def test_a_project_without_labels_gives_no_data_set(tmp_path):
    Project(tmp_path / "p.mvproj", create=True).close()
    with pytest.raises(UserError, match="has no label for malignancy"):
        Dataset(tmp_path / "p.mvproj", "malignancy")
