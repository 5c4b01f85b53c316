"""The study's result in the window: computed ahead, hidden until F12, and listed on request."""

import subprocess
import sys
from dataclasses import replace
from pkgutil import resolve_name

import numpy as np
import pytest
from PySide6.QtCore import Qt

from mammoviewer.domain import study_result
from mammoviewer.domain.finding import Finding, Kind
from mammoviewer.domain.image import ImageRecord
from mammoviewer.domain.outline import Outline
from mammoviewer.domain.prediction import Mark, Prediction
from mammoviewer.domain.study import STANDARD_VIEWS
from mammoviewer.errors import UserError
from mammoviewer.gui.panels.cases.view import Worklist
from mammoviewer.gui.panels.models.study_display import StudyDisplay
from mammoviewer.gui.panels.models.study_section import StudySection
from mammoviewer.gui.state.catalogue import Purpose
from mammoviewer.imaging.dicom.phantom import phantom_dataset
from mammoviewer.imaging.phantom import Lesion, draw_phantom
from mammoviewer.jobs import faults
from mammoviewer.project.predictions import background_results, store_assessment
from mammoviewer.project.store import Project
from mammoviewer.project.study_query import StudyOrder
from tests.gui.models_panel import classification, detection, no_device_search, overlay, pick, store  # noqa: F401
from tests.gui.study_results import CALIBRATION, CLUSTER, FAINT, MASS, StandIn, made_up
from tests.gui.test_report_results import printed
from tests.gui.test_visibility import settle, texts_of
from tests.stand_ins import stand_ins  # noqa: F401

pytestmark = pytest.mark.slow
PATIENTS = [f"P{number}" for number in range(6)]


@pytest.fixture(scope="module")
def records(tmp_path_factory):
    folder, found = tmp_path_factory.mktemp("studies"), []
    images = [draw_phantom(side=v[0], view=v[1:], shape=(320, 260)).image for v in STANDARD_VIEWS]
    for patient in PATIENTS:
        for view, image in zip(STANDARD_VIEWS, images, strict=True):
            path = folder / f"{patient}-{view}.dcm"
            phantom_dataset(image, patient=patient).save_as(path, enforce_file_format=True)
            found.append(ImageRecord.of_file(path))
    return found


@pytest.fixture
def room(launch, records, tmp_path, monkeypatch):
    """The first of six four-view studies is open."""
    monkeypatch.setattr("mammoviewer.gui.state.assessor._QUIET_MS", 10)
    with Project(tmp_path / "test.mvproj", create=True) as project, project.transaction():
        for record in records:
            project.images.add(record)
    ui = launch()
    ui.models, ui.display = StandIn(ui.app.jobs), ui.session.findChild(StudyDisplay)
    ui.app.navigator.open_study(1)
    settle(ui)
    yield ui
    ui.models.release()


def section(ui):
    return ui.panel("models").findChild(StudySection)


def rest(ui):
    """Until the background has nothing left to do."""
    for _ in range(30):
        before = len(ui.models.computed)
        ui.settle()
        ui.qtbot.wait(100)
        if len(ui.models.computed) == before and not ui.app.jobs.active:
            return
    raise AssertionError("the background keeps starting jobs")


def show(ui):
    ui.key("F12")
    ui.qtbot.waitUntil(lambda: ui.display.shown, timeout=300_000)
    ui.settle()


def seen(ui, study=None):
    images, session = (study or ui.app.navigator.study).image_ids, ui.session
    return [session.project.readings.get(i, session.reader).summary.saw_model for i in images]


def badges(ui):
    return {
        view.slot.label: "".join(badge(view) for badge in ui.canvas.badges)
        for view in ui.canvas.viewports
    }


def views(ui):
    return [ui.screen(view).tobytes() for view in ui.canvas.viewports]


def rows(table):
    return [(*row.cells, row.state.value) for row in table.items]


def test_the_open_study_and_the_next_three_are_computed_once_and_nothing_shows(room):
    ui = room
    ui.panel("models")
    rest(ui)
    before = views(ui), texts_of(ui.window).splitlines()
    ui.run("assist.background")
    rest(ui)
    assert ui.models.computed == [(patient, "background") for patient in PATIENTS[:4]]
    assert texts_of(ui.window).splitlines() == before[1]
    assert views(ui) == before[0] and not any(seen(ui))
    assert ui.session.project.scores.models() == []
    ui.key("PgDown")
    rest(ui)
    assert [patient for patient, _ in ui.models.computed] == PATIENTS[:5]
    ui.key("F12")
    assert ui.display.shown  # With no job.
    ui.run("assist.background")
    ui.key("PgDown")
    rest(ui)
    assert len(ui.models.computed) == 5


def test_f12_shows_and_hides_it_in_all_views_and_each_study_starts_hidden(room):
    ui, part = room, section(room)
    settle(ui)
    hidden = views(ui)
    show(ui)
    assert all(now != before for now, before in zip(views(ui), hidden, strict=True))
    assert all(seen(ui)) and ui.window.statusBar().currentMessage() == CALIBRATION
    assert badges(ui) == {
        "RCC": "",
        "LCC": "",
        "RMLO": "",
        "LMLO": "Not searched: It shows no breast.",
    }
    assert [label.text() for pair in part.breasts[:2] for label in pair] == [
        "Right breast: suspicion 0.82, density c",
        "A mass in both views. Dense area 34%.",
        "Left breast: suspicion 0.04, density c",
        "Dense area 31%.",
    ]
    assert rows(part.table) == [
        ("Mass 1", "RCC", 0.95, ""),
        ("Mass 1", "RMLO", 0.95, ""),
        ("Cluster 1", "RCC", 0.93, ""),
    ]
    detection(ui).slider.setValue(100)
    assert [row[0] for row in rows(part.table)][2:] == ["Mass 2", "Mass 3", "Cluster 1"]
    ui.key("F12")
    assert views(ui) == hidden and "suspicion 0." not in texts_of(ui.window)
    ui.key("F12")
    ui.key("L")
    assert views(ui) == hidden
    ui.key("F12")
    assert ui.display.shown and ui.app.predictions.shown
    ui.key("PgDown")
    assert not (ui.display.shown or ui.app.commands["assist.study"].isChecked() or any(seen(ui)))
    ui.key("PgUp")
    assert not ui.display.shown and ui.models.computed == [("P0", "quick")]


def test_a_reader_who_waits_takes_the_study_from_the_background(room):
    ui, models = room, room.models
    for event in models.may_end.values():
        event.clear()
    ui.run("assist.background")
    ui.qtbot.waitUntil(lambda: models.computed == [("P0", "background")])
    ui.key("F12")
    ui.qtbot.waitUntil(lambda: [job.lane for job in ui.app.jobs.active] == ["quick"])
    assert set(badges(ui).values()) == {"Result not ready…"} and not any(seen(ui))
    models.may_end["quick"].set()
    ui.qtbot.waitUntil(lambda: ui.display.shown)
    assert models.computed[:2] == [("P0", "background"), ("P0", "quick")]


def test_a_result_that_comes_after_the_reader_has_gone_on_is_not_shown(room):
    ui, first = room, room.app.navigator.study
    ui.models.may_end["quick"].clear()
    ui.key("F12")
    ui.key("PgDown")
    ui.models.release()
    ui.settle()
    assert not (ui.display.wanted or any(seen(ui)) or any(seen(ui, first)) or ui.messages)


def test_a_failure_is_said_only_on_request_and_not_retried_unasked(room):
    ui, part = room, section(room)
    ui.models.errors = {"P0": UserError("The model process stopped"), "P1": KeyError("x")}
    ui.run("assist.background")
    rest(ui)
    ui.session.refresh(force=True)
    rest(ui)
    assert [patient for patient, _ in ui.models.computed] == PATIENTS[:4] and not ui.messages
    assert "KeyError" in faults.log_file().read_text()
    ui.key("F12")
    rest(ui)
    assert "could not be computed. The model process stopped" in ui.messages[0]
    assert part.problem.isVisible() and not (part.outcome.isVisible() or any(seen(ui)))
    ui.models.errors.clear()
    show(ui)
    assert not (ui.messages or part.problem.isVisible())


def test_a_project_that_another_writer_holds_gets_the_result_later(room):
    ui, study = room, room.app.navigator.study
    with Project(ui.session.project.path) as other, other.transaction():
        ui.display.assessor.ask(study)
        ui.settle()
        assert not background_results(ui.session.project.database, study.images)
    ui.qtbot.waitUntil(lambda: bool(background_results(ui.session.project.database, study.images)))


def test_a_view_that_leaves_the_study_outdates_what_is_shown(room):
    ui = room
    show(ui)
    record = ui.app.navigator.study.view("LCC")
    moved = replace(record.header, patient_id="Other", study_uid="1.2.3")
    ui.models.may_end["quick"].clear()
    ui.session.correct(replace(record, header=moved))
    assert ui.display.wanted and not ui.display.shown
    ui.models.release()
    ui.qtbot.waitUntil(lambda: ui.display.shown)
    assert len({stored.image_id for stored in ui.display.results}) == 3


def test_the_readers_own_result_outlasts_the_background(room):
    ui = room
    store(ui, Prediction(study_result.MASSES, "detect", 0.97, marks=(Mark(150, 100, 0.97, 9),)))
    part = detection(ui)
    ui.run("assist.background")
    rest(ui)
    for _ in range(3):
        assert [row.mark.score for row in part.table.items] == [0.97]
        ui.key("F12")
    overlay(ui).discard.click()
    assert not part.table.items and len(section(ui).table.items) == 3


def test_accepting_a_pair_links_it_and_a_cluster_in_a_mass_stays_open(room):
    ui, table = room, section(room).table
    show(ui)
    study = ui.app.navigator.study
    table.accept.click()
    assert [row[3] for row in rows(table)] == ["In a finding", "", ""]
    table.accept.click()
    assert table.chosen.record.header.label == "RMLO" and not table.accept.isEnabled()
    table.selectRow(2)
    assert ui.display.chosen == CLUSTER
    table.accept.click()
    (lesion, cluster) = ui.app.lesions.beside(study.view("RCC"))
    assert [placed.record.header.label for placed in lesion.placed] == ["RCC", "RMLO"]
    assert {(f.kind, f.outline) for f in lesion.findings} == {(Kind.MASS, MASS.outline)}
    ((record, finding),) = cluster.placed
    assert (finding.kind, finding.outline) == (Kind.CALCIFICATION, CLUSTER.outline)
    assert record.header.label == "RCC" and finding.saw_model


def test_undo_takes_back_a_rejection_before_an_earlier_acceptance(room):
    ui, table = room, section(room).table
    show(ui)
    table.accept.click()
    table.selectRow(2)
    table.reject.click()
    for key, states in (
        ("Ctrl+Z", ["In a finding", "", ""]),
        ("Ctrl+Y", ["In a finding", "", "Rejected"]),
    ):
        ui.key(key)
        assert [row[3] for row in rows(table)] == states


def test_a_refusal_is_scrolled_into_view(room):
    ui = room
    ui.window.resize(1366, 768)
    show(ui)
    ui.app.editor.add(ui.document, Finding(Outline.box(40, 120, 90, 170), Kind.CALCIFICATION))
    ui.key("Shift+S")
    ui.settle()
    problem = classification(ui).problem
    assert problem.text().startswith("Refused")
    ui.qtbot.waitUntil(lambda: not problem.visibleRegion().isEmpty())


def test_a_finding_of_no_type_takes_a_mass_but_no_cluster(room):
    ui, table = room, section(room).table
    ui.app.editor.add(ui.document, Finding(Outline.box(160, 120, 240, 200)))
    show(ui)
    assert [row[3] for row in rows(table)] == ["In a finding", "", ""]
    table.reject.click()
    assert [row[3] for row in rows(table)] == ["In a finding", "Rejected", ""]


def test_particles_are_ringed_close_up_and_stay_uncovered(room):
    ui = room
    view = ui.viewport
    view.camera = replace(view.camera, zoom=25)
    ui.canvas.navigation.centre_on(view, CLUSTER.x, CLUSTER.y)
    bare = ui.screen(view)
    show(ui)
    changed = np.argwhere((ui.screen(view) != bare).any(axis=2))[:, ::-1]
    for particle in CLUSTER.particles:
        gap = np.hypot(*(changed - view.to_screen(*particle).toTuple()).T).min()
        assert 0.6 < gap / 25 < 0.9  # Millimetres.


def test_it_goes_in_the_report_only_when_put_there(room):
    ui, part = room, section(room)
    show(ui)
    ui.key("Shift+B")
    assert "suspicion" not in printed(ui, "--study", "P0-RCC.dcm")
    ui.press("Put in the report", part)
    ui.key("F12")
    text = printed(ui, "--study", "P0-RCC.dcm")
    assert "Right breast: suspicion 0.82, density c. A mass in both views." in text
    assert "Mass 1 on RMLO, 0.95" in text and CALIBRATION in text


def test_a_blind_reader_gets_it_after_finishing_every_view(room):
    ui = room
    ui.run("readers.blind")
    ui.run("assist.background")
    rest(ui)
    *others, last = ui.session.documents
    for document in others:
        ui.app.editor.summarise(document, "Done", clear=True, finished=True)
    ui.key("F12")
    assert not (ui.display.wanted or any(seen(ui)))
    assert "withheld" in ui.window.statusBar().currentMessage()
    worklist = ui.find(Worklist)
    worklist.filters.sort_studies(StudyOrder.SUSPICION)
    assert worklist.studies.entries.row(0).suspicion == ""
    ui.app.editor.summarise(last, "Done", clear=True, finished=True)
    ui.key("F12")
    assert ui.display.shown


def test_the_list_tells_the_suspicion_only_when_sorted_by_it(room):
    ui, worklist = room, room.find(Worklist)
    ui.models.suspicions = {"P0": 0.01, "P1": 0.3, "P2": 0.9, "P3": 0.5}
    ui.window.resize(1360, 400)
    ui.qtbot.wait(20)
    studies, bar = worklist.studies, worklist.studies.verticalScrollBar()
    bar.setValue(40)
    ui.run("assist.background")
    rest(ui)

    def cells():
        return [
            (e.patient_id or e.patient, e.suspicion) for e in map(studies.entries.row, range(6))
        ]

    assert (bar.value(), studies.currentIndex().row()) == (40, 0)
    assert [value for _, value in cells()] == ["Ready"] * 4 + [""] * 2 and not any(seen(ui))
    ui.run("assist.background")
    ui.key("F10")
    header = studies.horizontalHeader()
    titles = [studies.entries.headerData(i, Qt.Horizontal, 0) for i in range(header.count())]
    header.sectionClicked.emit(titles.index("Suspicion"))
    # The first study's left breast is its more suspicious one.
    ranked = [("P2", "0.90"), ("P3", "0.50"), ("P1", "0.30"), ("P0", "0.04")]
    assert cells() == [*ranked, ("P4", ""), ("P5", "")] and all(seen(ui))
    ui.key("PgDown")
    assert not any(seen(ui))


def test_a_model_offers_its_density_only_after_f12(room):
    ui = room
    store_assessment(ui.session.project, made_up(ui.app.navigator.study))
    ui.session.refresh(force=True)
    settle(ui)
    assert "from a model" not in texts_of(ui.window) and not any(seen(ui))
    show(ui)
    ui.key("F12")
    settle(ui)
    assert "from a model" in texts_of(ui.window)
    ui.key("PgDown")
    settle(ui)
    assert "from a model" not in texts_of(ui.window)


def test_each_detector_has_its_own_sensitivity_from_its_card(room):
    ui, catalogue = room, room.app.catalogue
    ui.app.settings.setValue("assist/cut-off", 0.07)
    part, shipped = detection(ui), catalogue.require(Purpose.DETECT)
    assert f"Marks from {shipped.cut_off:.2f} (the default)." in part.expected.text()
    figures = {
        "cut_off": 0.4,
        "merit": 1,
        "froc": [[0.01, 3, 0.95], [0.4, 0.25, 0.85], [0.95, 0, 0.1]],
        "froc_images": "healthy digital image",
        "froc_source": "INbreast; development figures",
    }
    catalogue.cards["other"] = replace(
        shipped, figures=figures, path=shipped.path.with_stem("other")
    )
    catalogue.choose("other")
    default = part.expected.text()
    assert default == (
        "Marks from 0.40 (the default). That found 85% of masses, with 0.25 false marks a "
        "healthy digital image (INbreast; development figures)."
    )
    part.slider.setFocus()
    for key, at_default in ((Qt.Key_Right, False), (Qt.Key_Left, True), (Qt.Key_End, False)):
        ui.qtbot.keyClick(part.slider, key)
        assert (part.expected.text() == default) == at_default
    catalogue.choose(shipped.name)
    assert "(the default)" in part.expected.text()
    catalogue.choose("other")
    assert "Marks from 0.02 (default 0.40)" in part.expected.text()


def test_choosing_a_detector_lists_its_marks_and_moves_only_its_cut_off(room):
    ui, part = room, detection(room)
    store(ui, Prediction(study_result.MASSES, "detect", 0.95, marks=(MASS, FAINT)))
    store(ui, Prediction(study_result.CALCIFICATIONS, "calcifications", 1.0, marks=(CLUSTER,)))
    pick(part.models, study_result.CALCIFICATIONS)
    part.slider.setValue(100)
    assert [row.mark for row in part.table.items] == [CLUSTER]
    assert part.run.text() == "Find calcifications (D)"
    pick(part.models, study_result.MASSES)
    assert [row.mark for row in part.table.items] == [MASS]


def test_the_real_models_compute_ahead_and_d_takes_their_answer(launch):
    ui = launch()
    centre = Outline.polygon(ui.open_phantom([Lesion("spiculated")]).rings[0]).bounds.centre
    project, study, path = ui.session.project, ui.app.navigator.study, ui.document.record.path
    ui.run("assist.background")
    ui.qtbot.waitUntil(
        lambda: bool(background_results(project.database, study.images)), timeout=400_000
    )
    times = [stored.time for stored in background_results(project.database, study.images)]
    ui.window.close()

    ui = launch()
    ui.display = display = ui.session.findChild(StudyDisplay)
    ui.app.navigator.open_study(1)
    ui.settle()
    path.unlink()  # Neither key can now search the image again.
    show(ui)
    assert [stored.time for stored in display.results] == times
    best = display.marks()[0].mark
    assert np.hypot(best.x - centre[0], best.y - centre[1]) < best.radius
    ui.key("F12")
    ui.key("D")
    ui.settle()
    assert detection(ui).table.items[0].mark == best
    assert ui.session.project.scores.models() == [study_result.MASSES]


def test_all_listed_studies_are_assessed_and_ranked_and_stay_hidden(launch):
    ui = launch()
    ui.open_phantom(lesions=(), density=0)
    ui.open_phantom([Lesion("spiculated")])
    ui.open_phantom(seed=2)
    ui.document.record.path.unlink()
    ui.app.navigator.open_study(1)
    ui.settle()
    ui.press("All listed", section(ui))
    ui.settle()
    assert ui.app.navigator.listed == [2, 1, 3] and "could not be opened" in ui.messages[0]
    assert not ui.app.predictions.drawn(ui.document) and not ui.session.project.scores.models()
    ui.press("In listed cases")
    ui.settle()
    assert [s.prediction.model for s in ui.app.predictions.drawn(ui.document)] == ["mass-detector"]


@pytest.fixture
def comparing(room, stand_ins, monkeypatch):  # noqa: F811
    """Every job of the model process runs on a thread, with models that compare views."""
    jobs = room.app.jobs
    del jobs.start
    start = jobs.start

    def on_thread(title, work, *arguments, **options):
        return start(
            title, resolve_name(work) if isinstance(work, str) else work, *arguments, **options
        )

    jobs.start = on_thread
    monkeypatch.setattr("mammoviewer.models.jobs.load_model", lambda path, _: stand_ins[path.stem])
    cards = [model.card for model in stand_ins.values()]
    monkeypatch.setattr("mammoviewer.models.library.all_models", lambda: (cards, []))
    room.app.catalogue.reload()
    room.app.catalogue.choose(study_result.MASSES)
    return room


def own_marks(ui):
    drawn = {d.record.header.label: ui.app.predictions.drawn(d) for d in ui.session.documents}
    return {view: [s.prediction.score for s in results] for view, results in drawn.items()}


def test_d_searches_the_study_and_a_blind_reader_only_the_finished_view(comparing):
    ui = comparing
    ui.key("D")
    ui.settle()
    assert own_marks(ui) == {"RCC": [0.1], "LCC": [0.8], "RMLO": [0.1], "LMLO": [0.8]}
    ui.run("readers.blind")
    ui.key("PgDown")
    ui.settle()
    ui.session.activate(ui.session.documents[1])
    ui.app.editor.summarise(ui.document, "Done", clear=True, finished=True)
    ui.key("D")
    ui.settle()
    assert own_marks(ui) == {"RCC": [], "LCC": [0.4], "RMLO": [], "LMLO": []}


def test_k_takes_the_density_from_the_studys_result(comparing, stand_ins):  # noqa: F811
    ui, density = comparing, stand_ins[study_result.DENSITY]
    show(ui)
    ui.key("F12")
    ui.app.catalogue.choose(study_result.DENSITY)
    ui.key("K")
    ui.settle()
    view = classification(ui).view
    assert (view.about.text(), view.score.text()) == ("Image: breast-density", "Density b: 0.70")
    assert len(density.learner.seen) == 4


def test_the_default_detector_is_the_mass_detector_whatever_the_merits(ui, monkeypatch):
    masses = ui.app.catalogue.require(Purpose.DETECT)

    def card(name, task):
        return replace(masses, task=task, figures={"merit": 1}, path=masses.path.with_stem(name))

    others = (
        card(study_result.CALCIFICATIONS, "calcifications"),
        card(study_result.MODEL, "suspicion"),
    )
    monkeypatch.setattr("mammoviewer.models.library.all_models", lambda: ([*others, masses], []))
    ui.app.catalogue.reload()
    assert list(ui.app.catalogue.offered(Purpose.DETECT)) == [masses.name, others[0].name]
    assert ui.app.catalogue.chosen(Purpose.DETECT) is masses
    assert not ui.app.catalogue.offered(Purpose.CLASSIFY)


def test_the_launch_warms_the_model_process_and_keeps_torch_out_of_the_window(records):
    script = """
import sys, time
from pathlib import Path
from PySide6.QtWidgets import QApplication
from mammoviewer.gui.launch import start

qt = QApplication([])
app, events = start([Path(sys.argv[1])], None, demo=False), []
app.canvas.painted.connect(lambda: events.append("painted"))
while len(loaded := {e for e in events if e != "painted"}) < 2:
    qt.processEvents()
    events += [j.arguments[0].stem for j in app.jobs.active if j.title == "Loading the models"]
    time.sleep(0.01)
app.window.close()
print(events[0], *sorted(loaded), "torch" in sys.modules)
"""
    command = [sys.executable, "-c", script, records[0].path]
    said = subprocess.run(command, capture_output=True, text=True, timeout=400, check=True).stdout
    assert said.split() == ["painted", "mass-detector", "mass-outliner", "False"]
