"""`assess`, and `detect` and `predict` with models that compare views."""

# ruff: noqa: F811

import csv
import shutil
import tracemalloc
from dataclasses import replace

import pytest
from pydicom import dcmread, uid

import mammoviewer as mv
from mammoviewer.__main__ import main
from mammoviewer.domain.study_result import CALCIFICATIONS, DENSITY, MASSES
from mammoviewer.exchange.png import write_png
from mammoviewer.imaging.header import SpacingBasis
from mammoviewer.models import batch
from mammoviewer.project.store import Project
from tests.archive import write_study
from tests.stand_ins import stand_ins  # noqa: F401

pytestmark = pytest.mark.usefixtures("stand_ins")


@pytest.fixture(scope="module")
def picture(tmp_path_factory):
    folder = tmp_path_factory.mktemp("picture")
    values = mv.read_image(write_study(folder)[0]).values
    write_png(folder / "a.png", (values * 255).astype("uint8"))
    return folder / "a.png"


@pytest.fixture
def table(tmp_path, picture):
    """Writes a table. Each row's image is made, unless its name starts with `lost`."""

    def write(header, *rows):
        for name in {row.split(",")[0] for row in rows if not row.startswith("lost")}:
            shutil.copy(picture, tmp_path / name)
        (tmp_path / "in.csv").write_text("\n".join((header, *rows)))
        return tmp_path / "in.csv"

    return write


@pytest.fixture
def run(tmp_path):
    """Runs a command, and gives these columns of its table."""

    def run(command, source, columns, *options):
        assert main([command, str(source), "-o", str(tmp_path / "out.csv"), *options]) == 0
        with (tmp_path / "out.csv").open(newline="") as file:
            return [tuple(row[name] for name in columns.split()) for row in csv.DictReader(file)]

    return run


def test_a_row_for_each_breast_with_patient_and_study_as_given(table, run, tmp_path):
    source = table(
        "image,patient,study,side,view",
        "1.png,007,01,L,CC",
        "2.png,7,01,L,MLO",
        "3.png,007,01,right,CC",
        "4.png,007,1,L,MLO",
        "5.png,007,01,Left,mlo",
    )
    assert run("assess", source, "patient study side suspicion density reason images") == [
        ("007", "01", "R", "0.6", "b", "", "3.png"),
        ("007", "01", "L", "0.8", "c", "", "1.png; 5.png"),
        ("7", "01", "L", "0.4", "c", "", "2.png"),
        ("007", "1", "L", "0.4", "c", "", "4.png"),
    ]
    header = (tmp_path / "out.csv").read_text().splitlines()[0]
    assert header.startswith("patient,study,side,suspicion,density,reason,")


def test_without_a_study_a_patients_images_part_by_their_dates(table, run):
    rows = "1.png,A,200902,L,CC", "2.png,A,200902,L,MLO", "3.png,A,201001,L,CC", "4.png,B,,L,MLO"
    assert run(
        "assess", table("image,patient,date,side,view", *rows), "patient study suspicion"
    ) == [
        ("A", "200902", "0.8"),
        ("A", "201001", "0.4"),
        ("B", "", "0.4"),
    ]


def test_without_a_patient_only_file_names_join_images(table, run):
    source = table("image", "a_LCC.png", "b_LMLO.png", "a_LMLO.png", "x.png")
    rows = run("assess", source, "side suspicion images study reason")
    assert [row[:3] for row in rows] == [
        ("L", "0.8", "a_LCC.png; a_LMLO.png"),
        ("L", "0.4", "b_LMLO.png"),
        ("", "0.1", "x.png"),
    ]
    assert len({row[3] for row in rows}) == 3 and "which breast" in rows[2][4]


@pytest.mark.parametrize("patients", [("A", ""), ("unknown", "anon")])
def test_a_study_number_joins_nobody_to_another_patient(table, run, patients):
    rows = (f"{n}.png,{patients[n]},1,L,{view}" for n, view in enumerate(("CC", "MLO")))
    found = run("assess", table("image,patient,study,side,view", *rows), "patient suspicion")
    assert found == [(patient, "0.4") for patient in patients]


def test_what_cannot_be_used_has_a_reason_in_its_breasts_row(table, run, tmp_path):
    rows = "1.png,A,L,CC", "lost.png,A,L,MLO", "2.png,A,R,CC", "3.png,B,L,oblique-ish"
    source = table("image,patient,side,view", *rows)
    (tmp_path / "2.png").write_bytes(b"\x89PNG\r\n\x1a\n cut")
    right, left, other = run("assess", source, "side suspicion density reason")
    assert right[:3] == ("R", "", "") and "2.png: is damaged" in right[3]
    assert left[:3] == ("L", "0.4", "c") and "row 3" in left[3] and "lost.png" in left[3]
    assert other[:3] == ("L", "0.4", "c") and "oblique-ish" in other[3]


@pytest.mark.slow
def test_a_dicom_folder_has_pseudonyms_unless_asked(run, tmp_path):
    folder = tmp_path / "scans"
    paths = write_study(folder, "Garnet") + write_study(folder, "Garnet", "20240101")
    paths += write_study(folder, "Opal")
    for number, path in enumerate(paths):
        path.rename(folder / f"{number:02}.dcm")
    (folder / "11.dcm").write_bytes((folder / "11.dcm").read_bytes()[:-5000])
    rows = run("assess", folder, "patient study side suspicion reason")
    assert [row[3] for row in rows] == ["0.6", "0.8", "0.6", "0.8", "0.6", "0.4"]
    assert [len({row[n] for row in rows}) for n in (0, 1)] == [2, 3] and "11.dcm" in rows[5][4]
    study_uid = dcmread(folder / "00.dcm").StudyInstanceUID
    written = (tmp_path / "out.csv").read_text()
    assert not any(word in written for word in ("Garnet", "Opal", study_uid, "2026"))
    assert run("assess", folder, "patient study", "--identify")[0] == ("Garnet", study_uid)


@pytest.fixture
def project(tmp_path):
    with mv.open_project(tmp_path / "p.mvproj", create=True) as opened:
        opened.add_images(write_study(tmp_path / "scans", "Garnet"))
    return tmp_path / "p.mvproj"


@pytest.mark.slow
def test_a_project_keeps_the_result_for_assess_and_detect(project, run, stand_ins):
    seen = stand_ins[MASSES].learner.seen
    first = run("assess", project, "patient side suspicion")
    assert [row[1:] for row in first] == [("R", "0.6"), ("L", "0.8")] and len(seen) == 4
    assert run("assess", project, "patient side suspicion") == first
    marks = mv.load_model(MASSES).write_marks(project, project.with_name("m.csv"), min_score=0.5)
    assert [mark["score"] for mark in marks] == [0.8, 0.8] and len(seen) == 4
    mv.export_data(project, project.with_name("maps"), "dicom-maps", key=project.with_name("key"))
    assert first[0][0] in project.with_name("key").read_text()


@pytest.mark.parametrize("change", ["model", "header", "image"])
def test_a_stored_result_dies_with_what_it_was_about(project, stand_ins, change):
    mv.assess(project)
    with Project(project) as store:
        record = store.images.get(4)
        if change == "model":
            stand_ins[DENSITY] = replace(stand_ins[DENSITY], digest="another")
        elif change == "header":
            store.images.update(replace(record, header=replace(record.header, view="ML")))
        else:
            store.images.remove(record.id)
    assert mv.assess(project)[1]["suspicion"] == (0.8 if change == "model" else 0.4)
    assert len(stand_ins[MASSES].learner.seen) == (7 if change == "image" else 8)


def test_a_result_with_a_missing_view_is_made_again(project, stand_ins, tmp_path):
    path = next((tmp_path / "scans").glob("*LMLO*"))
    away = path.rename(tmp_path / "away")
    left = mv.assess(project)[1]
    assert left["suspicion"] == 0.4 and "could not be opened" in left["reason"]
    answers = list(mv.load_model(MASSES).predict_all(project))
    assert [answer.reason for answer in answers] == ["", "", "", "does not exist"]
    assert len(stand_ins[MASSES].learner.seen) == 6
    away.rename(path)
    assert mv.assess(project)[1]["suspicion"] == 0.8


def test_the_output_replaces_only_an_earlier_one(table, tmp_path, capsys):
    source, out = table("image", "a_LCC.png"), tmp_path / "out.csv"
    out.write_text("my notes")

    def status(target, *options):
        return main(["assess", str(source), "-o", str(target), *options])

    assert [status(out), status(out, "--overwrite"), status(out)] == [1, 0, 0]
    assert status(source, "--overwrite") == status(tmp_path / "a_LCC.png", "--overwrite") == 1
    said = capsys.readouterr()
    assert "1 of 1 breast assessed" in said.out and "It is the top mark." in said.err


def test_detect_compares_within_each_study_and_keeps_the_order(table, run, stand_ins):
    rows = "1.png,A,L,CC", "2.png,B,L,CC", "3.png,C,L,CC", "lost.png,C,L,MLO", "4.png,B,L,MLO"
    source = table("image,patient,side,view", *rows, "5.png,A,L,MLO")
    found = run("detect", source, "image score shown pair", "--model", MASSES, "--min-score", "0.2")
    assert found == [
        ("1.png", "0.8", "1", "1"),
        ("2.png", "0.8", "1", "2"),
        ("3.png", "0.4", "0", ""),
        ("lost.png", "", "", ""),
        ("4.png", "0.8", "1", "2"),
        ("5.png", "0.8", "1", "1"),
    ]
    assert len(stand_ins[MASSES].learner.seen) == 5


def test_clusters_have_the_same_columns_and_import(table, run, tmp_path):
    (tmp_path / "out.csv").write_text("image,x,y,score,radius,reason,image_key,source_path\n")
    source = table("image", "a_RCC.png", "a_LCC.png")
    found = run("detect", source, "image x y shown count extent_mm", "--model", CALCIFICATIONS)
    assert found == [("a_RCC.png", "105", "205", "1", "3", "4.2")]
    assert run("detect", source, "count", "--model", CALCIFICATIONS) == [("3",)]
    assert mv.import_data(tmp_path / "out.csv", tmp_path / "new.mvproj").findings == 1


@pytest.mark.parametrize("compares", [True, False])
def test_a_tables_side_view_and_spacing_reach_the_model(
    table,
    run,
    stand_ins,
    monkeypatch,
    compares,
):
    monkeypatch.setattr(type(stand_ins[DENSITY].card.recipe), "compares_views", compares)
    source = table("image,laterality,view,mm_per_px", "a_LCC.png,R,MLO,0.11", "b_LCC.png,,,")
    for _ in range(2):
        found = run("predict", source, "label dense_share", "--model", DENSITY)
    assert found == [("b", "0.25"), ("c", "0.25")]
    given, named = stand_ins[DENSITY].learner.seen[:2]
    assert (given.label, given.spacing.row, named.label, named.spacing) == (
        "RMLO",
        0.11,
        "LCC",
        None,
    )


def test_a_dicom_file_keeps_its_spacing_and_a_bad_cell_is_named(
    run,
    stand_ins,
    tmp_path,
    capsys,
):
    path = write_study(tmp_path)[0]
    (tmp_path / "in.csv").write_text(f"image,side,spacing_mm\n{path.name},both,0.9")
    assert run("predict", tmp_path / "in.csv", "label", "--model", DENSITY) == [("b",)]
    assert stand_ins[DENSITY].learner.seen[0].spacing.basis is not SpacingBasis.MANIFEST
    assert 'row 2: side is "both"' in capsys.readouterr().err


@pytest.mark.slow
def test_the_api_gives_a_studys_result_and_marks(project, tmp_path):
    paths, model = sorted((tmp_path / "scans").iterdir()), mv.load_model(MASSES)
    with mv.open_project(project) as opened:
        (study,) = opened.studies()
        assert model.predict(study.view("LCC"), project=opened).score == 0.8
    assert model.predict(study.view("LCC")).score == 0.4
    for given in (study, paths, [mv.read_image(path) for path in paths]):
        breasts = mv.assess_study(given).breasts
        assert [(b.side, b.suspicion, b.density) for b in breasts] == [
            ("R", 0.6, "b"),
            ("L", 0.8, "c"),
        ]
        scores = {names["view"]: found.score for names, found, _ in model.predict_views(given)}
        assert scores == {"RCC": 0.1, "RMLO": 0.1, "LCC": 0.8, "LMLO": 0.8}
    with pytest.raises(mv.UserError, match="a study is needed"):
        mv.assess_study(paths[0])
    assert mv.assess_study(paths).breast("left").density == "c"
    other = dcmread(paths[0])
    other.PatientID = "another"
    other.save_as(tmp_path / "other.dcm")
    with pytest.raises(mv.UserError, match="different patients"):
        mv.assess_study([tmp_path / "other.dcm", *paths[1:]])


def test_another_exam_gets_no_cad_report(tmp_path, capsys):
    dataset = dcmread(write_study(tmp_path)[0])
    dataset.Modality, dataset.SOPClassUID = "MR", uid.MRImageStorage
    dataset.save_as(tmp_path / "mr.dcm")
    options = ["-o", str(tmp_path / "out.csv"), "--sr", str(tmp_path / "sr")]
    assert main(["assess", str(tmp_path / "mr.dcm"), *options]) == 1
    assert "Studies with no CAD report: 1" in capsys.readouterr().err
    assert not list(tmp_path.glob("sr/*.dcm"))


def test_a_spacing_in_centimetres_is_named(table, tmp_path, capsys):
    source = table("image,side,view,spacing_mm", "a.png,L,CC,0.0114")
    main(["assess", str(source), "-o", str(tmp_path / "out.csv")])
    assert "0.0114 mm cannot be right" in "".join(capsys.readouterr())


@pytest.mark.slow
def test_memory_stays_level_when_views_lie_far_apart(table, monkeypatch):
    """Each stand-in result has a map of 240 kB, so 60 that were kept would take 14 MB."""
    monkeypatch.setattr(batch, "_MOST_WAITING_BYTES", 100_000)
    rows = (f"{n}{view}.png,P{n},L,{view}" for view in ("CC", "MLO") for n in range(60))
    held = []
    tracemalloc.start()
    try:
        for answer in mv.load_model(MASSES).predict_all(table("image,patient,side,view", *rows)):
            assert answer.reason == "" and answer.prediction.score == 0.8
            held.append(tracemalloc.get_traced_memory()[0])
    finally:
        tracemalloc.stop()
    assert len(held) == 120 and max(held) - held[5] < 3_000_000
