"""The classes of an export, and their numbers."""

from mammoviewer.domain.finding import Basis, Finding, Pathology
from mammoviewer.domain.scheme import LabelClass, descriptors_of
from mammoviewer.exchange.outgoing.dataset import Export

_PATHOLOGIES = (
    LabelClass(Pathology.UNKNOWN.value, colour="#b0bccb"),
    LabelClass(Pathology.BENIGN.value, colour="#56b4e9"),
    LabelClass(Pathology.MALIGNANT.value, colour="#ff6b6b"),
)


class ExportClasses:
    """The label scheme's classes, or else the pathologies and after them the anatomy."""

    def __init__(self, dataset: Export) -> None:
        self._scheme = dataset.scheme
        self._by_pathology = dataset.options.classes == "pathology"
        anatomy = (each for each in self._scheme.classes if not each.is_lesion)
        self.all = (*_PATHOLOGIES, *anatomy) if self._by_pathology else self._scheme.classes

    def of(self, finding: Finding) -> LabelClass:
        if self._by_pathology and finding.is_lesion:
            return next(each for each in _PATHOLOGIES if each.name == finding.pathology)
        return self._scheme.class_of(finding)

    def number(self, finding: Finding) -> int:
        """From 0. COCO's id and a label map's value are one more."""
        return self.all.index(self.of(finding))

    def attributes(self, finding: Finding) -> dict[str, str]:
        """What the finding's class in this export does not say of it."""
        said = {
            "class": finding.class_name * (self._by_pathology and finding.is_lesion),
            "pathology": finding.pathology.value * (finding.pathology is not Pathology.UNKNOWN),
            "basis": finding.basis.value * (finding.basis is not Basis.UNKNOWN),
        }
        return descriptors_of(finding) | {key: value for key, value in said.items() if value}


def red_green_blue(own: LabelClass) -> list[int]:
    return list(bytes.fromhex(own.colour[1:] or "808080"))
