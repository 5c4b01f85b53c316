"""The composition that the open study would be signed with."""

from contextlib import suppress
from dataclasses import dataclass

from mammoviewer.domain.report import Report
from mammoviewer.domain.study import Study
from mammoviewer.domain.visibility import Content
from mammoviewer.errors import UserError
from mammoviewer.gui.app.navigator import StudyNavigator
from mammoviewer.gui.app.report import ReportSession
from mammoviewer.gui.state.editor import Editor
from mammoviewer.gui.state.predictions import PredictionService
from mammoviewer.gui.state.session import Session
from mammoviewer.project.predictions import every_prediction
from mammoviewer.project.reports import signed_reports
from mammoviewer.reporting.composition import (
    Composition,
    Source,
    model_compositions,
    own_compositions,
    prior_compositions,
)


@dataclass(eq=False)
class Compositions:
    """The reader's own comes first, then a prior's, then a model's."""

    session: Session
    editor: Editor
    navigator: StudyNavigator
    report: ReportSession
    predictions: PredictionService

    def set(self, value: str) -> None:
        report, sides = self.report.report(), self.report.readings().study.sides
        if report and report.finished:
            raise UserError("The report is signed, so its composition cannot be changed")
        if not sides:
            raise UserError("A composition is a breast's, and no image of this study has a side")
        self.report.choose_all({f"{side} composition": value for side in sides}, "Set composition")

    def to_show(self, report: Report) -> dict[str, Composition]:
        """By side. If one is a model's, the readings record that it was seen."""
        study = self.report.readings()
        found, sides = own_compositions(report, study), study.study.sides
        for suggest in () if report.finished else (self._of_priors, self._of_model):
            if len(found) < len(sides):
                with suppress(UserError), self.session.project.database.impatient():
                    found = {
                        s: one for s, one in suggest(study.study).items() if s in sides
                    } | found
        for record, reading in study:
            composition = found.get(record.header.side or "")
            if composition and composition.source is Source.MODEL and not reading.summary.saw_model:
                self.editor.note_model_seen(self.report.document_of(record))
        return found

    def _of_priors(self, study: Study) -> dict[str, Composition]:
        session, reports = self.session, []
        priors = self.navigator.hanging.priors if self.navigator.hanging else ()
        for prior in (prior for prior in priors if prior.patient == study.patient):
            signed = signed_reports(session.project, prior.images)
            own = [report for report in signed if report.reader_id == session.reader.id]
            reports += [(prior, r) for r in own + session.visibility.items(Content.TRUTH, signed)]
        return prior_compositions(reports)

    def _of_model(self, study: Study) -> dict[str, Composition]:
        """The background's density is offered once the reader has asked for the study's result."""
        database, results = self.session.project.database, {}
        for record in study.images:
            own = [s for s in every_prediction(database, record.id, maps=False) if not s.background]
            own += [s for s in self.predictions.revealed if s.image_id == record.id]
            withheld = any(s.study for s in own) and self.predictions.withholds_study(record)
            results[record] = [s for s in own if not (s.study and withheld)]
        found = model_compositions(results)
        documents = map(self.report.document_of, study.images if found else ())
        return found if all(self.predictions.visible(d, found) for d in documents) else {}
