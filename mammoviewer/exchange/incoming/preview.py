"""What an import would do, for showing before it is stored."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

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
    findings = [
        finding
        for annotation in entry.annotations.values()
        for finding in annotation.findings.values()
    ]
    if not findings:
        return "clear" if entry.is_read and not entry.incomplete else "unread"
    names = Counter(
        ("" if f.pathology == "unknown" else f"{f.pathology} ")
        + ("finding" if f.kind in ("unspecified", "other") else f.kind)
        + ("" if f.outline else " (no place)")
        for f in findings
    )
    return ", ".join(name if n == 1 else f"{n} × {name}" for name, n in names.items())
