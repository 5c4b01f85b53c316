"""The classes that an import adds to the label scheme."""

from mammoviewer.domain.finding import Kind
from mammoviewer.domain.scheme import GIVEN_TYPE, LabelClass, LabelScheme
from mammoviewer.exchange.incoming.staged import Staged


def scheme_after(scheme: LabelScheme, staged: Staged) -> LabelScheme:
    """The scheme with the source's own classes."""
    given = (
        finding.descriptors.get(GIVEN_TYPE, "")
        for entry in staged.entries.values()
        for annotation in entry.annotations.values()
        for finding in annotation.findings.values()
        if finding.kind is Kind.OTHER
    )
    return scheme.joined(*staged.classes, *(LabelClass(n) for n in dict.fromkeys(given) if n))
