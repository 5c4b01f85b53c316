"""Made-up results for whole studies, and a stand-in for the model job that gives them."""

import threading

from mammoviewer.domain import study_result
from mammoviewer.domain.finding import Kind
from mammoviewer.domain.model_stamp import ModelStamp
from mammoviewer.domain.outline import Outline
from mammoviewer.domain.prediction import Mark, Prediction
from mammoviewer.domain.study_result import BreastResult, StudyResult
from mammoviewer.gui.state.catalogue import MODEL_JOBS
from mammoviewer.project.predictions import StoredPrediction, background_results

CALIBRATION = "It is the chance of BI-RADS 4 or more in a clinic where a quarter of breasts are."
MASS = Mark(200, 160, 0.95, 30, outline=Outline.ellipse(170, 130, 230, 190), pair=1)
CLUSTER = Mark(
    *(205, 165, 0.93, 10, Kind.CALCIFICATION, Outline.ellipse(193, 153, 217, 177)),
    particles=((202.5, 163.5), (203.5, 164.5), (209.5, 167.5)),
    extent_mm=6.2,
)
UNASKED = ModelStamp(asked=False)
FAINT = Mark(220, 220, 0.03, 10)


def made_up(study, right=0.82, basis="A mass in both views"):
    """A mass in each right view, with a cluster inside it on the CC. The LMLO is not searched."""
    breasts = BreastResult("R", right, "c", 0.34, basis), BreastResult("L", 0.04, "c", 0.31)
    digests, results = tuple(record.digest for record in study.images), []
    for record in study.images:
        view, side = record.header.label, record.header.side
        skipped = "It shows no breast." * (view == "LMLO")
        masses = (MASS, FAINT) if side == "R" else ()
        parts = [
            Prediction(study_result.MASSES, "detect", 0.95 * bool(masses), marks=masses),
            Prediction(study_result.CALCIFICATIONS, "detect", marks=(CLUSTER,) * (view == "RCC")),
            Prediction(study_result.DENSITY, "density", 0.6, "c"),
        ]
        result = StudyResult(breasts, CALIBRATION, skipped)
        score, names = result.breast(side).suspicion, (study_result.MODEL, study_result.TASK)
        whole = Prediction(*names, score, "suspicion", details=result.details())
        results += [
            StoredPrediction(record.id, UNASKED.on(each), study=digests, signature="made up")
            for each in (*([] if skipped else parts), whole)
        ]
    return results


class StandIn:
    """Takes the place of the jobs that assess a study, on a thread."""

    def __init__(self, jobs):
        self.computed = []
        """The patient and the lane of each run that began."""
        self.may_end = {"quick": threading.Event(), "background": threading.Event()}
        self.release()
        self.errors, self.suspicions = {}, {}
        start = jobs.start

        def start_instead(title, work, *arguments, **options):
            if work in (MODEL_JOBS + "assess", MODEL_JOBS + "assess_ahead"):
                work, arguments = self._assess, (*arguments, options.get("lane", "quick"))
            return start(title, work, *arguments, **options)

        jobs.start = start_instead

    def release(self):
        for event in self.may_end.values():
            event.set()

    def _assess(self, project, study, lane, progress):
        if background_results(project.database, study.images):
            return []
        self.computed.append((patient := study.patient.id, lane))
        while not self.may_end[lane].wait(0.005):
            progress(0.01, "Searching")
        if patient in self.errors:
            raise self.errors[patient]
        return made_up(study, self.suspicions.get(patient, 0.82))
