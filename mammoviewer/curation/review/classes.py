"""What a classifier's class says of a finding."""

from dataclasses import replace

from mammoviewer.domain.finding import Basis, Finding, Kind, Pathology
from mammoviewer.domain.lexicon import birads
from mammoviewer.domain.scheme import LabelScheme
from mammoviewer.models.tasks.classes import LESION_TYPES
from mammoviewer.models.tasks.own import ATTRIBUTE, CLASS

_MARGINS = ("circumscribed", "spiculated")


def with_class(finding: Finding, task: str, name: str, scheme: LabelScheme) -> Finding:
    """The finding as it is if it has this class. A pathology is then the reviewer's opinion."""
    if task.startswith(ATTRIBUTE):
        attribute = task.removeprefix(ATTRIBUTE)
        own = (key for key in finding.descriptors if key.casefold() == attribute.casefold())
        return replace(finding, descriptors={**finding.descriptors, next(own, attribute): name})
    if task == CLASS:
        known = scheme.named(name)
        return scheme.with_class(finding, known) if known else finding
    if name in (Pathology.BENIGN, Pathology.MALIGNANT) and name != finding.pathology:
        return replace(finding, pathology=Pathology(name), basis=Basis.OPINION)
    if name in LESION_TYPES:
        margin, _, kind = name.rpartition(" ")
        if kind != finding.kind and (known := scheme.named(kind)):
            finding = scheme.with_class(finding, known)
        return birads().described(finding, "margin", margin) if margin in _MARGINS else finding
    return finding


def only_adds(before: Finding, after: Finding) -> bool:
    """Whether the change says something new of a finding, and takes back nothing that it said."""
    return (
        after != before
        and before.kind in (Kind.UNSPECIFIED, after.kind)
        and before.pathology in (Pathology.UNKNOWN, after.pathology)
        and before.label in ("", after.label)
        and all(after.descriptors.get(k) == v for k, v in before.descriptors.items() if v)
    )
