"""Taking out of an export the text that may name a patient."""

from collections.abc import Sequence
from dataclasses import replace

from mammoviewer.domain.finding import Finding
from mammoviewer.domain.image import ImageRecord
from mammoviewer.domain.reading import Reading, Role
from mammoviewer.domain.scheme import LabelClass, LabelScheme
from mammoviewer.exchange.pseudonyms import Pseudonyms, scrubbed
from mammoviewer.exchange.terms import is_vocabulary


class Scrubber:
    """Cleans an export's readings and scheme. A label that other patients have too is kept."""

    def __init__(
        self,
        exported: Sequence[tuple[ImageRecord, Reading]],
        every: Sequence[ImageRecord],
        scheme: LabelScheme,
        pseudonyms: Pseudonyms,
    ) -> None:
        """The scheme may hold words of any of the project's images, which are `every`."""
        self._pseudonyms = pseudonyms
        self._shared: set[str] = set()
        for record, reading in exported:
            given = {reading.reader.name}
            for finding in reading.findings:
                given |= {finding.method, finding.label, *finding.descriptors.values()}
            self._shared |= {t for t in given - self._shared if scrubbed(t, record) == t}
        self.scheme = self._cleaned_scheme(scheme, every)
        pairs = zip(scheme.classes, self.scheme.classes, strict=True)
        self._class_names = {old.name: new.name for old, new in pairs}

    def reading(self, reading: Reading, record: ImageRecord) -> Reading:
        reader = reading.reader
        if reader.role is Role.TRUTH:  # It may be named after a file.
            reader = replace(reader, name=self._label(reader.name, record))
        findings = tuple(self._finding(finding, record) for finding in reading.findings)
        return replace(reading, reader=reader, findings=findings)

    def _finding(self, finding: Finding, record: ImageRecord) -> Finding:
        return replace(
            finding,
            note=scrubbed(finding.note, record),
            method=self._label(finding.method, record),
            label=self._class_names.get(finding.label) or self._label(finding.label, record),
            descriptors={key: self._label(t, record) for key, t in finding.descriptors.items()},
            lesion=self._pseudonyms.of("lesion", finding.lesion),
        )

    def _is_safe(self, text: str) -> bool:
        return not text or text in self._shared or is_vocabulary(text)

    def _label(self, text: str, record: ImageRecord) -> str:
        return text if self._is_safe(text) else scrubbed(text, record)

    def _cleaned_scheme(self, scheme: LabelScheme, every: Sequence[ImageRecord]) -> LabelScheme:
        """Classes keep their places. Other names and terms that name a patient are left out."""
        cleaned = {t: t for each in scheme.classes for t in _words(each) if not self._is_safe(t)}
        joined = "\n".join(cleaned)
        for record in every:
            if scrubbed(joined, record) != joined:
                cleaned = {text: scrubbed(now, record) for text, now in cleaned.items()}
                joined = "\n".join(cleaned.values())

        def kept(texts: tuple[str, ...]) -> tuple[str, ...]:
            return tuple(text for text in texts if cleaned.get(text, text) == text)

        return LabelScheme(
            tuple(
                replace(
                    each,
                    name=each.name if kept((each.name,)) else f"{cleaned[each.name]} {number}",
                    other_names=kept(each.other_names),
                    attributes=tuple(replace(a, terms=kept(a.terms)) for a in each.attributes),
                )
                for number, each in enumerate(scheme.classes)
            )
        )


def _words(label: LabelClass) -> list[str]:
    terms = (term for attribute in label.attributes for term in attribute.terms)
    return [*[label.name] * (not label.is_built_in), *label.other_names, *terms]
