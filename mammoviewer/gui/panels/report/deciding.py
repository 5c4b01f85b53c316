"""The commands that sign the open study, and the one that takes a signature back."""

import math
import time
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import replace

from PySide6.QtCore import QObject, QTimer, Signal

from mammoviewer.domain.image import ImageRecord
from mammoviewer.domain.reading import Edit, Role
from mammoviewer.domain.study import Study
from mammoviewer.errors import UserError
from mammoviewer.gui.app.commands import Commands
from mammoviewer.gui.app.navigator import StudyNavigator
from mammoviewer.gui.app.opener import OPENING
from mammoviewer.gui.app.report import ReportSession
from mammoviewer.gui.app.window import MainWindow
from mammoviewer.gui.canvas.grid import ViewportGrid
from mammoviewer.gui.panels.report.dialogs import FinishDialog
from mammoviewer.gui.panels.report.signer import Signer, study_words
from mammoviewer.gui.panels.report.templates import Templates
from mammoviewer.gui.state.catalogue import MODEL_JOBS
from mammoviewer.gui.state.editor import Editor
from mammoviewer.gui.state.session import Session
from mammoviewer.project.reports import Reports
from mammoviewer.reporting.checks import doubts, gaps, missing_views
from mammoviewer.reporting.composition import Composition, own_compositions
from mammoviewer.reporting.conclusion import completed
from mammoviewer.reporting.decisions import Decision, OpenDraft
from mammoviewer.reporting.signing import take_back

DOUBLE_PRESS_SECONDS = 0.7
"""A study that a decision opened is not signed before it has been on screen for this long, and
a warning is not overruled sooner."""
_REFRESH_MS = 60
_MESSAGE = "decision"


class Deciding(QObject):
    """Whatever speaks against a decision is said in the banner, and nothing is signed."""

    side_wanted = Signal(object)
    """The sides that are suggested for a recall. The answer is a call of `recall`."""

    def __init__(
        self,
        session: Session,
        editor: Editor,
        window: MainWindow,
        canvas: ViewportGrid,
        navigator: StudyNavigator,
        commands: Commands,
        report: ReportSession,
        signer: Signer,
        templates: Templates,
    ) -> None:
        super().__init__(session)
        self._session, self._editor, self._window = session, editor, window
        self._canvas, self._navigator, self._commands = canvas, navigator, commands
        self._report, self._signer = report, signer
        self._templates = templates
        self.shown: Callable[[], Mapping[str, Composition]] = dict
        """Gives the compositions that are on screen."""
        self._warned: set[Hashable] = set()
        self._warned_at = -math.inf
        self._opened: Study | None = None
        self._shown_since_signing = False
        self._refresh = QTimer(self, singleShot=True, interval=_REFRESH_MS)
        self._refresh.timeout.connect(lambda: session.refresh(force=True))
        session.closing.connect(self._refresh.stop)
        navigator.leaving.connect(self._leave)
        session.reader_changed.connect(self._warned.clear)
        navigator.shown.connect(self._note_shown)
        signer.signed.connect(self._follow_signature)

    def normal(self) -> None:
        again = f"Press {self._commands.key_of('report.normal')} again to sign it as normal."
        if lost := self._not_loaded():
            self._window.warn(f"Not signed as normal: {lost}.", _MESSAGE)
            return
        self._decide(OpenDraft.normal, "Not signed as normal", again)

    def ask_side(self) -> None:
        if draft := self._open_draft("Not recalled"):
            self.side_wanted.emit(draft.suggested_sides())

    def recall(self, sides: Sequence[str]) -> None:
        again = f"Press {'B' if len(sides) > 1 else sides[0]} again to sign the recall."
        if self._decide(lambda draft: draft.recall(sides), "Not recalled", again):
            self.ask_side()

    def ask_finish(self, show_form: Callable[[], None]) -> None:
        self._editor.store_typing.emit()
        self._report.require_stored()
        draft, study = self._report.report(), self._report.readings()
        if draft is None or self._signer.busy:
            return
        if draft.finished:
            raise UserError("The report is finished already; add an addendum to change it")
        report = completed(draft, study.study, self._navigator.comparison())
        if missing := gaps(report, study):
            show_form()
            self._window.warn(f"The report still lacks {', '.join(missing)}.", "report gaps")
            return
        self._window.banner.clear("report gaps")
        found = (*doubts(report, study), *self._cautions().values())
        self._ask(Decision(study, draft, report, found), self._stay)

    def take_back(self) -> None:
        signature, session = self._signer.last, self._session
        if signature is None or self._signer.busy:
            raise UserError("There is no signature to take back. An earlier one needs an addendum")
        self._report.require_stored()
        study = signature.after.study
        for record in study.images if self._shown_since_signing else ():
            self._editor.check(self._report.document_of(record), Edit("Take back"))
        take_back(signature)
        self._signer.forget()
        session.refresh(force=True)
        self._navigator.open_study(study.images[0].id)
        self._window.notify("The signature is taken back")

    def _decide(self, make: Callable[[OpenDraft], Decision], refusal: str, again: str) -> bool:
        """Returns whether it stopped at a warning, which the same key then overrules."""
        if (draft := self._open_draft(refusal)) is None:
            return False
        try:
            decision = make(draft)
        except UserError as error:
            self._window.warn(f"{refusal}: {error}.", _MESSAGE)
            return False
        warnings = self._cautions() | {(again, doubt): doubt for doubt in decision.doubts}
        if warnings.keys() - self._warned:
            self._warned.update(warnings)
            self._warned_at = time.monotonic()
            self._window.warn(" ".join([*warnings.values(), again]), _MESSAGE)
            return True
        if warnings and time.monotonic() - self._warned_at < DOUBLE_PRESS_SECONDS:
            return True
        if author := self._signer.author():
            self._signer.sign(decision, author, self._go_on)
        else:
            self._ask(replace(decision, doubts=()), self._go_on)
        return False

    def _open_draft(self, refusal: str) -> OpenDraft | None:
        if self._signer.busy:
            return None
        self._editor.store_typing.emit()
        self._report.store_typed()
        draft, study = self._report.report(), self._report.readings()
        if draft is None:
            return None
        if why := "it is signed already" if draft.finished else self._obstacle():
            self._window.warn(f"{refusal}: {why}.", _MESSAGE)
            return None
        seconds = self._navigator.seconds_shown(study.study)
        if seconds is None or (study.study == self._opened and seconds < DOUBLE_PRESS_SECONDS):
            self._window.notify(f"{refusal}: this study has only just opened")
            return None
        suggested = {side: one for side, one in self.shown().items() if one.source}
        compositions = suggested | own_compositions(draft, study)
        comparison = self._navigator.comparison()
        return OpenDraft(study, draft, compositions, comparison, self._templates.all())

    def _obstacle(self) -> str:
        session = self._session
        if session.author or session.reader.role is not Role.PERSON:
            return "you are editing a reading that is not your own"
        outlining = any(job.work == MODEL_JOBS + "outline" for job in session.jobs.active)
        if outlining or self._canvas.tool.busy or any(d.draft for d in session.documents):
            return "a finding is being drawn"
        return ""

    def _not_loaded(self) -> str:
        navigator = self._navigator
        views = filter(None, (_views(navigator.failed(), navigator.study), *navigator.damaged()))
        return (names := ", ".join(views)) and f"{names} could not be loaded"

    def _cautions(self) -> dict[Hashable, str]:
        """What the reader may have overlooked, whatever the decision, by topic."""
        navigator, hanging, found = self._navigator, self._navigator.hanging, dict[Hashable, str]()
        if hanging is None:
            return found
        if lost := self._not_loaded():
            found["lost"] = f"{lost}."
        failed, damaged = navigator.failed(), navigator.damaged()
        if unseen := [record for record in navigator.unseen() if record not in failed]:
            found["unseen"] = f"You have not been shown {_views(unseen, hanging.study)}."
        arriving = any(job.title == OPENING for job in self._session.jobs.active)
        lacking = missing_views(hanging.study, both_breasts=arriving)
        if lacking := [view for view in lacking if view not in damaged]:
            later = " Files are still being opened." * arriving
            found["missing"] = f"The study has no {' and no '.join(lacking)}.{later}"
        if all(viewport.slot.prior for viewport in self._canvas.filled()):
            found["swapped"] = "Only the prior is on screen, but the current study would be signed."
        for prior in hanging.priors:
            own = self._report.readings(prior)
            reports = Reports(self._session.project, prior.images, own.reader, own.round)
            if any(reading.lesions for _, reading in own) and not reports.get().finished:
                found[prior.date] = (
                    f"You have drawn on the prior of {prior.date}, which is not in this report."
                )
        return found

    def _ask(self, decision: Decision, then: Callable[[], object]) -> None:
        study, reader = decision.study.study, self._session.reader

        def sign(author: str) -> None:
            if (self._navigator.study, self._session.reader) != (study, reader):
                raise UserError("Not signed: another study has been opened meanwhile")
            self._signer.remember(author)
            self._signer.sign(decision, author, then)

        words = study_words(self._session.visibility, study)
        self._window.show_dialog(FinishDialog(words, decision, self._signer.author(), sign))

    def _go_on(self) -> None:
        assert self._signer.last
        signed = self._signer.last.after.study
        if not self._navigator.next_to_read():
            self._stay()
            self._window.notify("The report is signed. No study in the list is left to read")
            return
        self._opened = self._navigator.study
        if any(document.record.id in signed.image_ids for document in self._session.documents):
            self._session.refresh(force=True)

    def _stay(self) -> None:
        self._shown_since_signing = True
        self._refresh.stop()
        self._session.refresh(force=True)
        self._window.notify("The report is signed")

    def _follow_signature(self) -> None:
        """The lists take a signature in after the next study has been painted."""
        self._shown_since_signing = False
        self._window.banner.clear(_MESSAGE)
        self._refresh.start()

    def _note_shown(self) -> None:
        last = self._signer.last
        if last and self._navigator.seconds_shown(last.after.study) is not None:
            self._shown_since_signing = True

    def _leave(self) -> None:
        self._warned.clear()
        self._opened = None


def _views(records: Sequence[ImageRecord], study: Study | None) -> str:
    """Such as `LCC, a further RCC`."""
    standard = study.standard if study else ()
    taken = {record.header.title for record in standard}

    def name(record: ImageRecord) -> str:
        title = record.header.title or "an image with no view"
        return f"a further {title}" if title in taken and record not in standard else title

    return ", ".join(dict.fromkeys(map(name, records)))
