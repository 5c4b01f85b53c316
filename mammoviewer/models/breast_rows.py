"""The rows of `assess`: one for each breast of each study."""

from collections.abc import Iterable

from mammoviewer.domain.image import ImageRecord
from mammoviewer.domain.patient import is_placeholder
from mammoviewer.domain.study import Study
from mammoviewer.domain.study_result import DENSE_SHARE, BreastResult
from mammoviewer.exchange.pseudonyms import Pseudonyms
from mammoviewer.exchange.row_names import names_of_images
from mammoviewer.models.batch import Assessment
from mammoviewer.models.result_tables import Rows
from mammoviewer.models.sources import Source
from mammoviewer.project.store import Project

_NO_SIDE = "Neither a header, a table nor a file's name says which breast this is."


class BreastRows:
    """Turns a source's assessments into rows.

    A table's own patients and studies come back as they were given. Those from DICOM headers or
    from a project are replaced by pseudonyms, unless `identify` keeps them. Without a project's
    secret key, a pseudonym is the number of the first image.
    """

    def __init__(self, source: Source, *, identify: bool) -> None:
        self._identify = identify
        project = source if isinstance(source, Project) else None
        self._pseudonyms = Pseudonyms(project) if project else None
        self._names = names_of_images(project.images.all()) if project else {}

    def of(self, assessment: Assessment) -> Rows:
        study, result = assessment.study, assessment.result
        names = {"patient": self._patient(assessment), "study": self._study(assessment)}
        rows = []
        for side in dict.fromkeys(record.header.side or "" for record in _right_first(study)):
            breast = result.breast(side) or BreastResult(side)
            listed = [i for i in assessment.listed if (i.record.header.side or "") == side]
            own = [r.id for r in study.images if (r.header.side or "") == side]
            files = [i.prompt.image for i in listed] or [self._names[i]["image"] for i in own]
            faults = [text for i in listed for text in (i.problem, i.prompt.warning) if text]
            reasons = [_NO_SIDE * (not side), breast.reason, *(f"{each}." for each in faults)]
            cells = {"reason": " ".join(filter(None, reasons)), "images": "; ".join(files)}
            rows.append(names | _values(breast) | cells)
        return rows

    def _patient(self, assessment: Assessment) -> str:
        study = assessment.study
        given = _first(image.prompt.facts.patient for image in assessment.listed)
        named = next((record for record in study.images if record.header.patient_id), None)
        if given or named is None:
            return given
        if self._identify:
            return named.header.patient_id
        if self._pseudonyms:
            return self._pseudonyms.patient(named)
        return f"patient-{study.patient.number}"

    def _study(self, assessment: Assessment) -> str:
        """What the table gives, or else what tells it from the patient's other studies."""
        study, facts = assessment.study, [image.prompt.facts for image in assessment.listed]
        if given := _first(each.study for each in facts) or _first(each.date for each in facts):
            return given
        own = _first(record.header.study_uid for record in study.images) or study.date
        if own and self._identify:
            return own
        if not own and any(not is_placeholder(each.patient) for each in facts):
            return ""
        stored = self._pseudonyms.study(study.images[0]) if self._pseudonyms else ""
        return stored or f"study-{study.images[0].id}"


def _values(breast: BreastResult) -> dict[str, object]:
    suspicion, share = breast.suspicion, breast.dense_share
    return {
        "side": breast.side,
        "suspicion": None if suspicion is None else round(suspicion, 6),
        "density": breast.density,
        DENSE_SHARE: None if share is None else round(share, 3),
        "basis": breast.basis,
    }


def _right_first(study: Study) -> list[ImageRecord]:
    return sorted(study.images, key=lambda record: ("R", "L", None).index(record.header.side))


def _first(texts: Iterable[str]) -> str:
    return next(filter(None, texts), "")
