"""What a pack carries besides its images: the label scheme, instructions and rules."""

import pytest

import mammoviewer as mv
from mammoviewer.cli.run import run_command
from mammoviewer.curation.merging import merge
from mammoviewer.curation.packs import pack_reader
from mammoviewer.curation.repeating import start_rounds
from mammoviewer.domain.finding import Kind
from mammoviewer.domain.pack_rules import ModelUse, PackRules
from mammoviewer.domain.scheme import LabelClass
from mammoviewer.errors import UserError
from mammoviewer.project.pack_rules import require_models_allowed, rules_of
from mammoviewer.project.store import Project
from tests.project.own_labels import SCHEME, own, rename
from tests.project.samples import add_picture, box, breast, read
from tests.projects import opened


@pytest.fixture
def project(tmp_path):
    with Project(tmp_path / "p.mvproj", create=True) as project:
        project.labels.put(SCHEME)
        add_picture(project, tmp_path / "a.png", breast(0))
        yield project


def packed(project, **rules):
    return opened(mv.write_pack(project.path, project.path.parent / "ann", reader="Ann", **rules))


def test_the_scheme_travels_and_merges_back_through_a_rename(project):
    pack = packed(project)
    assert pack.labels.scheme() == SCHEME
    pack.labels.put(SCHEME.joined(LabelClass("clip", Kind.ANATOMY, "#123456")))
    read(
        pack, 1, ann := pack_reader(pack), own("cyst", 10), box(0, kind=Kind.ANATOMY, label="clip")
    )
    assert mv.merge_pack(project.path, pack.path) == "Readings: 1 added. New classes: clip."
    rename(project, "cyst", "oil cyst")
    read(pack, 1, ann, own("cyst", 120))
    assert merge(project, pack.path).continued == 1
    assert [f.label for f in project.readings.get(1, ann).findings] == [
        *("oil cyst", "clip", "oil cyst")
    ]
    assert project.labels.scheme().named("clip").colour == "#123456"


def test_a_pack_of_an_earlier_release_has_the_usual_rules_and_merges(project):
    pack = packed(project)
    pack.records.remove("pack", "rules")
    pack.records.remove("project", "labels")
    read(pack, 1, pack_reader(pack), box(10))
    assert rules_of(pack) == PackRules()
    assert merge(project, pack.path).added == 1 and project.labels.scheme() == SCHEME


def test_the_command_sets_instructions_and_rules(project, tmp_path):
    (told := tmp_path / "told.txt").write_text("Outline <every> cyst.\n", encoding="utf-8-sig")
    options = ["--instructions-file", told, "--models", "never", "--no-tools", "--no-rereading"]
    options += ["--project", project.path, "--reader", "Ann", "-o", tmp_path / "ann"]
    assert run_command("pack", list(map(str, options))) == 0
    rules = rules_of(opened(tmp_path / "ann" / "reading.mvproj"))
    assert rules == PackRules("Outline <every> cyst.", ModelUse.NEVER, False, False)
    assert "Outline <every> cyst." in (tmp_path / "ann" / "README.txt").read_text()


@pytest.mark.parametrize(
    ("models", "before", "after"),
    [("never", False, False), ("after", False, True), ("always", True, True)],
)
def test_models_run_over_a_pack_only_as_it_allows(project, models, before, after):
    def allowed():
        try:
            require_models_allowed(pack)
        except UserError:
            return False
        return True

    pack = packed(project, models=models)
    assert allowed() == before
    read(pack, 1, pack_reader(pack))
    assert allowed() == after


def test_with_no_rereading_a_finished_image_stays_as_it_is(project):
    pack = packed(project, rereading=False)
    read(pack, 1, ann := pack_reader(pack))
    with pytest.raises(UserError, match="allows no re-reading"):
        start_rounds(pack, [1], ann)
    with mv.open_project(pack.path) as script, pytest.raises(UserError, match="no re-reading"):
        script.add_finding(1, reader="Ann", box=(0, 0, 9, 9))
