"""From two packs to a consensus, by the command line alone."""

import json
from dataclasses import replace

import pytest

from mammoviewer.cli.run import run_command
from mammoviewer.curation.packs import pack_reader
from mammoviewer.domain.finding import Pathology
from mammoviewer.imaging.phantom import Lesion, draw_phantom
from mammoviewer.project.store import Project
from mammoviewer.teaching import quiz
from mammoviewer.teaching.demo import true_findings
from tests.project.samples import TRUTH, add_picture, box, breast, read


@pytest.fixture
def path(tmp_path):
    with Project(tmp_path / "set" / "p.mvproj", create=True) as project:
        for seed in range(3):
            add_picture(
                project, tmp_path / "scans" / f"{seed}.png", breast(seed), patient_id=f"p{seed}"
            )
        read(project, 1, TRUTH, box(40, 140, 40, pathology=Pathology.MALIGNANT))
        read(project, 3, TRUTH, box(220, 150, 20))
    return project.path


@pytest.fixture
def run(path, capsys):
    def command(name, *arguments, status=0):
        code = run_command(name, [*map(str, arguments), "--project", str(path)])
        output = capsys.readouterr()
        assert code == status, output.err
        text = output.err if status else output.out
        return json.loads(text) if "--json" in arguments else text

    return command


def listed(run, *filters):
    return [row["image"] for row in run("worklist", *filters, "--json")["rows"]]


def test_packs_agreement_consensus_and_history(run, path, tmp_path):
    assert "no image has been read twice" in run("agreement", status=1)
    for name, x in (("Ann", 44), ("Bob", 48)):
        run("pack", "--reader", name, "-o", tmp_path / name, "--pathology", "Malignant")
        with Project(tmp_path / name / "reading.mvproj") as pack:
            read(pack, 1, pack_reader(pack), box(x, 140, 40))
    assert run("merge", tmp_path / "Ann", tmp_path / "Bob").count("1 added") == 2
    (pair,) = run("agreement", "--reader", "ann", "--reader", "bob", "--json")["pairs"]
    assert (pair["mean_dice"], pair["median_hd95_mm"]) == (pytest.approx(0.9), None)
    assert "Fleiss" in run("agreement")

    assert "Proposed 1 image" in run("consensus", "--rule", "STAPLE")
    assert "no reader Consensus" in run("worklist", "--by", "Consensus", status=1)
    run("consensus", "--accept", "Judge")
    assert listed(run, "--by", "Consensus", "--show", "done") == ["0.png"]
    assert "Judge" in run("history", "0.png")
    assert "Restored in the reading of Truth" in run("history", "1", "--restore", 1)
    assert "no revision 3" in run("history", "1", "--restore", 3, status=1)


def test_worklist_and_audit(run):
    assert listed(run, "--show", "unread") == ["1.png"]
    assert "needs a --model" in run("worklist", "--sort", "score", status=1)
    assert [(p["image"], p["rule"]) for p in run("audit", "--no-model", "--json")] == [
        ("2.png", "air")
    ]
    assert listed(run, "--sort", "audit") == ["2.png", "0.png", "1.png"]


@pytest.mark.slow
def test_the_audit_disputes_a_swapped_label(run, path, tmp_path):
    with Project(path) as project:
        project.images.remove(1)
        for seed in range(40):
            lesion = (
                Lesion("round", radius_mm=14) if seed % 2 else Lesion("spiculated", radius_mm=14)
            )
            phantom = draw_phantom(lesions=[lesion], shape=(400, 325), density=0.1, seed=seed + 9)
            file = tmp_path / f"mass{seed}.png"
            image = add_picture(project, file, phantom.image.pixels, patient_id=file.stem)
            (finding,) = true_findings(phantom, seed)
            swapped = replace(finding, pathology=Pathology.BENIGN)
            read(project, image.id, TRUTH, swapped if seed == 10 else finding)
    problems = run("audit", "--json")
    assert [p["image"] for p in problems if p["rule"] == "disputed"] == ["mass10.png"]


def test_backup_relink_and_purge(run, path, tmp_path):
    assert "has no backup" in run("backup", "--restore", "latest", status=1)
    run("backup")
    (tmp_path / "scans").rename(tmp_path / "moved")
    assert run("relink", tmp_path / "moved") == "Relinked 3 of 3 missing images.\n"
    assert "add --yes" in run("purge", "--patient", "p1", status=1)
    assert len(listed(run)) == 3
    run("purge", "--patient", "p1", "--yes")
    path.write_bytes(path.read_bytes()[:5000])
    assert "damaged" in run("worklist", status=1)
    run("backup", "--restore", "latest")
    assert listed(run) == ["0.png", "2.png"]


def test_attempts(run, path):
    with Project(path) as project:
        read(project, 1, quiz.start(project, "Lee", TRUTH, 2).learner, box(44, 140, 40))
    (attempt,) = run("attempts", "--json")
    assert (attempt["answered"], attempt["found"], attempt["dice"]) == (1, 1, pytest.approx(0.9))
    assert "100% (1 of 1" in run("attempts")
