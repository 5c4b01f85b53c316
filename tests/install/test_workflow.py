"""The workflow and the recipes of the bundles, which run only on other people's machines."""

import plistlib
import re
import subprocess

import pytest
import systems
import yaml
from environment import ROOT

import mammoviewer
from mammoviewer.project.schema import PROJECT_SUFFIX
from tests.archive import tool
from tests.needs import lacking

WORKFLOW = ROOT / ".github/workflows/test.yml"


def test_actionlint_accepts_the_workflow():
    run = subprocess.run([tool("actionlint"), WORKFLOW], capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr


def test_the_workflow_runs_scripts_that_exist_on_pythons_that_fit():
    text = WORKFLOW.read_text("utf-8")
    scripts = re.findall(r"(?:packaging|\.ci)[/\\]\S+", text)
    assert scripts and all((ROOT / name.replace("\\", "/")).exists() for name in scripts)
    runs = yaml.safe_load(text)["jobs"]["test"]["strategy"]["matrix"]["include"]
    assert {run["system"].split("-")[0] for run in runs} == {"ubuntu", "windows", "macos"}
    assert {run["python"] for run in runs} <= set(systems.PYTHONS)


def test_ci_skips_only_for_what_it_admits_to_lack(monkeypatch):
    monkeypatch.setenv("CI", "true")
    monkeypatch.setenv("MAMMOVIEWER_CI_WITHOUT", "data")
    outcomes = (pytest.skip.Exception, pytest.fail.Exception)
    for kind, expected in zip(("data", "tools"), outcomes, strict=True):
        with pytest.raises(outcomes) as raised:
            lacking(kind, "absent")
        assert raised.type is expected


def test_the_mac_application_takes_projects_images_and_folders():
    facts = plistlib.loads((ROOT / "packaging/macos/Info.plist").read_bytes())
    taken = {name for kind in facts["CFBundleDocumentTypes"] for name in kind["LSItemContentTypes"]}
    (project,) = facts["UTExportedTypeDeclarations"]
    assert project["UTTypeTagSpecification"]["public.filename-extension"] == [PROJECT_SUFFIX[1:]]
    assert {project["UTTypeIdentifier"], "org.nema.dicom", "public.folder", "public.data"} <= taken


def test_the_windows_installer_has_the_programs_version():
    script = (ROOT / "packaging/windows/mammoviewer.iss").read_text("utf-8")
    assert f'#define Version "{mammoviewer.__version__}"' in script
