"""The extra files, the split accents and the letter case of a Mac's disks."""

import shutil
import unicodedata
from pathlib import Path

import pytest

from mammoviewer.errors import UserError
from mammoviewer.exchange.outgoing.exporting import check_key_place
from mammoviewer.exchange.pseudonyms import scrubbed
from mammoviewer.output import OutputFolder, Replacing
from mammoviewer.project.store import Project

APPLE_DOUBLE = b"\0\5\x16\7\0\2\0\0Mac OS X        \0\2" + b"\xff\xfe\x81" * 1000
PROJECT = ("--project", "p.mvproj")


def as_on_a_memory_stick(folder):
    for path in [Path(folder), *Path(folder).rglob("*")]:
        path.with_name(f"._{path.name}").write_bytes(APPLE_DOUBLE)
        if path.is_dir():
            (path / ".DS_Store").write_bytes(APPLE_DOUBLE)


def imported(run, source, project):
    said = run("import", source, "--project", project)
    with Project(Path(project)) as opened:
        findings = {
            (image.name, image.split): [
                finding.outline.bounds
                for reading in opened.readings.of_image(image.id)
                for finding in reading.findings
            ]
            for image in opened.images.all()
        }
    assert len(findings) == 2 and all(findings.values())
    return said, findings


def assert_extras_change_nothing(run, source, folder):
    clean = imported(run, source, "clean.mvproj")
    as_on_a_memory_stick(folder)
    assert imported(run, source, "stick.mvproj") == clean


@pytest.mark.parametrize("format_", ["csv", "coco", "yolo", "labelme", "masks", "label-maps"])
def test_extra_files_change_no_import(run, format_):
    run("export", *PROJECT, "--images", "--identify", "--format", format_, "-o", "out")
    assert_extras_change_nothing(run, "out", "out")


def test_extra_files_beside_a_darknet_sets_lists(run):
    Path("scans/obj.names").write_text("mass\n")
    Path("scans/train.txt").write_text("adams.png\nbaker.png\n")
    for name in ("adams", "baker"):
        Path(f"scans/{name}.txt").write_text("0 0.2 0.5 0.2 0.2\n")
    assert_extras_change_nothing(run, "scans", "scans")


def test_extra_files_beside_a_yolo_data_file(run):
    shutil.copytree("scans", "set/images")
    Path("set/labels").mkdir()
    Path("set/data.yaml").write_text("nc: 1\nnames: [mass]\n")
    for name in ("adams", "baker"):
        Path(f"set/labels/{name}.txt").write_text("0 0.2 0.5 0.2 0.2\n")
    assert_extras_change_nothing(run, "set/data.yaml", "set")


def test_extra_files_beside_a_mask_for_each_case(run):
    run("export", *PROJECT, "--identify", "--format", "masks", "-o", "out")
    for name in ("adams", "baker"):
        Path("cases", name).mkdir(parents=True)
        shutil.copy(f"scans/{name}.png", f"cases/{name}")
        shutil.copy(next(Path("out").rglob(f"{name}*.png")), f"cases/{name}/mask.png")
    assert_extras_change_nothing(run, "cases", "cases")


def test_extra_files_stop_neither_a_purge_nor_a_pack(run):
    run("backup", *PROJECT)
    Path("pack").mkdir()
    for folder in ("p.mvproj.backups", "pack"):
        as_on_a_memory_stick(folder)
    run("pack", *PROJECT, "--reader", "Ann", "-o", "pack")
    assert "Purged 1 image" in run("purge", *PROJECT, "--patient", "adams", "--yes")


def test_extra_files_are_no_part_of_an_output(tmp_path):
    output = OutputFolder(tmp_path / "out", Replacing())
    with output.staged() as scratch:
        (scratch / "a.csv").write_text("1")
        as_on_a_memory_stick(scratch)
        assert output.files() == [Path("a.csv")]


def test_an_outdated_name_of_a_file_that_is_written_again_does_not_remove_it(tmp_path):
    (tmp_path / "train").mkdir()
    (tmp_path / "train" / "a.txt").write_text("same")
    if not (tmp_path / "Train").exists():
        (tmp_path / "Train").symlink_to("train")  # What a disk that ignores letter case does.
    output = OutputFolder(tmp_path, Replacing(overwrite=True))
    with output.staged() as scratch:
        (scratch / "Train").mkdir()
        (scratch / "Train" / "a.txt").write_text("same")
        output.move_in(Path("Train/a.txt"), [Path("train/a.txt")])
    assert (tmp_path / "Train" / "a.txt").read_text() == "same"


def test_the_key_stays_out_of_the_export_in_any_letter_case(tmp_path):
    with pytest.raises(UserError, match="keep it outside"):
        check_key_place(tmp_path / "Out" / "key.csv", tmp_path / "out")


def test_a_name_with_a_split_accent_is_found_and_scrubbed(run):
    split = Path(unicodedata.normalize("NFD", "Müller.png"))
    Path("scans/adams.png").rename(split)
    run("import", split, "--project", "new.mvproj")
    with Project(Path("new.mvproj")) as project:
        (record,) = project.images.named("Müller.png")
    assert scrubbed("as in Müller", record) == "as in [removed]"
