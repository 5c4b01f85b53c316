"""What a reviewer's answer to a suggestion changes in the project."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from mammoviewer.curation.review.classes import with_class
from mammoviewer.curation.review.suggestions import Subject, Suggestion
from mammoviewer.domain.finding import Finding, Origin
from mammoviewer.domain.outline import Outline
from mammoviewer.domain.own_columns import COLUMN_PREFIX
from mammoviewer.domain.reading import Edit, Reading
from mammoviewer.domain.taken_marks import finding_at
from mammoviewer.errors import UserError
from mammoviewer.models.tasks import NORMAL
from mammoviewer.project.rejected_marks import RejectedMarks
from mammoviewer.project.store import Project
from mammoviewer.project.verdicts import ReviewVerdict, Verdicts


@dataclass(frozen=True)
class ReviewAnswer:
    """A verdict on a suggestion, with the class or the outline that the reviewer takes."""

    suggestion: Suggestion
    verdict: ReviewVerdict
    label: str = ""
    outline: Outline | None = None
    method: str = ""
    """The models that made the outline."""

    @property
    def is_taken(self) -> bool:
        return self.verdict in (ReviewVerdict.ACCEPTED, ReviewVerdict.CORRECTED)

    @property
    def action(self) -> str:
        """For the reading's history, which so records the model of a class."""
        return f"Review of {self.suggestion.model}: {self.verdict}"

    @property
    def image_ids(self) -> tuple[int, ...]:
        """The images that it speaks of. An abnormal study's other views stay unread."""
        asked = self.suggestion
        whole = asked.study and (self.label == NORMAL or asked.subject is Subject.CELL)
        return asked.study if whole else (asked.image_id,)


def edit_for(project: Project, answer: ReviewAnswer, reading: Reading) -> Edit | None:
    """The answer's change to the reading of one of its images. A rejection changes none.

    Raises UserError if the answer does not fit the image, or would put its truth in doubt.
    """
    if not answer.is_taken or answer.suggestion.subject is Subject.CELL:
        return None
    seen = replace(reading, summary=replace(reading.summary, saw_model=True))
    edit = seen.completed(_edit(project, answer, seen))
    edit = replace(edit, summary=edit.summary or seen.summary)
    own = reading.reader.id, reading.round
    others = [
        r for r in project.readings.of_image(reading.image_id) if (r.reader.id, r.round) != own
    ]
    if doubt := project.readings.truth_among([*others, reading.after(edit)]).so_far().doubt:
        raise UserError(f"This answer was not stored: the image would be one that {doubt.value}.")
    return edit


def store_verdict(project: Project, answer: ReviewAnswer, reader_id: str, reviewer: str) -> None:
    """Store all of an answer but its edits. `reader_id` is of the reading under review."""
    _store(project, answer, reader_id, reviewer, given=True)


def withdraw_verdict(project: Project, answer: ReviewAnswer, reader_id: str) -> None:
    _store(project, answer, reader_id, "", given=False)


def _store(
    project: Project, answer: ReviewAnswer, reader_id: str, reviewer: str, *, given: bool
) -> None:
    asked, database = answer.suggestion, project.database
    with project.transaction():
        verdict = answer.verdict if given else None
        Verdicts(database).put(asked.image_id, asked.key, verdict, asked.model, reviewer)
        if asked.mark and answer.verdict is ReviewVerdict.REJECTED:
            RejectedMarks(database, asked.image_id).set(asked.mark, asked.frame, reader_id, given)
        for image_id in answer.image_ids if asked.subject is Subject.CELL else ():
            if answer.is_taken:
                _set_cell(project, answer, image_id, given)


def _set_cell(project: Project, answer: ReviewAnswer, image_id: int, given: bool) -> None:
    """A cell that another view of a study has already is never replaced."""
    wanted, finding_id = (
        answer.suggestion.task.removeprefix(COLUMN_PREFIX),
        answer.suggestion.finding_id,
    )
    names = (column.name for column in project.own_columns.all())
    name = next((each for each in names if each.casefold() == wanted.casefold()), wanted)

    def changed(row: Mapping[str, str]) -> dict[str, str]:
        rest = {key: cell for key, cell in row.items() if (key, cell) != (name, answer.label)}
        return {name: answer.label, **rest} if given else rest

    cells = project.own_columns.of(image_id)
    if finding_id:
        row = changed(cells.findings.get(finding_id, {}))
        cells = replace(cells, findings={**cells.findings, finding_id: row})
    else:
        cells = replace(cells, image=changed(cells.image))
    project.own_columns.put(image_id, cells)


def _edit(project: Project, answer: ReviewAnswer, reading: Reading) -> Edit:
    asked, summary, action = answer.suggestion, reading.summary, answer.action
    new = Finding(None, frame=asked.frame, origin=Origin.MODEL, method=answer.method or asked.model)
    if asked.subject is Subject.DENSITY:
        return Edit(action, summary=replace(summary, density=answer.label))
    if asked.subject is Subject.IMAGE and answer.label == NORMAL and reading.lesions:
        raise UserError("This image has a lesion, so it is not normal. Delete the finding first.")
    if asked.subject is Subject.REST or (asked.subject is Subject.IMAGE and answer.label == NORMAL):
        return Edit(action, summary=replace(summary, finished=True, clear=not reading.lesions))
    if asked.mark:
        if finding_at(reading, asked.frame, asked.mark):  # The reviewer has drawn it meanwhile.
            return Edit(action)
        return Edit(action, put=(replace(new, outline=answer.outline, kind=asked.mark.kind),))
    finding = reading.finding(asked.finding_id)
    if asked.subject is Subject.IMAGE:
        if len(reading.lesions) > 1:
            return Edit(action)
        finding = reading.lesions[0] if reading.lesions else new
    if finding is None:
        raise UserError("The finding that this suggestion is about has been deleted.")
    if asked.subject is Subject.OUTLINE:
        traced = replace(finding, outline=asked.outline, origin=Origin.MODEL, method=asked.model)
        return Edit(action, put=(traced,))
    return Edit(
        action, put=(with_class(finding, asked.task, answer.label, project.labels.scheme()),)
    )
