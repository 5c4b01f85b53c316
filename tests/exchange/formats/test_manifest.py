import shutil
from dataclasses import replace

import cv2
import numpy as np
import pytest

from mammoviewer.domain.outline import Outline
from mammoviewer.domain.reading import Edit
from mammoviewer.errors import Cancelled, UserError
from mammoviewer.exchange.incoming.importing import import_source
from mammoviewer.project.store import Project

TABLE = """image,mask,patient_id,side,view,finding,pathology,margins,density,split,x0,y0,x1,y1,x,y
a.png,masks/a.png,007,LEFT,CC,mass,MALIGNANT,ILL_DEFINED-SPICULATED,4.0,Training,1,1,50,50,9,9
b.png,,P2,right,mlo,calcification,BENIGN_WITHOUT_CALLBACK,,,test,5,6,7,8,9,9
c.png,,,,,,benign,,,,,,,,11,12
d.png,,,,,,malignant,,,,,,,,,
e.png,,,,,,normal,,,,,,,,,
f.png,,,,,,,,,,,,,,,
"""


@pytest.fixture
def table(lab):
    for name in "abcdef":
        lab.image(f"{name}.png")
    lab.mask("masks/a.png", (10, 20, 30, 45))
    return lab.text("manifest.csv", TABLE)


def dump(path):
    with Project(path) as project:
        return list(project.database.connection.iterdump())


@pytest.mark.parametrize("whole_folder", [False, True])
def test_the_place_comes_from_the_mask_else_the_box_else_the_click(lab, table, whole_folder):
    lab.load(lab.folder if whole_folder else table)
    assert [lab.boxes(f"{name}.png") for name in "abcd"] == [
        [(10, 20, 30, 45)],
        [(5, 6, 7, 8)],
        [(11, 12, 11, 12)],
        [None],
    ]
    readings, records = lab.readings(), lab.records()
    assert readings["e.png"].status == "clear" and "f.png" not in readings
    assert len(records) == 6 and not lab.problems
    a, (b,) = records["a.png"], lab.findings("b.png")
    assert (a.header.patient_id, a.header.label, a.split) == ("007", "LCC", "train")
    assert readings["a.png"].summary.density == "4" and readings["a.png"].reader.role == "truth"
    assert lab.findings("a.png")[0].descriptors == {"margin": "ILL_DEFINED-SPICULATED"}
    assert (b.kind, b.pathology) == ("calcification", "benign")
    assert b.descriptors == {"given_pathology": "BENIGN_WITHOUT_CALLBACK"}


def test_importing_twice_adds_nothing_even_from_a_copy(lab, table):
    lab.load(table)
    before = dump(lab.project)
    outcome = lab.load(table)
    assert dump(lab.project) == before and (outcome.new_images, outcome.new_findings) == (0, 0)
    outcome = lab.load(lab.text("copy.csv", TABLE.replace(",", ";")))
    assert (outcome.new_findings, outcome.readers) == (0, ["Imported truth"])
    assert len(lab.findings("a.png")) == 1


def test_a_changed_table_changes_only_its_changes_and_keeps_corrections(lab, table):
    lab.load(table)
    reading = lab.readings()["a.png"]
    mended = replace(reading.findings[0], outline=Outline.box(1, 2, 3, 4))
    with Project(lab.project) as project:
        project.readings.apply(reading, Edit("Mend", (mended,)))
        project.images.update(replace(project.images.get(reading.image_id), split="test"))
    lab.text(table.name, TABLE.replace("5,6,7,8", "5,6,17,18").replace(",benign,", ",malignant,"))
    outcome = lab.load(table)
    assert (outcome.new_findings, outcome.changed_findings, outcome.removed_findings) == (1, 1, 1)
    assert lab.boxes("a.png") == [(1, 2, 3, 4)] and lab.boxes("b.png") == [(5, 6, 17, 18)]
    assert lab.findings("c.png")[0].pathology == "malignant"
    assert lab.records()["a.png"].split == "test"


def test_a_changed_label_keeps_the_corrections_to_the_same_finding(lab):
    def load(pathology, margin, box="1,1,9,9"):
        rows = f"a.png,{box},{pathology},{margin}\nb.png,2,2,8,8,{pathology},{margin}"
        lab.load(lab.text("t.csv", "image,x0,y0,x1,y1,pathology,margin\n" + rows))
        return [(f.pathology, f.descriptors["margin"], f.note) for f in lab.findings("a.png")]

    lab.image("a.png"), lab.image("b.png"), load("benign", "obscured")
    a, b = (lab.readings()[name] for name in ("a.png", "b.png"))
    with Project(lab.project) as project:
        mended = replace(a.findings[0], outline=Outline.box(20, 20, 30, 30), note="moved")
        project.readings.apply(a, Edit("Mend", (mended,)))
        project.readings.apply(b, Edit("Delete", remove=(b.findings[0].id,)))
    assert load("malignant", "obscured") == [("malignant", "obscured", "moved")]
    assert load("malignant", "spiculated") == [("malignant", "spiculated", "moved")]
    assert lab.boxes("a.png") == [(20, 20, 30, 30)] and not lab.findings("b.png")
    assert not lab.staged.notes
    load("malignant", "spiculated", "3,3,9,9")
    assert lab.boxes("a.png") == [(3, 3, 9, 9)]
    assert lab.staged.notes[0].startswith("a.png: the source has moved or dropped a finding")


def test_unlisted_pictures_among_a_tables_masks_are_named_and_not_taken_for_images(lab):
    for name in ("a", "b"):
        lab.image(f"clichés/{name}.png"), lab.mask(f"masques/{name}1.png", (5, 5, 20, 20))
    lab.text("t.csv", "image,mask\nclichés/a.png,masques/a1.png")
    lab.load()
    assert sorted(lab.records()) == ["a.png", "b.png"]
    assert list(lab.staged.skipped["file"]) == ["masques/b1.png"]


def test_a_mask_that_has_gone_missing_neither_removes_nor_doubles_its_finding(lab, table):
    lab.load(table)
    lab.path("masks/a.png").unlink()
    lab.load(table)
    assert lab.boxes("a.png") == [(10, 20, 30, 45)] and "was not found" in lab.problems[0]


def test_one_file_listed_for_two_patients_is_refused_with_that_cause(lab, table):
    twice = lab.path("twice.csv")
    twice.write_text("image,patient\nimages/a.png,P1\nimages/a.png,P2\nimages/b.png,P3\n")
    lab.load(twice)
    assert len(lab.problems) == 2
    assert all("is listed for several patients" in problem for problem in lab.problems)
    assert not any("not found" in problem for problem in lab.problems)


def test_a_second_raters_table_becomes_a_second_reader(lab, table):
    lab.load(table)
    other = lab.text("second.csv", "image,x0,y0,x1,y1\nb.png,1,1,9,9")
    assert lab.load(other).readers == lab.load(other).readers == ["Imported truth 2"]
    with Project(lab.project) as project:
        readings = project.readings.of_image(lab.records()["b.png"].id)
    assert [len(reading.findings) for reading in readings] == [1, 1]


@pytest.mark.parametrize("existing", [False, True])
@pytest.mark.parametrize("when", ["Reading rows: 3", "Storing"])
def test_a_cancelled_import_leaves_the_project_as_it_was(lab, table, existing, when):
    if existing:
        lab.load(lab.image("earlier.png"))
    before = dump(lab.project) if existing else None

    def cancel(done, text):
        if text.startswith(when) and (when != "Storing" or done > 0.95):
            raise Cancelled

    with pytest.raises(Cancelled):
        import_source(table, lab.project, progress=cancel)
    assert (dump(lab.project) if lab.project.exists() else None) == before


def test_a_mask_of_another_size_is_reported_and_resampled_only_if_asked(lab, table):
    lab.mask("masks/a.png", (5, 10, 15, 20), shape=(40, 50))
    lab.load(table)
    assert "is 50 x 40, and its image 100 x 80" in lab.problems[0]
    assert lab.boxes("a.png") == [(1, 1, 50, 50)]
    with Project(lab.project) as project:
        assert "50 x 40" in project.problems.all()[0].text
    lab.load(table, resample_masks=True)
    assert lab.boxes("a.png") == [(10, 20, 30, 40)]
    assert lab.findings("a.png")[0].method == "mask, resampled from 50 x 40"


@pytest.mark.parametrize(
    ("table", "result"),
    [
        ("image,label\na.png,Benign mass", ("mass", "benign")),
        ("image,class\na.png,malignant", ("unspecified", "malignant")),
        ("image,label,x,y\na.png,mass,1,2\na.png,mass,1,2", ("mass", "unknown")),
        ("image,malignant\na.png,1.0", ("unspecified", "malignant")),
        ("image,abnormality\na.png,yes", ("unspecified", "unknown")),
        ("image,abnormality\na.png,0", "clear"),
        ("image,BI-RADS\na.png,1", "clear"),
        ("image,BI-RADS\na.png,4", "unread"),
        ("image,label\na.png,0", "map it to the field malignant"),
        ("image,pathology,x,y\na.png,normal,1,2", "normal, and also gives a finding"),
        ("image,x,y\na.png,1e9,2", "far outside"),
    ],
)
def test_labels_are_understood_or_refused_but_not_guessed(lab, table, result):
    lab.image("a.png")
    lab.load(lab.text("t.csv", table))
    if isinstance(result, tuple):
        assert [(f.kind, f.pathology) for f in lab.findings("a.png")] == [result]
    elif result in ("clear", "unread"):
        assert lab.readings()["a.png"].status == result
    else:
        assert result in lab.problems[0] and not lab.readings()


def test_an_image_with_an_unusable_row_is_not_called_clear(lab):
    lab.image("a.png")
    lab.load(lab.text("t.csv", "image,pathology,x,y\na.png,normal,,\na.png,malignant,?,3"))
    assert lab.readings()["a.png"].status == "unread"


def test_a_folder_does_not_take_a_models_marks_for_truth(lab):
    lab.image("a.png"), lab.text("notes.txt", "hello"), lab.text("cut.png", "no")
    lab.text("marks.csv", "image,x0,y0,x1,y1,score\na.png,1,2,3,4,0.9")
    assert lab.load().images == 1 and not lab.readings()
    assert len(lab.problems) == 1 and "cut.png" in lab.problems[0]


def test_the_command_maps_columns_and_lists_what_it_could_not_use(lab, capsys):
    lab.image("a.png")
    table = lab.text("t.csv", "Bild;Befund\na.png;malignant\ngone.png;benign")
    assert lab.run("import", table) == 1
    assert capsys.readouterr().err.count("\n") == 1
    mapped = ("import", table, "--column", "image=Bild", "--column", "pathology=befund")
    assert lab.run(*mapped, "--dry-run") == 0 and not lab.project.exists()
    assert "Would import Table: 1 image (1 new), 1 finding" in capsys.readouterr().out
    assert lab.run(*mapped) == 0
    assert 't.csv, row 3: image "gone.png" was not found' in capsys.readouterr().err
    assert lab.findings("a.png")[0].pathology == "malignant"


def test_nothing_usable_is_an_error_and_makes_no_project(lab):
    with pytest.raises(UserError, match=r"nothing could be imported.*gone\.png"):
        lab.load(lab.text("t.csv", "image\ngone.png"))
    assert not lab.project.exists()


def test_real_masks_come_back_pixel_for_pixel(lab, data):
    source = data / "cbis-ddsm"
    lines = (source / "manifest.csv").read_text().splitlines()[::150]
    for line in lines[1:]:
        for name in line.split(",")[:2]:
            shutil.copyfile(source / name, lab.path(name))
    lab.load(lab.text("manifest.csv", "\n".join(lines)))
    readings = lab.readings()
    assert len(readings) == 9
    for name, reading in readings.items():
        truth = cv2.imread(str(source / "masks" / name.replace(".jpg", ".png")), 0) > 0
        assert np.array_equal(reading.findings[0].outline.mask(truth.shape), truth)
