"""A label scheme with own classes, for the tests that need one."""

from mammoviewer.domain.finding import Kind
from mammoviewer.domain.scheme import Attribute, LabelClass, LabelScheme
from tests.project.samples import box

GRADE = Attribute("grade", ("low", "high"))
SCHEME = LabelScheme().joined(
    LabelClass("cyst", attributes=(GRADE, Attribute("remark"))),
    LabelClass("scar"),
    LabelClass("fibroadenoma", Kind.MASS),
    LabelClass("pectoral muscle", Kind.ANATOMY),
    LabelClass("nipple", Kind.ANATOMY),
)


def own(name, x, y=100, size=100, **fields):
    """A box of one of these classes."""
    return box(x, y, size, SCHEME.named(name).kind, label=name, **fields)


def rename(project, old, new):
    scheme = project.labels.scheme()
    project.labels.put(scheme.changed(scheme.named(old), scheme.named(old).renamed(new)))
