import sqlite3

import numpy as np
import pytest
from PySide6.QtGui import QColor

from mammoviewer.domain.finding import Finding, Kind, Pathology
from mammoviewer.domain.landmarks import Certainty, Correction
from mammoviewer.domain.location import BAND_MM
from mammoviewer.domain.outline import Outline
from mammoviewer.domain.reading import Reader
from mammoviewer.domain.study import StudyStatus
from mammoviewer.gui.panels.report.dialogs import FinishDialog
from mammoviewer.gui.panels.report.finding_form import FindingForm
from mammoviewer.gui.widgets import theme
from mammoviewer.project.landmarks import correction_of
from mammoviewer.reporting.facts import gather
from mammoviewer.reporting.locations import corrections_in, measured_lesions
from tests.archive import write_study
from tests.gui.test_report import type_keys

pytestmark = pytest.mark.slow

MM = 0.625
# In the left views of `write_study`: 60 mm behind the nipple, 30 mm outwards and 20 mm up.
NIPPLE = {"LCC": np.array([112, 120]) / MM, "LMLO": np.array([118, 146]) / MM}
LESION = {"LCC": np.array([52, 90]) / MM, "LMLO": np.array([72, 94]) / MM}


@pytest.fixture
def study(ui, tmp_path):
    ui.open(*write_study(tmp_path / "study"))
    return ui


def record_of(ui, view):
    return ui.app.navigator.study.view(view)


def go(ui, view):
    ui.app.navigator.open(record_of(ui, view).id)
    ui.settle()
    ui.viewport.setFocus()


def mark(ui, view, at=None, **facts):
    go(ui, view)
    x, y = LESION[view] if at is None else at
    ui.app.editor.add(ui.document, Finding(Outline.box(x - 14, y - 14, x + 14, y + 14), **facts))
    ui.settle()


def stored(ui, view):
    return ui.session.project.readings.get(record_of(ui, view).id, ui.session.reader).findings


def correction(ui, view="LCC"):
    return correction_of(ui.session.project, record_of(ui, view).id, ui.session.reader.id)


def form_of(ui):
    ui.key("Ctrl+B")
    ui.key("Esc")
    ui.settle()
    return ui.window.findChild(FindingForm)


def band_radii(ui, viewport):
    """How far from the nipple the band's colour lies on the breast, in millimetres."""
    image, (_, green, blue, _) = viewport.document.image, QColor(theme.SELECTED).getRgb()
    rgb = ui.screen(viewport).astype(int)
    rows, columns = np.nonzero(
        np.minimum(rgb[..., 0], rgb[..., 1]) - rgb[..., 2] > (green - blue) / 3
    )
    matrix = viewport.transform.inverted()[0]
    points = np.array([matrix.map(x + 0.5, y + 0.5) for x, y in zip(columns, rows, strict=True)])
    points = [
        p
        for p in points
        if 0 <= p[0] < 312 and 0 <= p[1] < 384 and image.pixels[int(p[1]), int(p[0])]
    ]
    nipple = NIPPLE[f"L{image.header.view}"]
    return np.hypot(*(np.reshape(points, (-1, 2)) - nipple).T) * MM


def viewport_of(ui, label):
    return next(v for v in ui.canvas.filled() if v.document.record.header.label == label)


def has_band(ui, viewport, mm=67):
    radii = band_radii(ui, viewport)
    edges = [np.sum(np.abs(radii - edge) < 4) for edge in (mm - BAND_MM, mm + BAND_MM)]
    return min(edges) > 40 and not np.any(np.abs(radii - mm) < BAND_MM - 4)


def test_the_band_has_two_thin_edges_in_the_same_breast_only(study):
    mark(study, "LCC")
    assert has_band(study, viewport_of(study, "LMLO"))
    assert not len(band_radii(study, viewport_of(study, "RMLO")))
    for key, shown in (("Shift+X", False), ("Shift+X", True), ("Esc", False)):
        study.key(key)
        assert has_band(study, viewport_of(study, "LMLO")) == shown


def test_the_band_follows_into_other_hangings_and_the_prior(ui, tmp_path):
    ui.open(*write_study(tmp_path / "old", date="20240101"), *write_study(tmp_path / "new"))
    latest = next(r for r in ui.session.project.images.all() if "2026" in r.header.study_date)
    ui.app.navigator.open_study(latest.id)
    mark(ui, "LCC")
    source, banded, closed = ui.document.record, set(), False
    for _ in range(8):
        ui.run("hanging.next")
        ui.settle()
        closed |= all(document.record != source for document in ui.session.documents)
        for viewport in ui.canvas.filled():
            if viewport.document.record == source:
                assert viewport.document.selected
            elif has_band(ui, viewport):
                banded.add((viewport.document.record.header.label, viewport.slot.prior))
    assert closed and banded == {("LMLO", False), ("LCC", True), ("LMLO", True)}


def test_distance_and_depth_are_live_and_yield_to_the_reader_s_own(study):
    def reported():
        readings = study.app.report.readings()
        (lesion,) = measured_lesions(readings, corrections_in(study.session.project, readings), {})
        return lesion.findings[0].descriptors

    def shown():
        return float(form.distance.placeholderText().split()[0]), form.boxes["depth"].currentText()

    mark(study, "LCC")
    form = form_of(study)
    assert shown() == (pytest.approx(6.7, abs=0.25), "Middle third")
    assert reported() == {"depth": "middle", "nipple_distance": str(shown()[0])}
    study.drag(LESION["LCC"], NIPPLE["LCC"] - (32, 0), release=False)
    assert shown() == (pytest.approx(2, abs=0.25), "Anterior third")
    study.key("Esc")
    form.boxes["depth"].setFocus()
    type_keys("p9\n")
    go(study, "LCC")
    study.key("Shift+P")
    before = shown()[0]
    study.drag(NIPPLE["LCC"], NIPPLE["LCC"] - (0, 48))
    assert shown()[0] == pytest.approx(before - 0.7, abs=0.15)
    own = {"depth": "posterior", "nipple_distance": "9"}
    assert reported() == stored(study, "LCC")[0].descriptors == own


def test_a_correction_is_an_edit_that_marks_nothing_as_read(study):
    go(study, "LMLO")
    study.key("Shift+P")
    study.screen()
    study.settle()
    landmarks, record = study.app.editor.landmarks, study.document.record
    found = landmarks.of(record)
    study.click(*found.nipple)
    assert correction(study, "LMLO") == Correction()
    study.drag(found.nipple, (170, 200))
    top, bottom = np.array(found.wall)
    study.drag((top + bottom) / 2, (top + bottom) / 2 + (12, 0))
    made = correction(study, "LMLO")
    assert made.nipple == pytest.approx((170, 200))
    assert np.allclose(made.wall, np.add(found.wall, (12, 0)))
    assert landmarks.of(record).nipple_is is Certainty.CORRECTED
    assert study.session.project.readings.of_image(record.id) == []
    assert study.app.report.readings().status(study.app.report.report()) is StudyStatus.UNREAD
    study.run("locate.reset")
    assert landmarks.of(record) == found
    for expected in (made, Correction(made.nipple), Correction()):
        study.key("Ctrl+Z")
        assert correction(study, "LMLO") == expected
    study.key("Ctrl+Shift+Z")
    assert landmarks.of(record).nipple == made.nipple
    study.session.use_reader(Reader("other", "Other"))
    assert landmarks.of(record) == found


@pytest.mark.parametrize("lock", ["IMMEDIATE", "EXCLUSIVE"])
def test_a_correction_in_a_locked_project_outlasts_the_window(launch, tmp_path, lock):
    ui = launch()
    ui.open(*write_study(tmp_path / "study"))
    mark(ui, "LCC")
    ui.key("Shift+P")
    other = sqlite3.connect(ui.session.project.path, isolation_level=None)
    other.execute(f"BEGIN {lock}")
    record = ui.document.record
    ui.drag(ui.app.editor.landmarks.of(record).nipple, (170, 150))
    assert ui.app.editor.landmarks.of(record).nipple == pytest.approx((170, 150))
    assert len(ui.session.outbox) == 1 and ui.window.close()
    other.close()
    session = launch().session
    kept = correction_of(session.project, record.id, session.reader.id)
    assert kept.nipple == pytest.approx((170, 150))


@pytest.mark.parametrize(("side", "clock"), [("L", "2"), ("R", "10")])
def test_one_key_links_and_then_accepts_the_position(study, side, clock):
    views = [f"{side}CC", f"{side}MLO"]
    for view, facts in zip(
        views, ({"descriptors": {"shape": "oval"}, "kind": Kind.MASS}, {}), strict=True
    ):
        x, y = LESION[f"L{view[1:]}"]
        mark(study, view, (x if side == "L" else 312 - x, y), **facts)
    states = [[stored(study, view) for view in views]]
    form = form_of(study)
    for offer, said in (("Link with", {}), ("Accept", {"quadrant": "upper outer", "clock": clock})):
        assert form.offer.isVisible() and form.offer.text().startswith(offer)
        study.key("Shift+L")
        states.append([stored(study, view) for view in views])
        ((cc,), (mlo,)) = states[-1]
        assert cc.lesion == mlo.lesion != "" and mlo.kind is Kind.MASS
        assert cc.descriptors == mlo.descriptors == {"shape": "oval", **said}
    assert not form.offer.isVisible()
    for expected in states[-2::-1]:
        study.key("Ctrl+Z")
        assert [stored(study, view) for view in views] == expected


def test_nothing_is_linked_unless_one_fitting_finding_is_in_the_band(study):
    mark(study, "LMLO", NIPPLE["LMLO"] - (25, 0))
    mark(study, "LMLO", kind=Kind.CALCIFICATION)
    mark(study, "LCC", kind=Kind.MASS)
    study.key("Shift+L")
    mark(study, "LMLO", LESION["LMLO"] + (0, 30))
    mark(study, "LMLO", LESION["LMLO"] + (-20, 60))
    go(study, "LCC")
    assert study.document.selected
    study.key("Shift+L")
    assert not any(f.lesion for view in LESION for f in stored(study, view))


def test_describing_either_finding_describes_both_in_one_step(study):
    mark(study, "LCC", kind=Kind.MASS)
    study.drag(LESION["LCC"], LESION["LCC"] + (9, 0))
    mark(study, "LMLO")
    study.key("Shift+L")
    study.key("Ctrl+B")
    type_keys("\ni")
    study.key("Esc")
    editor = study.app.editor
    editor.change(study.document, study.findings[0], "Label", pathology=Pathology.BENIGN, note="x")
    assert [(f.pathology, f.note) for v in LESION for f in stored(study, v)] == [
        ("benign", ""),
        ("benign", "x"),
    ]
    study.key("Ctrl+Z")
    assert {f.pathology for view in LESION for f in stored(study, view)} == {"unknown"}
    go(study, "LCC")
    study.key("Ctrl+Z")  # The move was made before the link.
    (cc,) = stored(study, "LCC")
    assert cc.outline.bounds.centre == pytest.approx(LESION["LCC"])
    assert cc.lesion and cc.descriptors == {"shape": "irregular"}


def test_conflicts_are_kept_and_named_until_the_reader_chooses(study):
    said = {"shape": "oval", "clock": "6", "associated": "skin retraction"}
    mark(study, "LCC", kind=Kind.MASS, descriptors=said)
    said = {"shape": "round", "associated": "skin thickening"}
    mark(study, "LMLO", kind=Kind.MASS, descriptors=said)
    study.key("Shift+L")
    assert "LCC and LMLO differ in: shape." in study.messages[0]
    study.key("Shift+L")
    both = {"clock": "6", "associated": "skin thickening; skin retraction"}
    assert stored(study, "LCC")[0].descriptors == {"shape": "oval", **both}
    assert stored(study, "LMLO")[0].descriptors == {"shape": "round", **both}
    form = form_of(study)
    assert "2 o'clock" in form.suggestion.text() and form.conflicts.isVisible()
    form.boxes["shape"].setFocus()
    type_keys("r")
    assert stored(study, "LCC")[0].descriptors["shape"] == "round"
    assert not form.conflicts.isVisible()


def test_the_finding_tab_has_the_report_s_number(study):
    mark(study, "LCC")
    mark(study, "RMLO", (200, 200))
    go(study, "LCC")
    form = form_of(study)
    assert form.heading.text() == "Finding 2 on LCC"
    assert study.panel("findings").list.item(0).text().startswith("2 ")


def test_the_signed_report_has_the_distance_from_the_corrected_nipple(study):
    mark(study, "LCC", kind=Kind.MASS)
    study.key("Ctrl+R")
    type_keys("bb144t")
    study.run("report.finish")
    study.settle()
    study.find(FinishDialog).reject()
    go(study, "LCC")
    study.run("locate.landmarks")
    study.drag(study.app.editor.landmarks.of(study.document.record).nipple, LESION["LCC"] + (80, 0))
    reports = study.app.report.reports
    drafted = gather(study.session.project, study.app.report.readings())
    study.run("report.finish")
    dialog = study.find(FinishDialog)
    dialog.author.setText("Dr Lee")
    dialog.sign.click()
    study.settle()
    for facts in (drafted, reports.get().facts):
        assert facts.lesions[0].lines["Location"] == "Middle third, 5.0 cm from the nipple"
