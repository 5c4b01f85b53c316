"""What scripts pass in: other projects' rows, cells of pandas, and wrong types."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from io import StringIO
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import mammoviewer as mv
from mammoviewer.__main__ import main
from mammoviewer.domain.outline import Outline
from mammoviewer.domain.prediction import Prediction
from mammoviewer.domain.report import Facts
from mammoviewer.project.reports import Reports
from mammoviewer.project.store import Project

PIXELS = np.add.outer(np.arange(100), np.arange(120)).astype(np.uint8)
BOX = (40, 30, 80, 50)
TRIANGLE = [[10, 10], [50, 10], [10, 40]]


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for number, name in enumerate("abc"):
        Image.fromarray(PIXELS + number).save(f"{name}.png")
    with mv.open_project("p.mvproj", create=True) as project:
        project.add_images("a.png", "b.png")
        yield project


def through_csv(rows):
    return pd.read_csv(StringIO(pd.DataFrame(rows).to_csv()))


def test_another_projects_objects_mean_the_same_content_or_nothing(project):
    def spellings(other, index):
        row = other.images()[index]
        frame = through_csv([row])
        record, path = other.studies()[index].images[0], row["image"]
        return (
            *(row, frame, frame.iloc[0], next(frame.itertuples()), frame[["image_id", "image"]]),
            *(record, other.read_image(row), mv.read_image(path), path),
        )

    with mv.open_project("q.mvproj", create=True) as other:
        other.add_images("c.png", shutil.copy("a.png", "copy.png"))
        for foreign in spellings(other, 0):
            with pytest.raises(mv.UserError, match=r"no image with the content of .*c\.png"):
                project.add_finding(foreign, reader="Ann", box=BOX)
        with pytest.raises(mv.UserError, match="no image with the content"):
            project.priors(other.studies()[0])
        with pytest.raises(mv.UserError, match="has no finding"):
            project.crop(other.add_finding(2, reader="Ann", box=BOX))
        assert project.findings() == []
        assert {project.read_image(copy).path.name for copy in spellings(other, 1)} == {"a.png"}
    with pytest.raises(mv.UserError, match="a row with image_key"):
        project.read_image({"image_id": 1})


def test_a_path_whose_file_was_replaced_does_not_mean_the_old_image(project):
    shutil.copy("c.png", "a.png")
    with pytest.raises(mv.UserError, match="no image with the content"):
        project.mark_clear("a.png", reader="Ann")


@pytest.mark.parametrize("images", [(1, 1), (1, 2)])
def test_all_readers_come_back_as_those_readers(project, images):
    for image, reader in zip(images, ("Ann", "Bob"), strict=True):
        project.add_finding(image, reader=reader, box=BOX)
    frame = pd.DataFrame(project.findings(all_readers=True))
    frames = [frame] if images == (1, 2) else [frame, frame.drop(columns="reader")]
    for number, each in enumerate(frames):
        each.to_csv("all.csv")
        assert mv.import_data("all.csv", f"{number}.mvproj").problems == []
        with mv.open_project(f"{number}.mvproj") as other:
            found = [(row["image_id"], row["read_by"]) for row in other.findings(all_readers=True)]
        assert found == [(images[0], "Ann"), (images[1], "Bob")]


def test_an_export_of_several_readers_images_is_still_one_truth(project):
    project.add_finding(1, reader="Ann", box=BOX)
    project.add_finding(2, reader="Bob", box=BOX)
    mv.export_data(project, "out", identify=True)
    assert mv.import_data("out", "q.mvproj").summary.endswith("reader: Imported truth")


@pytest.mark.parametrize("empty", [None, np.nan, np.float32("nan"), pd.NA, pd.NaT, ""])
def test_empty_cells_are_empty_and_whole_floats_are_whole(project, empty):
    row = project.add_finding(
        np.float64(2),
        reader=7.0,
        box=BOX,
        mask=empty,
        note=empty,
        kind=empty,
        frame=0.0,
        descriptors=pd.Series({"margin": empty, "Assessment": 4.0, "subtlety": np.float64(3)}),
    )
    keys = ("image_id", "read_by", "note", "finding", "assessment", "subtlety", "frame")
    assert [row[key] for key in keys] == [2, "7", "", "unspecified", "4", "3", 0]
    assert "margin" not in row
    assert project.crop(through_csv([row]), margin="0")[1].shape == (32, 40)
    assert project.findings(reader=empty) == [row]
    assert mv.export_data(project, "out", split=empty, progress=empty).findings == 1


def test_a_split_may_be_written_as_on_the_command_line(project):
    for image in (1, 2):
        project.mark_clear(image, reader="Ann")
    mv.export_data(project, "out", split="50/50")
    assert sorted(pd.read_csv("out/images.csv").split) == ["test", "train"]


def add(project, **arguments):
    return project.add_finding(1, **{"reader": "Ann", "box": BOX} | arguments)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda p: add(p, reader=np.nan), "needs a name"),
        (lambda p: add(p, reader=["Ann"]), "reader is a list, but must be text"),
        (lambda p: add(p, reader="Imported truth"), "reserved for imported findings"),
        (lambda p: add(p, reader="consensus"), "reserved for the readers' consensus"),
        (lambda p: add(p, descriptors="spiculated"), "must be a dictionary"),
        (lambda p: add(p, descriptors={"assessment": 7}), "assessment is '7', but must be one of"),
        (lambda p: add(p, frame=0.5), "frame is 0.5, but must be a whole number"),
        (lambda p: add(p, box=(0.1, 0.1, 0.5, 0.5)), "box is in fractions"),
        (lambda p: add(p, box=None, polygon=np.divide(TRIANGLE, 100)), "polygon is in fractions"),
        (lambda p: add(p, box=None, mask="m.png"), "must be an array of numbers"),
        (lambda p: add(p, box=None, outline=Outline.box(*BOX)), "who made it"),
        (lambda p: add(p, box=None, outline=Prediction("m", "t")), "0 traced outlines"),
        (lambda p: p.mask(1, frame=3), "no frame 3, only frame 0"),
        (lambda p: p.read_image(pd.DataFrame(p.images())), "this DataFrame has 2"),
        (lambda p: p.crop(p.images()[0]), "a row with finding_id"),
        (lambda p: p.add_images("*.dcm"), "does not exist"),
        (lambda p: ThreadPoolExecutor(1).submit(p.images).result(), "another thread"),
        (lambda p: mv.read_image("a.png", frame=4), "no frame 4"),
        (lambda p: mv.enhance(PIXELS, "ifs", mask="m.png"), "must be an array of numbers"),
        (lambda p: mv.open_project(".", create=True), "is a folder"),
        (lambda p: mv.export_data(p, "out", split=0.8), "split is 0.8, but must be like 80/20"),
        (lambda p: mv.export_data(p, "out", progress=True), "must be a function"),
        (lambda p: mv.export_data(p, "out", identify="maybe"), "must be True or False"),
    ],
)
def test_a_wrong_argument_is_explained_and_changes_nothing(project, mistake, message):
    with pytest.raises(mv.UserError, match=message):
        mistake(project)
    assert project.readers() == []


def test_messages_name_keywords_in_scripts_and_options_in_commands(project, capsys):
    add(project)
    mv.export_data(project, "out")
    with pytest.raises(mv.UserError, match="add overwrite=True"):
        mv.export_data(project, "out", identify=True)
    assert main(["export", "--project", "p.mvproj", "--format", "csv", "-o", "out", "--identify"])
    assert "add --overwrite" in capsys.readouterr().err
    add(project, reader="Bob")
    with pytest.raises(mv.UserError, match='reader="NAME"'):
        mv.export_data(project, "other")
    Image.fromarray(PIXELS[:50, :60] > 50).save("small.png")
    Path("t.csv").write_text("image,mask\na.png,small.png\n")
    assert "resample_masks=True" in mv.import_data("t.csv", "q.mvproj").problems[0]


def test_images_are_added_by_list_and_by_pattern(project):
    assert project.add_images(["b.png", Path("a.png")], "c.*") == [2, 1, 3]
    assert project.add_images(Path().glob("c*")) == [3]
    assert project.priors(1) == []
    mv.write_phantom("n.dcm", patient=5)
    assert mv.read_image("n.dcm", frame=0.0).header.patient_id == "5"


def test_a_finding_gives_its_vertices_and_its_crops_box(project):
    row = project.add_finding(1, reader="Ann", polygon=TRIANGLE)
    assert [ring.tolist() for ring in project.vertices(row)] == [TRIANGLE]
    assert project.crop_box(row) == (2, 2, 58, 48) and project.crop(row)[0].shape == (46, 56)


def test_a_models_outline_is_recorded_as_such(project):
    outline = Outline.polygon(TRIANGLE)
    rows = [
        add(project, box=None, outline=Prediction("outliner", "outline", outlines=(outline,))),
        add(project, box=None, outline=outline, origin="model"),
        add(project, box=None, outline=outline, origin="drawn"),
    ]
    assert [(row["origin"], row["method"], row["saw_model"]) for row in rows] == [
        ("model", "outliner", 1),
        ("model", "script", 1),
        ("drawn", "script", 0),
    ]
    assert project.outline(rows[0]) == outline


def test_only_a_persons_unsigned_finding_can_be_removed(project):
    first, second = add(project), add(project, box=(0, 0, 9, 9))
    project.remove_finding(first)
    assert project.findings() == [second]
    with pytest.raises(mv.UserError, match="has no finding"):
        project.remove_finding(first)
    with Project(Path(project)) as store:
        reports = Reports(store, project.studies()[0].images, store.readers.named("Ann"))
        reports.enter({"assessment": "4"})
        reports.finish(Facts({}, "", "", (), (), (), False, False, ""), "Ann")
    with pytest.raises(mv.UserError, match="locked"):
        project.remove_finding(second)
    Path("t.csv").write_text("image,x0,y0,x1,y1\nb.png,1,1,9,9\n")
    mv.import_data("t.csv", project)
    with pytest.raises(mv.UserError, match="belongs to Imported truth"):
        project.remove_finding(project.findings()[1])
