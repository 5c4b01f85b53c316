"""What a table's row says of a finding, or of its images as a whole."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from mammoviewer.domain.finding import Basis, Finding, Kind, Pathology
from mammoviewer.domain.lexicon import SEPARATOR
from mammoviewer.domain.reading import Status
from mammoviewer.exchange import terms
from mammoviewer.exchange.columns import DESCRIPTOR_PREFIX, DESCRIPTORS, IMAGE_KEY
from mammoviewer.exchange.incoming.context import ImportContext
from mammoviewer.exchange.table import TableRow, key_of
from mammoviewer.exchange.text import RowError, quoted

_LIST = re.compile(r"\[(.*)\]")
_VAGUE = (Kind.UNSPECIFIED, Kind.OTHER)


@dataclass(frozen=True)
class RowLabels:
    """A row's labels."""

    findings: Sequence[Finding] = ()
    """Without a place: one for each type that the row names."""
    clear: bool = False
    negative: bool = False
    """It found nothing, which makes an image clear unless other labels speak against that."""
    density: str = ""
    assessment: str = ""


def says_normal(row: TableRow) -> bool:
    return any(map(terms.is_normal, map(row.text, ("finding", "pathology", "label"))))


def labels_of(context: ImportContext, row: TableRow, *, has_place: bool) -> RowLabels:
    """Raises RowError."""
    kind, pathology, label = map(row.text, ("finding", "pathology", "label"))
    assessment, overall = (terms.category(row.text(f)) for f in ("assessment", "image_assessment"))
    normal = says_normal(row) or (not has_place and terms.yes_or_no(kind) is False)
    denied = next(filter(terms.denies, (kind, label)), "")
    negative = terms.is_negative(assessment) or terms.is_negative(overall)
    finding = _finding(row, assessment, pathology or _flagged(row, benign=not negative))
    if normal and (has_place or finding.pathology is Pathology.MALIGNANT):
        raise RowError("calls the image normal, and also gives a finding")
    if denied and not (normal or has_place or finding.pathology is not Pathology.UNKNOWN):
        if not negative:
            context.warn(
                f"{quoted(denied)} is no finding, and does not say that the image is normal"
            )
        kind = label = ""
    kinds = _kinds(kind, whole=IMAGE_KEY in row.fields)
    given = (*kinds, row.text("mask"), row.text("margin"), row.text("morphology"))
    found = not normal and (has_place or any(given) or _is_understood(finding, pathology))
    if not normal and not found and (pathology or label):
        is_flag = terms.yes_or_no(pathology or label) is not None
        hint = "; for 1 and 0, map it to the field malignant, or to cancer" * is_flag
        raise RowError(f"{quoted(pathology or label)} is not normal, benign or malignant{hint}")
    if found and not terms.knows_pathology(pathology):
        context.warn(
            f"pathology {quoted(pathology)} is not benign or malignant; it is left unknown"
        )
    findings = [_of_kind(finding, each) for each in kinds or [""]] if found else []
    cancer = terms.yes_or_no(row.text("cancer"))
    if cancer is not None:
        findings = _with_cancer(findings, cancer, row)
    negative |= normal or (cancer is False and context.options.empty_is_clear)
    if cancer is False and not (findings or negative):
        context.note(
            "An image with no cancer may have benign findings, so it stays unread; train on the "
            "column (--task column:NAME), or count such images as clear (--empty-is-clear)"
        )
    status = key_of(row.text("status"))
    return RowLabels(
        findings,
        clear=status == Status.CLEAR,
        negative=negative and not findings and status != Status.UNREAD,
        density=terms.category(row.text("density")),
        assessment=overall or ("" if found else assessment),
    )


def as_one(findings: Sequence[Finding]) -> Finding:
    """For one place that has several types: a mass comes first, and the others are associated."""
    main, *others = sorted(findings, key=lambda f: (f.kind in _VAGUE, f.kind is not Kind.MASS))
    words = [other.descriptors.get("given_type", other.kind.value) for other in others]
    associated = {"associated": SEPARATOR.join(words)} if words else {}
    return replace(main, descriptors={**associated, **main.descriptors})


def _flagged(row: TableRow, *, benign: bool) -> str:
    flag = row.text("malignant")
    return {True: "malignant", False: "benign" * benign, None: flag}[terms.yes_or_no(flag)]


def _with_cancer(findings: list[Finding], cancer: bool, row: TableRow) -> list[Finding]:
    """The breast's outcome. A cancer is a finding even if no view shows it; its absence is none."""
    pathology = Pathology.MALIGNANT if cancer else Pathology.BENIGN
    if cancer and not findings:
        return [Finding(None, pathology=pathology, basis=terms.basis_of(row.text("basis")))]
    unknown = Pathology.UNKNOWN
    return [replace(f, pathology=pathology) if f.pathology is unknown else f for f in findings]


def _kinds(cell: str, *, whole: bool) -> list[str]:
    """The types in a cell such as `mass+calcification` or `['Mass', 'Asymmetry']`."""
    if whole:
        parts = [cell]
    elif listed := _LIST.fullmatch(cell):
        parts = [part.strip("'\" ") for part in listed[1].split(",")]
    else:
        parts = [part.strip() for part in re.split(r"[+;|,&]| and ", cell)]
        if any(terms.labelled(part).kind in _VAGUE for part in parts):
            parts = [cell]
    return list(dict.fromkeys(filter(None, parts)))


def _of_kind(finding: Finding, kind: str) -> Finding:
    if not kind or terms.yes_or_no(kind) is not None:
        return finding
    named = terms.labelled(kind)
    if named.kind is Kind.UNSPECIFIED:
        return finding
    return replace(
        finding, kind=named.kind, descriptors={**named.descriptors, **finding.descriptors}
    )


def _is_understood(finding: Finding, pathology: str) -> bool:
    named = finding.pathology is not Pathology.UNKNOWN or finding.kind not in _VAGUE
    return named or (bool(pathology) and terms.knows_pathology(pathology))


def _finding(row: TableRow, assessment: str, pathology: str) -> Finding:
    """All but the type in the column `finding`."""
    finding = terms.labelled("", pathology, assessment=assessment)
    label, kind = terms.from_label(row.text("label")), row.text("finding")
    if terms.yes_or_no(kind) is not None or terms.labelled(kind).kind is Kind.UNSPECIFIED:
        descriptors = {**label.descriptors, **finding.descriptors}
        finding = replace(finding, kind=label.kind, descriptors=descriptors)
    if finding.pathology is Pathology.UNKNOWN:
        finding = replace(finding, pathology=label.pathology)
    named = {name.removeprefix("mass_"): terms.category(row.text(name)) for name in DESCRIPTORS}
    for name in row.fields:
        if name.startswith(DESCRIPTOR_PREFIX):
            named[name.removeprefix(DESCRIPTOR_PREFIX)] = row.text(name)
    patient, lesion = row.text("patient_id"), row.text("lesion")
    basis = terms.basis_of(row.text("basis")) if row.text("basis") else finding.basis
    of_a_model = "reason" in row.fields
    return replace(
        finding,
        descriptors={**finding.descriptors, **{name: term for name, term in named.items() if term}},
        basis=Basis.OPINION if of_a_model else basis,
        saw_model=of_a_model,
        note=row.text("note"),
        edition=row.text("edition"),
        lesion=lesion and f"{patient}/{lesion}",  # Lesions are often numbered within a patient.
    )
