"""The current reader's lesions: their numbers, and changing all their findings as one."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial

from mammoviewer.domain.finding import Finding, new_id
from mammoviewer.domain.image import ImageRecord
from mammoviewer.domain.lexicon import birads
from mammoviewer.domain.reading import Edit
from mammoviewer.domain.scheme import LabelClass
from mammoviewer.gui.app.navigator import StudyNavigator
from mammoviewer.gui.app.report import ReportSession
from mammoviewer.gui.state.document import Document, Undoable
from mammoviewer.gui.state.editor import Editor
from mammoviewer.gui.state.session import Session
from mammoviewer.reporting.lesions import (
    FindingOnImage,
    LinkedLesion,
    described_alike,
    lesions_of,
    numbers_on,
)

_Change = tuple[ImageRecord, Finding, Finding]
"""A finding on an image, before and after."""


def _ended_clear(document: Document, finding: Finding) -> bool:
    undoing = (step.change for step in document.history.undo)
    summaries = [edit for edit in undoing if isinstance(edit, Edit) and edit.summary]
    return any(e.summary and e.summary.clear and finding.id in e.remove for e in summaries[-1:])


class LesionEditor:
    """Links and describes lesions, also in views that are not hung. Each change is one step."""

    def __init__(
        self, session: Session, editor: Editor, navigator: StudyNavigator, report: ReportSession
    ) -> None:
        self._session, self._editor = session, editor
        self._navigator, self._report = navigator, report
        self._known: dict[int, list[LinkedLesion]] = {}
        editor.share = self._share
        report.changed.connect(self._known.clear)
        navigator.hung.connect(self._known.clear)

    def beside(self, record: ImageRecord) -> list[LinkedLesion]:
        """The lesions of the study that an image belongs to."""
        if record.id not in self._known:
            hanging = self._navigator.hanging
            hung = (hanging.study, *hanging.priors) if hanging else ()
            study = next((each for each in hung if record.id in each.image_ids), None)
            study = study or self._session.project.studies.of(record)
            self._known[record.id] = lesions_of(self._report.readings(study))
        return self._known[record.id]

    def lesion_of(self, record: ImageRecord, finding_id: str) -> LinkedLesion | None:
        return next((each for each in self.beside(record) if each.has(record, finding_id)), None)

    def numbers(self, document: Document) -> dict[str, int]:
        """The number that the report gives each of an image's findings, by the finding's id."""
        record = document.record
        return numbers_on(record, self.beside(record)) if document.reading.findings else {}

    def change(
        self,
        document: Document,
        finding: Finding,
        action: str,
        change: Callable[[Finding], Finding],
    ) -> None:
        """Change a finding's lesion in every view."""
        placed = self._placed(document.record, finding)
        self._apply(document, action, [(record, f, change(f)) for record, f in placed])

    def set_class(self, document: Document, finding: Finding, own: LabelClass) -> None:
        """An image whose "clear" ended only as this was drawn is clear again if it is anatomy."""
        change, reading = partial(self._session.scheme.with_class, new=own), document.reading
        if not own.is_lesion and reading.lesions == (finding,) and _ended_clear(document, finding):
            summary = replace(reading.summary, clear=True)
            self._editor.apply(document, Edit("Set type", (change(finding),), summary=summary))
        else:
            self.change(document, finding, "Set type", change)

    def describe(
        self, document: Document, finding: Finding, action: str, values: Mapping[str, str]
    ) -> None:
        def described(finding: Finding) -> Finding:
            for name, value in values.items():
                finding = birads().described(finding, name, value)
            return finding

        self.change(document, finding, action, described)

    def link(self, document: Document, finding: Finding, partner: FindingOnImage) -> None:
        """Make a finding one lesion with another, each filling the other's gaps."""
        own, theirs = self._placed(document.record, finding), self._placed(*partner)
        if any(seen in own for seen in theirs):
            return
        # Another partner in the same view replaces the one before.
        replaces = {record.id for record, _ in own} & {record.id for record, _ in theirs}
        own = [FindingOnImage(document.record, finding)] if replaces else own
        lesion = LinkedLesion(0, "", (*own, *theirs))
        key = partner.finding.lesion or ("" if replaces else finding.lesion) or new_id()
        pairs = zip(lesion.placed, lesion.findings, strict=True)
        changes = [(record, old, replace(new, lesion=key)) for (record, old), new in pairs]
        self._apply(document, "Link lesion", changes)

    def _share(self, document: Document, edit: Edit) -> Undoable | None:
        """Store an edit that describes a linked finding, in all its views. Else do nothing."""
        old = document.reading.finding(edit.put[0].id) if len(edit.put) == 1 else None
        if old is None or edit.remove or not old.lesion or old.lesion != edit.put[0].lesion:
            return None
        new = edit.put[0]
        changes = [
            (record, other, changed)
            for record, other in self._placed(document.record, old)
            if (record.id, other.id) != (document.record.id, old.id)
            and (changed := described_alike(other, old, new)) != other
        ]
        return (
            self._store([(document.record, old, new), *changes], edit.action) if changes else None
        )

    def _placed(self, record: ImageRecord, finding: Finding) -> Sequence[FindingOnImage]:
        lesion = self.lesion_of(record, finding.id) if finding.lesion else None
        return lesion.placed if lesion else (FindingOnImage(record, finding),)

    def _apply(self, document: Document, action: str, changes: list[_Change]) -> None:
        changes = [change for change in changes if change[1] != change[2]]
        if changes:
            self._editor.record(document.history, action, self._store(changes, action))

    def _store(self, changes: Sequence[_Change], action: str) -> Undoable:
        """Change findings on several images, or if one is locked, none."""
        edits: dict[int, tuple[Document, Edit]] = {}
        for record, before, after in changes:
            document, edit = edits.get(record.id) or (
                self._report.document_of(record),
                Edit(action),
            )
            if current := document.reading.finding(before.id):
                put = (*edit.put, current.changed_like(before, after))
                edits[record.id] = document, replace(edit, put=put)
        for document, edit in edits.values():
            self._editor.check(document, edit)
        for document, edit in edits.values():
            self._editor.write(document, edit)
        return partial(self._store, [(record, after, before) for record, before, after in changes])
