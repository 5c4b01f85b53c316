"""The label scheme in the store, in its file, in the command and in scripts."""

import json
from dataclasses import replace

import pytest

import mammoviewer as mv
from mammoviewer.cli.run import run_command
from mammoviewer.curation.settling import accept_all, propose_all
from mammoviewer.domain.consensus import Rule
from mammoviewer.domain.finding import Kind, Pathology
from mammoviewer.domain.reading import Edit, Status
from mammoviewer.domain.scheme import LabelClass, LabelScheme
from mammoviewer.errors import Cancelled, UserError
from mammoviewer.exchange.formats.tables import DESCRIPTOR_PREFIX
from mammoviewer.exchange.incoming.classes import with_classes_of
from mammoviewer.exchange.scheme_file import read_scheme, write_scheme
from mammoviewer.exchange.terms import from_label
from mammoviewer.project.store import Project
from mammoviewer.project.worklist import Listing, Query, Show
from mammoviewer.reporting.decisions import OpenDraft
from mammoviewer.reporting.facts import drawn_facts
from mammoviewer.reporting.impressions import default_templates
from mammoviewer.reporting.lesions import is_as_signed
from mammoviewer.reporting.signing import sign
from tests.project.own_labels import SCHEME, own, rename
from tests.project.samples import ANN, BOB, TRUTH, add_record, box, read
from tests.reporting.test_report import Case


@pytest.fixture
def project(tmp_path):
    with Project(tmp_path / "p.mvproj", create=True) as project:
        project.labels.put(SCHEME)
        for name in "ab":
            add_record(project, name, patient_id=name)
        yield project


def labels(project, *options):
    return run_command("labels", ["--project", str(project.path), *map(str, options)])


def with_findings(project):
    return Listing(project, Query(show=Show.FINDINGS)).ids.tolist()


def test_renaming_rewrites_no_reading_and_unsettles_no_consensus(project):
    read(project, 1, ANN, own("cyst", 100), box(400))
    read(project, 1, BOB, own("cyst", 102), box(400))
    accept_all(project, propose_all(project, Rule.MAJORITY), "Cem")
    stored = project.database.run("SELECT * FROM revisions")
    assert labels(project, "--rename", "cyst", "oil cyst", "--anatomy", "oil cyst") == 0
    truth = project.readings.truth(1).reading
    assert [(f.class_name, f.is_lesion) for f in truth.findings] == [
        ("oil cyst", False),
        ("mass", True),
    ]
    assert project.database.run("SELECT * FROM revisions") == stored
    assert project.history.of(project.readings.get(1, ANN))[0].state.label == "oil cyst"


def test_the_worklist_follows_a_class_that_becomes_anatomy_and_back(project):
    read(project, 1, ANN, own("cyst", 100))
    labels(project, "--anatomy", "cyst")
    assert with_findings(project) == []
    assert project.readings.in_brief([1])[1][0].status is Status.UNREAD
    labels(project, "--lesion", "cyst")
    assert with_findings(project) == [1]
    assert project.readings.in_brief([1])[1][0].status is Status.FINDINGS


def test_a_class_in_use_is_merged_and_never_removed(project, capsys):
    read(project, 1, ANN, own("cyst", 100))
    assert labels(project, "--remove", "cyst") != 0
    assert '"cyst" is the class of 1 finding' in capsys.readouterr().err
    assert labels(project, "--merge", "cyst", "mass", "--remove", "scar") == 0
    assert [(f.kind, f.label) for f in project.readings.get(1, ANN).findings] == [(Kind.MASS, "")]
    assert not project.labels.scheme().named("scar")


def test_a_restored_finding_brings_its_class_back(project):
    read(project, 1, ANN, nipple := own("nipple", 100))
    project.readings.apply(project.readings.get(1, ANN), Edit("Delete", remove=(nipple.id,)))
    labels(project, "--remove", "nipple")
    reading = project.readings.get(1, ANN)
    project.readings.apply(reading, project.history.of(reading)[0].edit("Restore"))
    assert project.labels.scheme().named("nipple").kind is Kind.ANATOMY


def test_an_earlier_releases_words_become_classes_only_when_adopted(tmp_path):
    def imported(x, word, kind=Kind.OTHER):
        return box(x, kind=kind, descriptors={"given_type": word})

    with Project(tmp_path / "old.mvproj", create=True) as project:
        add_record(project, "a")
        retyped = imported(400, "Nipple", Kind.MASS)
        read(project, 1, TRUTH, imported(0, "Nipple"), imported(200, "scar"), retyped)
        assert len(project.readings.get(1, TRUTH).lesions) == 3
        labels(project, "--adopt")
        found = project.readings.get(1, TRUTH).findings
    assert [(f.class_name, f.is_lesion) for f in found] == [
        ("Nipple", False),
        ("scar", True),
        ("mass", True),
    ]


def test_a_cancelled_long_write_takes_its_classes_back(project, monkeypatch):
    monkeypatch.setattr("mammoviewer.project.long_write.STEP_SECONDS", 0)

    def write():
        with project.long_write.steps() as checkpoint:
            project.labels.put(SCHEME.joined(LabelClass("clip")))
            read(project, 1, TRUTH, box(0, kind=Kind.OTHER, label="clip"))
            checkpoint()
            raise Cancelled

    with pytest.raises(Cancelled):
        write()
    assert project.labels.scheme() == SCHEME


def test_another_class_drops_only_what_no_longer_fits():
    said = {"grade": "low", "assessment": "3", "subtlety": "2", "given_type": "Cyst"}
    cyst = own("cyst", 0, pathology=Pathology.BENIGN, descriptors=said)
    mass = SCHEME.with_class(cyst, SCHEME.named("mass"))
    assert (mass.kind, mass.label, mass.pathology) == (Kind.MASS, "", Pathology.BENIGN)
    assert mass.descriptors == {"assessment": "3", "subtlety": "2"}
    nipple = SCHEME.with_class(cyst, SCHEME.named("nipple"))
    assert (nipple.pathology, nipple.descriptors) == (Pathology.UNKNOWN, {"subtlety": "2"})


@pytest.mark.parametrize(
    ("word", "is_lesion"),
    [
        *((word, False) for word in ("Pectoral Muscle", "pectoralis_major", "PEC", "nipple")),
        *((word, False) for word in ("lymph-node", "Lymph nodes", "node", "skin", "breast")),
        *((word, True) for word in ("Suspicious Lymph Node", "nipple retraction", "scar")),
        *((word, True) for word in ("Skin Thickening", "skin lesion", "breast cancer")),
    ],
)
def test_only_plain_words_for_anatomy_are_anatomy(word, is_lesion):
    finding = from_label(word)
    assert with_classes_of(LabelScheme(), [finding]).applied(finding).is_lesion == is_lesion


def test_a_malignant_node_is_a_lesion():
    node = replace(from_label("lymph node"), pathology=Pathology.MALIGNANT)
    assert with_classes_of(LabelScheme(), [node]).applied(node).is_lesion


def test_imported_classes_are_distinct_limited_and_named():
    notes, words = [], [from_label(f"thing {number}") for number in range(101)]
    scheme = with_classes_of(
        LabelScheme(), [*words[:99], from_label("id 1234567")], (), notes.append
    )
    assert len({each.colour for each in scheme.classes[5:]}) == len(scheme.classes[5:]) == 100
    assert '"thing 0"' in notes[0] and "87 more" in notes[0] and "id 1234567" in notes[1]
    assert with_classes_of(LabelScheme(), words) == LabelScheme()


def test_declared_words_of_birads_add_no_class():
    declared = [LabelClass(name) for name in ("Calcifications", "benign_mass", "normal", "clip")]
    assert [each.name for each in with_classes_of(LabelScheme(), [], declared).classes[6:]] == [
        "clip"
    ]


def test_the_file_holds_the_whole_scheme(tmp_path):
    scheme = SCHEME.changed(mass := SCHEME.named("mass"), replace(mass, key="", colour="#112233"))
    assert read_scheme(write_scheme(scheme, tmp_path)) == scheme


@pytest.mark.parametrize(
    ("classes", "cause"),
    [
        (["cyst", "Cyst"], 'two classes called "Cyst"'),
        ([{"name": "mass", "kind": "anatomy"}], 'two classes called "mass"'),
        ([{"name": "a", "color": "#112233"}], 'unknown field "color"'),
        ([{"name": "a", "colour": "red"}], "#rrggbb"),
        ([{"name": "a", "kind": "organ"}], "the kinds are"),
        ([{"name": "a", "key": "alt+1"}], "two classes have the key Alt\\+1"),
        ([{"name": "a", "key": "Space"}], "should be a letter"),
        ([{"name": "a", "attributes": [{"name": "Margin"}]}], "BI-RADS descriptor"),
        ([" "], "needs 1 to 60 characters"),
        ([5], "not sound"),
        ([f"class {number}" for number in range(300)], "at most 255"),
    ],
)
def test_a_bad_file_is_named_with_its_cause(tmp_path, classes, cause):
    (file := tmp_path / "mine.json").write_text(json.dumps({"classes": classes}))
    with pytest.raises(UserError, match=f"mine.json: .*{cause}"):
        read_scheme(file)


def test_a_script_sets_the_scheme_and_uses_it(project):
    with mv.open_project(project.path) as opened:
        opened.set_labels([*opened.labels(), {"name": "Clip", "kind": "anatomy"}])
        opened.mark_clear(1, reader="Ann")
        opened.add_finding(1, reader="Ann", box=(0, 0, 9, 9), kind="clip")
        assert opened.images()[0]["status"] == "clear" and not opened.mask(1).any()
        given = {"reader": "Ann", "box": (0, 0, 9, 9), "kind": "Cyst"}
        row = opened.add_finding(2, **given, descriptors={"grade": "HIGH"})
        assert (row["finding"], row[f"{DESCRIPTOR_PREFIX}grade"]) == ("cyst", "high")
        with pytest.raises(UserError, match="must be one of low, high"):
            opened.add_finding(2, **given, descriptors={"grade": "medium"})
        with pytest.raises(UserError, match=r"must be one of .*nipple, Clip"):
            opened.add_finding(2, **given | {"kind": "stent"})


@pytest.fixture
def case(tmp_path):
    case = Case(tmp_path)
    case.project.labels.put(SCHEME)
    yield case
    case.project.close()


def draw(case, finding):
    reading = case.study.readings[0]
    case.project.readings.apply(reading, reading.completed(Edit("Draw", (finding,))))


def signed(case, decide):
    draft = OpenDraft(case.study, case.reports.get(), {}, "", default_templates())
    return sign(case.project, decide(draft), drawn_facts(case.study, {}, {}), "Ann").report


def test_a_study_with_anatomy_alone_is_unread_and_is_signed_as_normal(case):
    draw(case, own("nipple", 10, 10, 20))
    assert case.study.status(case.reports.get()) == "unread"
    assert signed(case, OpenDraft.normal).facts.lesions == ()
    assert {reading.status for reading in case.study.readings} == {Status.CLEAR}


def test_a_signed_report_stands_through_a_rename_but_not_through_another_class(case):
    draw(case, cyst := own("cyst", 10, 10, 20))
    draw(case, box(40, 10, 20, Kind.OTHER, descriptors={"given_type": "clip"}))
    facts = signed(case, lambda draft: draft.recall(draft.suggested_sides())).facts
    assert facts.lesions[0].title == "Cyst"
    rename(case.project, "cyst", "oil cyst")
    case.project.labels.put(scheme := case.project.labels.scheme().joined(LabelClass("clip")))
    draw(case, own("nipple", 70, 10, 20))
    assert is_as_signed(case.study, facts, scheme)
    draw(case, replace(cyst, label="scar"))
    assert not is_as_signed(case.study, facts, scheme)
