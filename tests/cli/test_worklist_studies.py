"""`worklist --studies`, and the same facts in the Python API."""

import json

import pytest
from PySide6.QtCore import QSettings

import mammoviewer as mv
from mammoviewer import locations
from mammoviewer.cli.run import run_command
from mammoviewer.project.store import Project
from tests.project.samples import ANN, BOB, TRUTH, box, read
from tests.project.test_study_list import add_study, reports_on, sign


@pytest.fixture
def path(tmp_path):
    """Ann has recalled A and begun A's prior. Bob has signed B, and only the truth has C."""
    with Project(tmp_path / "p.mvproj", create=True) as project:
        for patient, year in (("A", 2008), ("A", 2024), ("B", 2023), ("C", 2022)):
            add_study(project, patient, year, f"Doe {patient}", age=year - 1970)
        for reader in (ANN, BOB):
            project.readers.add(reader)
        sign(project, 3, "4A")
        reports_on(project, 1).enter({"impression": "Begun"})
        sign(project, 5, "1", BOB)
        read(project, 7, TRUTH, box(10))
    return project.path


@pytest.fixture
def run(path, capsys):
    def worklist(*arguments):
        code = run_command("worklist", ["--project", str(path), *arguments])
        return code, *capsys.readouterr()

    return worklist


def listed(run, *arguments, key="status"):
    code, out, err = run("--studies", "--json", *arguments)
    assert code == 0, err
    return [row[key] for row in json.loads(out)]


def test_it_lists_each_patients_latest_study(run):
    _, out, err = run("--studies", "--json")
    keys = ("patient_id", "date", "priors", "status", "assessment", "recalled", "age")
    assert [tuple(row[key] for key in keys) for row in json.loads(out)] == [
        ("A", "2024-03-01", 1, "signed", "4A", True, 54),
        ("B", "2023-03-01", 0, "signed", "1", False, 53),
        ("C", "2022-03-01", 0, "unread", "", False, 52),
    ]
    assert "1 prior with a draft" in err
    assert listed(run, "--priors") == ["signed", "draft", "signed", "unread"]
    heading, first, *_ = run("--studies")[1].splitlines()
    assert first[heading.index("status") :].split() == ["signed", "4A", "yes"]


def test_the_status_is_the_windows_readers_if_they_have_worked_here(run):
    def be(reader_id):
        settings = QSettings(str(locations.window_settings()), QSettings.Format.IniFormat)
        settings.setValue("reader/id", reader_id)
        settings.setValue("reader/name", "100% Zoë")
        settings.sync()

    be("stranger")
    assert listed(run) == ["signed", "signed", "unread"]
    be(BOB.id)
    assert listed(run) == ["unread", "signed", "unread"]
    assert listed(run, "--reader", "ann") == ["signed", "unread", "unread"]


@pytest.mark.parametrize(
    ("arguments", "patients"),
    [
        ("--status recalled", "A"),
        ("--show unread", "C"),
        ("--since 2023-01-01 --until 2023-12-31", "B"),
        ("--sort date", "CBA"),
        ("--sort age --reverse --limit 2", "AB"),
        ("--kind mass", "C"),
    ],
)
def test_filters_and_orders(run, arguments, patients):
    assert listed(run, *arguments.split(), key="patient_id") == list(patients)


def test_no_study_is_cut_off_by_the_limit_for_images(run, path):
    with Project(path) as project, project.transaction():
        for number in range(50):
            add_study(project, f"N{number}", 2020, views=1)
    assert len(listed(run)) == 53


@pytest.mark.parametrize("arguments", ["--sort age", "--status signed"])
def test_an_option_for_studies_is_not_ignored_in_a_list_of_images(run, arguments):
    code, out, err = run(*arguments.split())
    assert (code, out) == (1, "") and "add --studies" in err


def test_a_script_gets_status_and_assessment(path):
    with mv.open_project(path) as project:
        studies = project.studies()
        assert [(study.status, study.assessment) for study in studies] == [
            *(("draft", ""), ("signed", "4A"), ("signed", "1"), ("unread", ""))
        ]
        assert project.priors(studies[1]) == studies[:1]
        assert [study.status for study in project.studies(reader="Bob")][1:3] == [
            "unread",
            "signed",
        ]
