import os
import sys
from functools import partial

import pytest

from mammoviewer.gui.app.error_hook import show_errors
from mammoviewer.jobs import faults
from tests.gui import work

pytestmark = pytest.mark.slow


@pytest.fixture(params=["thread", "process"])
def task(request):
    return lambda name: (
        getattr(work, name) if request.param == "thread" else f"{work.__name__}:{name}"
    )


def test_partial_results_come_in_order_before_the_result(ui, task):
    seen = []
    ui.app.jobs.start("Count", task("count"), 3, partial=seen.append, done=seen.append)
    ui.settle()
    assert seen == [0, 1, 2, "counted"]


def test_the_cancel_button_stops_a_job_and_drops_its_result(ui, task):
    seen = []
    ui.app.jobs.start("Count", task("count"), 10**6, partial=seen.append, done=seen.append)
    ui.qtbot.waitUntil(lambda: len(seen) > 2, timeout=60_000)
    ui.window.job_status.cancel.click()
    count = len(seen)
    ui.settle()
    assert len(seen) == count
    assert not ui.window.job_status.isVisible()


def test_a_result_is_dropped_when_its_image_has_gone(ui):
    ui.open_phantom()
    seen = []
    ui.app.jobs.start("Count", work.count, 10**6, partial=id, done=seen.append, owner=ui.document)
    ui.open_phantom(seed=1)
    assert seen == []


@pytest.mark.parametrize(("follow", "expected"), [(False, [3]), (True, [1, 3])])
def test_a_newer_request_replaces_a_waiting_one(ui, follow, expected):
    seen = []
    for n in (1, 2, 3):
        ui.app.jobs.start(
            "Echo", lambda n, progress: n, n, done=seen.append, key="k", follow=follow
        )
    ui.settle()
    assert seen == expected


def test_the_process_stays_warm_and_a_crash_or_hang_costs_one_job(ui):
    jobs, ids, hanging = ui.app.jobs, [], []

    def ask():
        jobs.start("Ask", f"{work.__name__}:process_id", done=ids.append)
        ui.settle()

    ask()
    ask()
    jobs.start("Crash", f"{work.__name__}:crash")
    ui.settle()
    assert "model process stopped" in ui.messages[0]
    ask()
    job = jobs.start("Hang", f"{work.__name__}:hang", partial=hanging.append)
    ui.qtbot.waitUntil(lambda: bool(hanging))
    job.cancel()
    ask()
    assert ids[0] == ids[1]
    assert len({os.getpid(), *ids}) == 4


def test_errors_become_messages_and_the_log_holds_no_data(ui, task, monkeypatch):
    monkeypatch.setattr(sys, "excepthook", sys.excepthook)
    show_errors(ui.app.window.warn)
    for name in ("refuse", "blunder"):
        ui.app.jobs.start("Work", task(name))
        ui.settle()
    assert ui.messages[0] == "a.dcm: is not what I hoped for"
    assert "unexpected error (KeyError)" in ui.messages[1]
    log = faults.log_file().read_text()
    assert "in blunder" in log
    assert "Jane" not in log


def test_closing_in_mid_job_leaves_nothing_running(ui):
    import multiprocessing

    seen = []
    ui.app.jobs.start("Hang", f"{work.__name__}:hang", partial=seen.append)
    job = ui.app.jobs.start("Count", work.count, 10**6, partial=id)
    ui.qtbot.waitUntil(lambda: bool(seen), timeout=60_000)
    ui.window.close()
    assert not job.thread.is_alive()
    assert not multiprocessing.active_children()


@pytest.mark.skipif(not hasattr(os, "nice"), reason="Windows has classes of priority")
def test_only_what_the_reader_waits_for_keeps_the_normal_priority(ui):
    found = {}
    for lane in ("quick", "long", "background"):
        keep = partial(found.__setitem__, lane)
        ui.app.jobs.start("Ask", f"{work.__name__}:niceness", done=keep, lane=lane)
    ui.settle()
    assert found["quick"] == os.nice(0) and found["long"] == found["background"] == min(
        os.nice(0) + 10, 19
    )


def test_background_work_rests_while_the_reader_waits_and_loses_nothing(ui):
    jobs, count, counted, hanging = ui.app.jobs, f"{work.__name__}:count", [], []
    ahead = jobs.start("Count", count, 10**6, partial=counted.append, lane="background")
    ui.qtbot.waitUntil(lambda: len(counted) > 2, timeout=60_000)
    urgent = jobs.start("Count", count, 10**6, partial=hanging.append)
    ui.qtbot.waitUntil(lambda: len(hanging) > 100, timeout=60_000)
    rested = len(counted)
    ui.qtbot.waitUntil(lambda: len(hanging) > 160, timeout=60_000)
    assert len(counted) == rested
    urgent.cancel()
    ui.qtbot.waitUntil(lambda: len(counted) > rested + 5, timeout=60_000)
    assert counted == list(range(len(counted)))
    jobs.start("Count", count, 10**6, partial=hanging.append)
    ui.qtbot.wait(150)
    ahead.cancelled = True  # It ends while it rests, without being killed.
    ui.qtbot.waitUntil(lambda: ahead not in jobs.active, timeout=60_000)
