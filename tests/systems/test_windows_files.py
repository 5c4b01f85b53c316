"""Open files, inherited rights, reserved names and long paths, by Windows' rules."""

import errno
import mmap
import ntpath
import os
import shutil
import sqlite3
import sys
import tempfile
from contextlib import closing
from pathlib import Path, PureWindowsPath

import pytest

from mammoviewer import files, locations
from mammoviewer.errors import UserError
from mammoviewer.exchange.pacs import client, transfer
from mammoviewer.exchange.pacs.servers import Server
from mammoviewer.exchange.pacs.studies import RemoteStudy
from mammoviewer.models import seen
from mammoviewer.models.library import user_path
from mammoviewer.output import OutputFile, OutputFolder, Replacing
from mammoviewer.project.store import Project
from mammoviewer.reading.opened_files import common_source
from mammoviewer.windows_names import extended_spelling, portable
from tests.archive import write_study

PROJECT = ("--project", "p.mvproj")
OUTLINE = ("outline", "t.csv", "--prompt", "box", "--method", "ellipse", "-o", "masks")
RENDER = ("render", "scans/adams.png", "-o", "a.png", "--overwrite")
EXPORT = ("export", *PROJECT, "--images", "-o", "out", "--overwrite", "--format")
HELD = "another program has it open"


def contents(folder="."):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def test_the_imitation_refuses_what_windows_refuses(windows, tmp_path):
    (file := tmp_path / "inner" / "a").parent.mkdir()
    file.write_bytes(b"1")
    with file.open("r+b") as opened:
        mapped = mmap.mmap(opened.fileno(), 0)
    for action in (file.unlink, lambda: shutil.rmtree(file.parent)):
        with pytest.raises(PermissionError):
            action()
    mapped.close()
    with closing(sqlite3.connect(file)), pytest.raises(PermissionError):
        file.parent.rename(tmp_path / "other")
    with tempfile.TemporaryDirectory(dir=tmp_path) as folder:
        file.replace(f"{folder}/a").replace(file)
    assert windows.is_private(file)


@pytest.mark.slow
def test_no_command_moves_a_file_that_it_holds_or_writes_a_private_one(run, windows):
    for _ in range(2):
        run(*OUTLINE)
        run(*RENDER)
        for format_ in ("csv", "coco", "yolo", "masks"):
            run(*EXPORT, format_)
    run("pack", *PROJECT, "--reader", "Ann", "-o", "pack")
    run("merge", "pack", *PROJECT)
    run("backup", *PROJECT)
    run("backup", *PROJECT, "--restore", "latest")
    Path("p.mvproj").write_bytes(b"damaged" * 1000)
    run("backup", *PROJECT, "--restore", "latest")
    for damaged in Path().rglob("*-damaged"):
        damaged.unlink()
    run("purge", *PROJECT, "--patient", "adams", "--yes")
    run("import", "masks", "--project", "new.mvproj")
    assert windows.refused == []
    assert len(contents()) > 20 and list(filter(windows.is_private, contents())) == []
    assert list(Path().rglob(".*")) == []


def test_retrieved_studies_have_their_folders_rights(windows, tmp_path, monkeypatch):
    sources = write_study(tmp_path / "archive")[:1]

    def arrive(server, study, folder, progress):
        return {path.name: Path(shutil.copy(path, folder)) for path in sources}

    monkeypatch.setattr(client, "retrieve", arrive)
    study = RemoteStudy(**dict.fromkeys(RemoteStudy.__annotations__, "") | {"uid": "1.2"})
    transfer.retrieve(Server("a", "http://localhost:1"), study, tmp_path / "p.mvproj")
    (file,) = contents(tmp_path / "p-pacs")
    assert not windows.is_private(file) and windows.refused == []


def test_the_key_of_models_patient_lists_is_private(windows):
    assert seen._own_key() == seen._own_key()
    assert windows.is_private(locations.data_folder() / "model-key")


def test_a_file_that_is_open_elsewhere_is_named_before_the_work_and_kept(run, open_files_stay):
    run(*RENDER)
    before = contents()
    with Path("a.png").open("rb"):
        with pytest.raises(UserError, match=HELD):
            OutputFile(Path("a.png"), Replacing(overwrite=True))
        (line,) = run(*RENDER, status=1).splitlines()
    assert "a.png" in line and HELD in line and contents() == before


def test_an_export_over_an_open_table_changes_nothing(run, open_files_stay):
    run(*EXPORT, "csv")
    before = contents("out")
    with Path("out/images.csv").open("rb"):
        (line,) = run(*EXPORT, "csv", "--identify", status=1).splitlines()
    assert "images.csv" in line and HELD in line and contents("out") == before


def test_a_file_opened_during_the_work_is_kept_and_a_scanner_is_waited_for(
    open_files_stay, tmp_path, monkeypatch
):
    (target := tmp_path / "a.pdf").write_bytes(b"old")
    with target.open("rb") as reader:
        with pytest.raises(UserError, match=HELD), files.writing(target) as scratch:
            scratch.write_bytes(b"new")
        assert contents(tmp_path) == {target: b"old"}
        monkeypatch.setattr(files.time, "sleep", lambda seconds: reader.close())
        with files.writing(target) as scratch:
            scratch.write_bytes(b"new")
    assert contents(tmp_path) == {target: b"new"}


def test_a_damaged_project_that_another_window_holds_stays_as_it_is(run, open_files_stay):
    run("backup", *PROJECT)
    Path("p.mvproj").write_bytes(b"damaged" * 1000)
    before = contents()
    with Path("p.mvproj").open("rb"):
        assert HELD in run("backup", *PROJECT, "--restore", "latest", status=1)
    assert contents() == before


NAMES = {
    "aux": "aux_",
    "NUL.tar.gz": "NUL_.tar.gz",
    "com1 .png": "com1_ .png",
    "LPT²": "LPT²_",
    'a<b>:"c"|d?*\t': "a_b___c__d___",
    "ends.": "ends_",
    "ends ": "ends_",
} | {name: name for name in ("auxiliary", "com10", "my.con", ".hidden", "1.2.840", "Müller")}


@pytest.mark.parametrize(("name", "wanted"), NAMES.items())
def test_portable_names(name, wanted):
    assert portable(name) == wanted and portable(wanted) == wanted


@pytest.mark.parametrize("name", ["nul.csv", "10:30.csv", "aux/a.csv", "a.csv."])
def test_an_output_that_windows_would_send_elsewhere_is_refused(name, tmp_path, monkeypatch):
    path = tmp_path / "x" / name
    monkeypatch.setattr(sys, "platform", "win32")
    with pytest.raises(UserError, match="Windows does not allow the name"):
        OutputFile(path, Replacing())
    OutputFile(tmp_path / ".." / "fine.csv", Replacing())


@pytest.mark.skipif(sys.platform == "win32", reason="it cannot make the files")
def test_an_export_has_only_names_that_windows_takes(run):
    Path("scans/adams.png").rename("scans/aux.png")
    Path("scans/baker.png").rename("scans/10:30 left?.png")
    rows = "scans/aux.png,nul,20,140,70,190\nscans/10:30 left?.png,nul,20,140,70,190"
    Path("t.csv").write_text(f"image,split,x0,y0,x1,y1\n{rows}")
    run("import", "t.csv", "--project", "q.mvproj")
    run("export", "--project", "q.mvproj", "--identify", "--format", "crops", "-o", "out")
    crops = sorted(Path("out/crops").rglob("*.png"))
    assert [(crop.parts[2], crop.name) for crop in crops] == [
        ("nul_", "10_30 left_-1.png"),
        ("nul_", "aux_-1.png"),
    ]


def test_a_model_is_not_named_as_a_device(tmp_path):
    with pytest.raises(UserError, match="keeps for a device"):
        user_path(tmp_path, "Aux", ".mvmodel")


def test_a_path_that_is_too_long_is_called_so(tmp_path, monkeypatch):
    """Windows answers such a path with "The system cannot find the path specified"."""
    target = tmp_path / ("d" * 200) / ("n" * 60 + ".csv")

    def replace(source, to, real=os.replace):
        if to != target:
            return real(source, to)
        raise FileNotFoundError(errno.ENOENT, "not found", str(source), None, str(to))

    output = OutputFolder(target.parent, Replacing())
    with pytest.raises(UserError) as failure, output.staged() as scratch:
        (scratch / target.name).write_bytes(b"1")
        with monkeypatch.context() as patch:
            patch.setattr(sys, "platform", "win32")
            patch.setattr(os, "replace", replace)
            output.move_in(Path(target.name))
    assert str(failure.value).startswith(f"{target}: ")
    assert "characters, and Windows takes 259" in str(failure.value)
    assert contents(tmp_path) == {}


@pytest.mark.parametrize(
    ("path", "wanted"),
    [
        ("C:/scans/../out", r"\\?\C:\out"),
        (r"\\server\share\out", r"\\?\UNC\server\share\out"),
        (r"\\?\C:\out", r"\\?\C:\out"),
    ],
)
def test_scratch_paths_have_the_spelling_without_a_limit(path, wanted):
    assert extended_spelling(path) == wanted


def test_files_on_different_drives(monkeypatch):
    slice_, home = PureWindowsPath("D:/scans/2.dcm"), PureWindowsPath("C:/scans")
    with pytest.raises(UserError, match="several drives"):
        common_source([slice_, home / "1.dcm"])
    with monkeypatch.context() as patch:
        patch.setattr(os.path, "relpath", ntpath.relpath)
        way = files.way_to(slice_, home)
    assert home / way == slice_


def test_a_folder_that_cannot_be_listed_is_named(run, monkeypatch):
    locked = Path("scans/locked").absolute()
    locked.mkdir()

    def scandir(path=".", real=os.scandir):
        if not isinstance(path, int) and Path(path).absolute() == locked:
            raise PermissionError(errno.EACCES, "Access is denied", os.fspath(path))
        return real(path)

    monkeypatch.setattr(os, "scandir", scandir)
    said = run("import", "scans", "--project", "new.mvproj")
    assert "locked" in said and "Access is denied" in said
    with Project(Path("new.mvproj")) as project:
        assert project.images.count() == 2
