"""What an import would do, for showing before it is stored."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from mammoviewer.domain.finding import Finding, Kind
from mammoviewer.domain.scheme import GIVEN_TYPE
from mammoviewer.exchange.incoming.importing import opened_if_there, stage_source
from mammoviewer.exchange.incoming.staged import Entry, ImportOptions, Staged
from mammoviewer.exchange.incoming.store import ImportOutcome, foresee
from mammoviewer.exchange.text import FormatError
from mammoviewer.progress import Progress, portion, silent


@dataclass
class Preview:
    """A staged source, and what storing it would change."""

    staged: Staged
    outcome: ImportOutcome = field(default_factory=ImportOutcome)
    error: str = ""
    """Why the source cannot be used as it is. Mapping a table's columns may mend that."""


def preview(
    source: Path,
    project: Path,
    options: ImportOptions,
    earlier: Staged | None = None,
    progress: Progress = silent,
) -> Preview:
    """Stage a source and compare it with the project. What `earlier` has read is reused."""
    staged = Staged(source)
    if earlier:
        staged.seen = earlier.seen | {path: e.record for path, e in earlier.entries.items()}
    try:
        stage_source(source, project, options, portion(progress, 0, 0.95), into=staged)
    except FormatError as error:
        staged.entries.clear()
        return Preview(staged, error=str(error))
    with opened_if_there(project) as existing:
        return Preview(staged, foresee(staged, existing, portion(progress, 0.95, 1)))


def truth_in_words(entry: Entry) -> str:
    """Such as `2 × benign mass, malignant calcification`, or `clear`."""
    annotations = entry.annotations.values()
    names = Counter(_in_words(f) for each in annotations for f in each.findings.values())
    words = [name if n == 1 else f"{n} × {name}" for name, n in names.items()]
    if any(each.summary.clear for each in annotations) and not entry.incomplete:
        words.insert(0, "clear")
    return ", ".join(words) or "unread"


def _in_words(finding: Finding) -> str:
    name = finding.class_name
    if name in (Kind.UNSPECIFIED, Kind.OTHER):
        name = finding.descriptors.get(GIVEN_TYPE, "finding")
    pathology = "" if finding.pathology == "unknown" else f"{finding.pathology} "
    return pathology + name + ("" if finding.outline else " (no place)")
