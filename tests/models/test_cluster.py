import csv
import os
import socket

import psutil
import pytest

import mammoviewer as mv
from mammoviewer.errors import Cancelled, Refusal, UserError
from mammoviewer.jobs import cluster
from mammoviewer.jobs.workers import with_workers
from mammoviewer.models import listed_rows, predict
from mammoviewer.models.library import find_model
from mammoviewer.models.run import Run
from mammoviewer.project.predictions import predictions_of
from tests.projects import opened

distributed = pytest.importorskip("distributed")
VIEWS = [(p, side, view) for p in "ab" for side in "LR" for view in ("CC", "MLO")]


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    """Two studies whose rows alternate, a file that is missing and one that is damaged."""
    folder = tmp_path_factory.mktemp("cases")
    lines = []
    for seed, (patient, side, view) in enumerate(sorted(VIEWS, key=lambda each: each[1:])):
        name = f"{patient}{seed}.dcm"
        shape = {"patient": patient, "side": side, "view": view, "seed": seed}
        ring = mv.write_phantom(folder / name, lesion="spiculated", **shape)
        lines.append([name, patient, 1, *ring.min(0) - 4, *ring.max(0) + 4])
    (folder / "cut.dcm").write_bytes((folder / name).read_bytes()[:300])
    lines[3:3] = [[name, "c", 1, 1, 1, 9, 9] for name in ("cut.dcm", "gone.dcm")]
    with (folder / "cases.csv").open("w", newline="") as file:
        csv.writer(file).writerows([["image", "patient", "study", "x0", "y0", "x1", "y1"], *lines])
    return folder / "cases.csv"


@pytest.fixture(scope="module")
def client(session_home):
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "memory_limit": 0}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **options) as local,
        distributed.Client(local, set_as_default=False) as client,
    ):
        yield client


def cells(path):
    """With numbers to be compared approximately: the number of threads can move a last digit."""

    def cell(text):
        try:
            return float(text)
        except ValueError:
            return text

    with path.open(encoding="utf-8-sig", newline="") as file:
        return [cell(text) for row in csv.reader(file) for text in row]


@pytest.mark.slow
@pytest.mark.parametrize(
    "arguments", [["detect"], ["predict", "--model", "fourier-svm"], ["assess"]], ids=lambda a: a[0]
)
def test_a_cluster_writes_the_plain_runs_table(
    arguments, table, client, command, monkeypatch, tmp_path
):
    monkeypatch.chdir(table.parent)  # The workers are elsewhere, and the table's name is relative.
    plain, spread = tmp_path / "plain.csv", tmp_path / "spread.csv"
    assert command(*arguments, table.name, "-o", plain)[0] == 0
    address = client.scheduler.address
    assert command(*arguments, table.name, "-o", spread, "--scheduler", address)[0] == 0
    assert cells(spread) == pytest.approx(cells(plain), abs=2e-5)
    assert "gone.dcm" in plain.read_text() and "a0.dcm" in plain.read_text()


@pytest.mark.slow
def test_a_cluster_writes_the_plain_runs_masks(table, client, command, tmp_path):
    for name, more in (("plain", []), ("spread", ["--scheduler", client.scheduler.address])):
        assert command("outline", table, "--prompt", "box", "-o", tmp_path / name, *more)[0] == 0
    plain, spread = (
        {file.name: file.read_bytes() for file in (tmp_path / name).iterdir()}
        for name in ("plain", "spread")
    )
    assert plain == spread and len(plain) == len(VIEWS) + 1


@pytest.mark.slow
def test_a_cluster_computes_an_evaluations_features(labelled, client, monkeypatch, tmp_path):
    plain = mv.evaluate(labelled, "fourier-lda", "malignancy").figures
    monkeypatch.setenv("MAMMOVIEWER_HOME", str(tmp_path))
    monkeypatch.setattr("mammoviewer.models.pipeline.learner.input_crop", None)
    spread = mv.evaluate(labelled, "fourier-lda", "malignancy", scheduler=client.scheduler.address)
    assert (spread.figures["auc"], spread.figures["n"]) == (plain["auc"], plain["n"])


@pytest.mark.slow
def test_local_workers_stay_on_loopback_and_one_may_be_killed_midway(table, tmp_path):
    many = table.with_name("many.csv")
    header, *rows = table.read_text().splitlines()
    many.write_text("\n".join([header, *rows * 6]))
    earlier, killed, hosts = set(psutil.Process().children()), [], set()

    def kill(done, text):
        if text.startswith("Row 30 ") and not killed:
            started = set(psutil.Process().children()) - earlier
            workers = [each for each in started if "spawn_main" in " ".join(each.cmdline())]
            for process in (psutil.Process(), *workers):
                hosts.update(c.laddr.ip for c in process.net_connections() if c.status == "LISTEN")
            workers[0].kill()
            killed.extend(workers)

    mv.load_model("fourier-svm").write_scores(many, tmp_path / "plain.csv")
    mv.load_model("fourier-svm", progress=kill).write_scores(many, tmp_path / "dask.csv", workers=2)
    assert len(killed) == 2 and hosts == {"127.0.0.1"}
    assert cells(tmp_path / "dask.csv") == pytest.approx(cells(tmp_path / "plain.csv"), abs=1e-9)
    assert not any(process.is_running() for process in killed)


@pytest.mark.slow
def test_a_worker_loads_a_model_once(client):
    model = predict.load_model(find_model("fuzzy-masses"), Run())
    with with_workers(Run(), scheduler=client.scheduler.address) as run:
        started = [run.workers.start(lambda _: (os.getpid(), id(model))) for _ in range(12)]
        found = {pending(run) for pending in started}
    assert len(found) == len(dict(found)) and os.getpid() not in dict(found)


@pytest.mark.slow
def test_a_worker_that_differs_from_the_client_stops_the_run(client, monkeypatch, tmp_path):
    model = predict.load_model(find_model("fuzzy-masses"), Run())
    changed = predict.Model(model.card, model.learner, digest="0" * 64)
    with with_workers(Run(), scheduler=client.scheduler.address) as run:
        with pytest.raises(UserError, match="fuzzy-masses: is another model on the worker"):
            run.workers.start(lambda _: changed)(run)
        monkeypatch.chdir(tmp_path)
        (tmp_path / "here-only.dcm").touch()
        with pytest.raises(UserError, match="workers need the same paths"):
            run.workers.start(lambda _: 1, [type(tmp_path)("here-only.dcm")])(run)
    monkeypatch.setattr(cluster, "__version__", "0.0.1")
    with (
        with_workers(Run(), scheduler=client.scheduler.address) as run,
        pytest.raises(UserError, match=r"and this is 0\.0\.1"),
    ):
        run.workers.start(lambda _: 1)(run)


@pytest.mark.slow
def test_a_project_keeps_what_a_stopped_run_on_a_cluster_has_given(table, client, tmp_path):
    path = tmp_path / "p.mvproj"
    mv.import_data(table, path)
    answers = mv.load_model("fourier-svm").predict_all(path, scheduler=client.scheduler.address)
    first = [next(answers) for _ in range(3)]
    answers.close()
    project = opened(path)
    held = [each for record in project.images.all() for each in predictions_of(project, record.id)]
    assert [each.prediction.score for each in held] == [each.prediction.score for each in first]


@pytest.mark.slow
def test_work_that_kills_every_worker_costs_only_its_row(client):
    with with_workers(Run(), scheduler=client.scheduler.address) as run:
        with pytest.raises(Refusal, match="died"):
            run.workers.start(lambda _: os._exit(1))(run)
        assert run.workers.start(lambda _: 7)(run) == 7


def test_a_stopped_run_over_a_table_resumes(table, tmp_path, monkeypatch, home):
    def stop(done, text):
        if text.startswith("Row 8 "):
            raise Cancelled

    with pytest.raises(Cancelled):
        mv.load_model("fourier-svm", progress=stop).write_scores(table, tmp_path / "out.csv")
    (kept,) = (home / "cache/unfinished").iterdir()
    kept.write_bytes(kept.read_bytes()[:-9])  # As a kill leaves it.
    judged = []
    monkeypatch.setattr(listed_rows, "predict", lambda *a: judged.append(a) or predict.predict(*a))
    resumed = mv.load_model("fourier-svm").write_scores(table, tmp_path / "out.csv")
    assert len(judged) == 4 and not kept.exists()
    assert resumed == mv.load_model("fourier-svm").write_scores(table, tmp_path / "out.csv")
    assert len(judged) == 4 + len(VIEWS)


def test_a_stopped_runs_results_are_not_taken_for_another_models(table, tmp_path):
    def stop(done, text):
        if text.startswith("Row 8 "):
            raise Cancelled

    with pytest.raises(Cancelled):
        mv.load_model("fourier-svm", progress=stop).write_scores(table, tmp_path / "out.csv")
    rows = mv.load_model("fuzzy-masses").write_scores(table, tmp_path / "out.csv")
    assert {row.get("model") for row in rows} == {"fuzzy-masses", None}


@pytest.mark.parametrize(
    "arguments",
    [
        ["predict", "--model", "fourier-svm"],
        ["outline", "--prompt", "box", "--method", "ellipse"],
        pytest.param(["detect"], marks=pytest.mark.slow),
        pytest.param(["assess"], marks=pytest.mark.slow),
    ],
    ids=lambda arguments: arguments[0],
)
def test_a_run_that_refuses_every_row_writes_its_table_and_fails(arguments, command, tmp_path):
    (tmp_path / "t.csv").write_text("image,x0,y0,x1,y1\ngone.png,1,1,9,9\n")
    status, _, error = command(*arguments, tmp_path / "t.csv", "-o", tmp_path / "out")
    assert status == 1 and "every row was refused" in error.splitlines()[-1]
    written = tmp_path / ("out/outlines.csv" if arguments[0] == "outline" else "out")
    assert "gone.png" in written.read_text()


def test_a_scheduler_that_does_not_answer_is_one_line(table, command, tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "_CONNECT_SECONDS", 0.3)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        arguments = "predict", table, "--model", "fourier-svm", "-o", tmp_path / "out.csv"
        status, _, error = command(*arguments, "--scheduler", address)
    assert status == 1 and error.count("\n") == 1 and "no Dask scheduler answers" in error
    assert not (tmp_path / "out.csv").exists()
