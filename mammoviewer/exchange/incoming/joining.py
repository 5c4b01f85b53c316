"""Making one truth of what several tables and files of an import say of an image."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace

from mammoviewer.domain.assessment import graver, is_abnormal
from mammoviewer.domain.finding import Basis, Finding, Kind, Pathology
from mammoviewer.domain.scheme import GIVEN_TYPE, LabelScheme
from mammoviewer.exchange.incoming.classes import with_classes_of
from mammoviewer.exchange.incoming.context import ImportContext
from mammoviewer.exchange.incoming.staged import Annotation, Entry
from mammoviewer.words import counted

IsLesion = Callable[[Finding], bool]


def join_labels(context: ImportContext) -> None:
    staged = context.staged
    every = [each for entry in staged.entries.values() for each in entry.annotations.values()]
    if not any(each.general or each.negative for each in every):
        return
    scheme = with_classes_of(
        context.project.labels.scheme() if context.project else LabelScheme(),
        [finding for each in every for finding in each.findings.values()],
        staged.classes,
    )

    def is_lesion(finding: Finding) -> bool:
        return scheme.applied(finding).is_lesion

    abnormal = shared = 0
    for entry in staged.entries.values():
        by_reader = defaultdict(list)
        for (reader, _), annotation in entry.annotations.items():
            by_reader[reader].append(annotation)
        for annotations in by_reader.values():
            shared += _describe_outlines(entry, annotations, is_lesion)
            abnormal += _settle(annotations, is_lesion)
    if abnormal:
        context.note(
            f"Images with no finding and a BI-RADS assessment of 0 or 3 to 6, which stay unread: "
            f"{abnormal:,}"
        )
    if shared:
        context.note(
            f"In {counted(shared, 'image')}, several outlines share the pathology that a table "
            "gives the image or the breast"
        )


def _settle(annotations: Sequence[Annotation], is_lesion: IsLesion) -> bool:
    """Decide whether the image is clear. Returns whether its assessment has kept it from that."""
    assessment = ""
    for each in annotations:
        assessment = graver(assessment, each.summary.assessment)
    found = any(is_lesion(f) for each in annotations for f in each.findings.values())
    negative = not found and any(each.negative for each in annotations)
    clear = not found and any(each.summary.clear for each in annotations)
    clear |= negative and not is_abnormal(assessment)
    for each in annotations:
        own = clear and (each.negative or each.summary.clear)
        given = each.summary.assessment and assessment
        each.summary = replace(each.summary, clear=own, assessment=given)
        if own:
            clear = False  # One source says it, so that it is counted once.
    return negative and not any(each.summary.clear for each in annotations)


def _describe_outlines(
    entry: Entry, annotations: Sequence[Annotation], is_lesion: IsLesion
) -> bool:
    """Give a label table's findings to the other files' findings, where it is clear how.

    Returns whether several of those got their pathology from one.
    """
    shared = False
    for table in dict.fromkeys(name for each in annotations for name in each.general.values()):
        lesions = [(a, f) for a in annotations for f in a.findings.values() if is_lesion(f)]
        labels = [(a, f) for a, f in lesions if a.general.get(f.id) == table]
        others = [(a, f) for a, f in lesions if a.general.get(f.id) != table]
        for home, other in others:
            fitting = [label for _, label in labels if _may_be_one(label, other)]
            home.findings[other.id] = _described(other, fitting)
        for home, label in labels:
            before = [f for _, f in others if _may_be_one(label, f)]
            after = (a.findings[f.id] for a, f in others if _may_be_one(label, f))
            if heirs := [finding.id for finding in after if _says(finding, label)]:
                del home.findings[label.id]
                unknown = [f for f in before if f.pathology is Pathology.UNKNOWN]
                shared |= len(unknown) > 1 and label.pathology is Pathology.MALIGNANT
                for row in (row for row in entry.rows if label.id in row.findings):
                    row.findings[:] = [*(key for key in row.findings if key != label.id), *heirs]
    return shared


def _may_be_one(a: Finding, b: Finding) -> bool:
    kinds = {a.kind, b.kind} - {Kind.UNSPECIFIED}
    return len(kinds) < 2 and len({a.pathology, b.pathology} - {Pathology.UNKNOWN}) < 2


def _says(finding: Finding, label: Finding) -> bool:
    same_kind = label.kind in (Kind.UNSPECIFIED, finding.kind)
    return same_kind and label.pathology in (Pathology.UNKNOWN, finding.pathology)


def _described(finding: Finding, labels: Sequence[Finding]) -> Finding:
    """The finding with what it lacks, as far as the labels agree."""
    kinds, pathologies = {f.kind for f in labels}, {f.pathology for f in labels}
    if len(labels) == 1:
        given = dict(labels[0].descriptors)
        if finding.kind is not Kind.UNSPECIFIED:
            given.pop(GIVEN_TYPE, None)
        finding = replace(
            finding,
            descriptors={**given, **finding.descriptors},
            note=finding.note or labels[0].note,
            lesion=finding.lesion or labels[0].lesion,
        )
    if len(kinds) == 1 and finding.kind is Kind.UNSPECIFIED:
        finding = replace(finding, kind=kinds.pop())
    if len(pathologies) == 1 and pathologies != {Pathology.UNKNOWN}:
        basis = labels[0].basis if finding.basis is Basis.UNKNOWN else finding.basis
        finding = replace(finding, pathology=pathologies.pop(), basis=basis)
    return finding
