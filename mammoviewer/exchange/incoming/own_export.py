"""A source that is one of our exports: its side files, and what its own project has already."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from mammoviewer.domain.finding import Finding
from mammoviewer.domain.reading import Reading
from mammoviewer.domain.scheme import GIVEN_TYPE, LabelScheme
from mammoviewer.domain.truth import standing
from mammoviewer.exchange.incoming.context import ImportContext
from mammoviewer.exchange.incoming.staged import Annotation, Entry
from mammoviewer.exchange.outgoing.datasheet import listed_checksums
from mammoviewer.exchange.pseudonyms import Pseudonyms
from mammoviewer.imaging.read import digest_of
from mammoviewer.project.store import Project
from mammoviewer.words import counted

_LISTINGS, _SHEETS = "checksums-*.sha256", "datasheet-*.md"


@dataclass(frozen=True)
class OwnExport:
    """An export's folder, with the checksums of the files that we wrote there."""

    folder: Path
    digests: dict[Path, str]

    @classmethod
    def around(cls, inner: Path) -> Self | None:
        """The export that this folder is, or is a part of."""
        for folder in (inner, *inner.parents[:2]):
            sums = (listed_checksums(path) for path in folder.glob(_LISTINGS) if path.is_file())
            digests = {folder / file: digest for each in sums for file, digest in each.items()}
            if any(file.is_relative_to(inner) for file in digests):
                return cls(folder, digests)
        return None

    def wrote(self, file: Path) -> bool:
        """Whether the file is as the export left it."""
        if file.parent == self.folder and (file.match(_LISTINGS) or file.match(_SHEETS)):
            return True
        return file in self.digests and file.is_file() and digest_of(file) == self.digests[file]

    def drop_repeats(self, context: ImportContext) -> None:
        """In the project that it came from, keep only what has been edited in the export."""
        project, staged = context.project, context.staged
        if project is None or context.options.reader or not self._is_from(project):
            return
        read = [file for file in context.consumed if file.is_file()]
        unedited, scheme, dropped = all(map(self.wrote, read)), project.labels.scheme(), 0
        by_image: dict[str, list[Entry]] = {}
        for entry in staged.entries.values():
            by_image.setdefault(entry.record.digest, []).append(entry)
        for digest, entries in by_image.items():
            record = project.images.by_digest(digest)
            held = standing(project.readings.of_image(record.id)) if record else []
            said = [each for entry in entries for each in entry.annotations.values()]
            same = next((r for r in held if unedited or _repeats(said, r, scheme)), None)
            for entry in entries:
                if record and unedited:
                    entry.rows.clear()
                if same:
                    _leave_to(same, entry, scheme)
            dropped += bool(same and said)
        if dropped:
            context.note(
                f"This export came from this project, which has its truth for "
                f"{counted(dropped, 'image')}; to add that again, name a reader (--reader NAME)"
            )

    def _is_from(self, project: Project) -> bool:
        name = Pseudonyms(project).of("project", "export").encode()
        return any(name in sheet.read_bytes() for sheet in self.folder.glob(_SHEETS))


def _leave_to(reading: Reading, entry: Entry, scheme: LabelScheme) -> None:
    """Drop the entry's findings, and give their own cells to the reading's."""
    held = {_substance(finding, scheme): finding.id for finding in reading.findings}
    staged = (finding for each in entry.annotations.values() for finding in each.findings.values())
    ids = {finding.id: held.get(_substance(finding, scheme), "") for finding in staged}
    for row in entry.rows:
        row.findings[:] = [ids[key] for key in row.findings]
    entry.annotations.clear()


def _repeats(said: Sequence[Annotation], reading: Reading, scheme: LabelScheme) -> bool:
    findings = [finding for each in said for finding in each.findings.values()]
    given, held = (sorted(_substance(f, scheme) for f in fs) for fs in (findings, reading.findings))
    own, notes = reading.summary, {"", *(finding.note for finding in reading.findings)}
    return (
        given == held
        and all(finding.note in notes for finding in findings)
        and all(each.summary.density in ("", own.density) for each in said)
        and all(each.summary.assessment in ("", own.assessment) for each in said)
        and (own.clear or not any(each.summary.clear for each in said))
    )


def _substance(finding: Finding, scheme: LabelScheme) -> str:
    """What an export keeps of a finding."""
    terms = sorted(item for item in finding.descriptors.items() if item[0] != GIVEN_TYPE)
    labels = scheme.class_of(finding).name, finding.pathology, finding.basis, terms
    return repr((labels, finding.frame, finding.outline and finding.outline.to_json()))
