"""Kills at random moments, against a run that is not killed. MAMMOVIEWER_KILLS=40 gives more."""

import lzma
import os
import random
import shutil
from pathlib import Path

import pytest

import mammoviewer as mv
from mammoviewer.models.model_file import read_model
from mammoviewer.project import backups
from mammoviewer.project.store import Project
from tests.models.labelled import make_project
from tests.project import kills
from tests.project.curated import make_curated, read_back
from tests.project.kills import Child

pytestmark = pytest.mark.slow

KILLS = int(os.environ.get("MAMMOVIEWER_KILLS", "2"))
SEED = os.environ.get("MAMMOVIEWER_SEED", "0")
STORED = Path(__file__).parent / "stored"


@pytest.fixture(scope="module")
def curated(tmp_path_factory):
    """Beside it lie two returned packs, and a table that adds to each image."""
    path = make_curated(tmp_path_factory.mktemp("curated"))
    for name in ("Cem", "Dee"):
        file = mv.write_pack(path, path.with_name(name), reader=name, images=range(1, 7))
        with mv.open_project(file) as pack:
            pack.set_labels([*pack.labels(), f"mark of {name}"])
            for image in pack.images():
                pack.add_finding(image, reader=name, box=(20, 30, 30, 40), kind=f"mark of {name}")
    rows = (f"images/{file.name},1,2,9,9,wire,Leeds" for file in path.parent.glob("images/*"))
    path.with_name("table.csv").write_text("\n".join(["image,x0,y0,x1,y1,type,site", *rows]))
    return path


@pytest.fixture
def fresh(tmp_path):
    """Copies a project with its folder."""

    def copy(source):
        shutil.rmtree(tmp_path / "work", ignore_errors=True)
        return shutil.copytree(source.parent, tmp_path / "work") / source.name

    return copy


def states_of(work, path, look):
    """What `look` sees before the work and after each step, and the work's length."""
    states, length = [look(path)], None
    with Child(work, path, in_step=True) as child:
        for length in child.steps():  # noqa: B007
            states.append(look(path))
            child.pipe.send(None)
        child.process.join()
    assert child.process.exitcode == 0 and states[-1] != states[0]
    return states, length


def killed_runs(work, length, new_copy):
    """Gives each killed run's project, and the number of steps that it acknowledged.

    Moving files is over too soon for the clock to meet it, so every second kill aims at that.
    """
    rng, (seconds, changes), stopped = random.Random(f"{SEED}/{work.__name__}"), length, 0
    for run in range(KILLS):
        last_change = rng.randint(1, changes) if changes and run % 2 else None
        with Child(work, path := new_copy(), last_change=last_change) as child:
            child.process.join(None if last_change else seconds * rng.random())
        assert child.process.exitcode != 1, "the work failed"
        stopped += child.process.exitcode != 0
        yield path, len(list(child.steps()))
    print(f"{work.__name__}: {KILLS} runs, {stopped} killed before their end")


def assert_sound(path):
    with Project(path) as project:
        assert project.database.value("PRAGMA integrity_check") == "ok"
        assert not project.database.run("PRAGMA foreign_key_check")
        assert not project.long_write.is_unfinished()
    for backup in backups.backups_of(path):
        with Project(backup.path) as project:
            project.database.check()
    for file in path.parent.rglob(".*"):
        os.utime(file, (0, 0))
    backups.back_up(path)
    assert not hidden_files(path), "a half copy stays for ever"


def hidden_files(path):
    return sorted(file.name for file in path.parent.rglob(".*"))


@pytest.mark.parametrize(
    "work",
    [
        kills.drawing,
        kills.signing,
        kills.reviewing,
        kills.labelling,
        kills.importing,
        kills.merging,
    ],
)
def test_a_kill_loses_no_acknowledged_step_and_leaves_no_half_one(work, curated, fresh):
    states, length = states_of(work, fresh(curated), read_back)
    for path, done in killed_runs(work, length, lambda: fresh(curated)):
        assert read_back(path) in states[done : done + 2]
        assert_sound(path)


@pytest.mark.parametrize(
    "name", ["1-reading-room", "2-reading-room", "3-worklist", "4-worklist"], ids=lambda n: n[0]
)
def test_a_kill_during_a_migration_loses_nothing(name, tmp_path, fresh):
    (source := tmp_path / "old" / "old.mvproj").parent.mkdir()
    source.write_bytes(lzma.decompress((STORED / f"format-{name}.sqlite.xz").read_bytes()))
    length = states_of(kills.opening, path := fresh(source), Path.read_bytes)[1]
    whole = read_back(path)
    for path, _ in killed_runs(kills.opening, length, lambda: fresh(source)):
        assert read_back(path) == whole
        assert_sound(path)
        assert read_back(backups.backups_of(path)[-1].path)["readings"] == whole["readings"]


def outputs(path):
    """The visible files of the folder `out`. Those that hold a time or a new id stand as True."""
    files = (file.relative_to(path.parent) for file in path.parent.glob("out/**/*"))
    return {
        file: file.suffix in (".md", ".mvproj", ".dcm") or content(path.parent / file)
        for file in files
        if (path.parent / file).is_file() and not any(part[0] == "." for part in file.parts)
    }


def content(file):
    return read_model(file)[0].data if file.suffix == ".mvmodel" else file.read_bytes()


def earlier_export(path):
    mv.export_data(path, path.with_name("out"), "masks", reader="Bob")
    (path.with_name("out") / "notes.txt").write_text("The user's own")


def earlier_model(path):
    list(kills.training(path, "old"))


@pytest.mark.parametrize(
    ("work", "prepare", "last"),
    [
        (kills.exporting, earlier_export, ".md"),
        (kills.packing, lambda path: None, ".mvproj"),
        (kills.training, earlier_model, None),
    ],
    ids=["export", "pack", "model"],
)
def test_a_kill_leaves_the_old_output_or_the_new(work, prepare, last, curated, tmp_path, fresh):
    """While a folder's files are moved in, the one that makes it an export or a pack is absent."""
    (folder := tmp_path / "start").mkdir()
    if work is kills.training:
        source = make_project(folder, heights=(200,))
    else:
        source = shutil.copytree(curated.parent, folder, dirs_exist_ok=True) / curated.name
    prepare(source)
    (old, new), length = states_of(work, fresh(source), outputs)
    project = read_back(source)
    for path, done in killed_runs(work, length, lambda: fresh(source)):
        found = outputs(path)
        if found not in (old, new)[done:]:
            assert last and not done and last not in {file.suffix for file in found}
            assert found.get(Path("out/notes.txt")) == old.get(Path("out/notes.txt"))
        if found != new:
            list(work(path))
            assert outputs(path) == new and not hidden_files(path)
        assert read_back(path) == project
