"""The page that goes with an export: counts, provenance, conventions and checksums."""

import datetime
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from mammoviewer import __version__
from mammoviewer.domain.reading import Status
from mammoviewer.exchange.outgoing.dataset import (
    SEVERITIES,
    Export,
    ExportedImage,
    worst_pathology,
)
from mammoviewer.exchange.outgoing.exporters import EXPORTERS
from mammoviewer.exchange.pseudonyms import Pseudonyms
from mammoviewer.exchange.templates import templates
from mammoviewer.imaging.read import digest_of
from mammoviewer.progress import Progress


def sheet_name(format_: str) -> str:
    return f"datasheet-{format_}.md"


def write(dataset: Export, folder: Path, files: Sequence[Path], progress: Progress) -> None:
    """Adds the sheet, and the checksums of `files`, which are relative to the folder."""
    sums = []
    for index, file in enumerate(files):
        progress(index / len(files), "Computing checksums")
        sums.append(f"{digest_of(folder / file)}  {file.as_posix()}\n")
    options, listing = dataset.options, _listing(dataset.options.format)
    (folder / listing).write_text("".join(sums), encoding="utf-8", newline="\n")
    template = templates(html=False, finalize=_escaped).get_template("datasheet.md.jinja")
    sheet = template.render(
        dataset=dataset,
        options=options,
        exporter=EXPORTERS[options.format],
        version=__version__,
        source=Pseudonyms(dataset.project).of("project", "export"),
        date=datetime.date.today(),
        listing=listing,
        files=len(files),
        checksum=digest_of(folder / listing),
        **_counts(dataset.written),
    )
    (folder / sheet_name(options.format)).write_text(sheet, encoding="utf-8")


def unchanged_files(folder: Path, format_: str) -> list[Path]:
    """The files of an earlier export that nobody has edited, and no other export lists."""
    listings = {path.name: listed_checksums(path) for path in folder.glob(_listing("*").name)}
    own = listings.pop(_listing(format_).name, {})
    return [
        file
        for file, digest in own.items()
        if not any(file in other for other in listings.values())
        and (folder / file).resolve().is_relative_to(folder.resolve())
        and (folder / file).is_file()
        and digest_of(folder / file) == digest
    ]


def _listing(format_: str) -> Path:
    return Path(f"checksums-{format_}.sha256")


def listed_checksums(path: Path) -> dict[Path, str]:
    text = path.read_text(encoding="utf-8", errors="replace")
    pairs = re.findall(r"^([0-9a-f]{64})  ([^\0\n]+)$", text, re.MULTILINE)
    return {Path(name): digest for digest, name in pairs if not Path(name).is_absolute()}


def _counts(cases: Sequence[ExportedImage]) -> dict[str, object]:
    names = sorted({case.split for case in cases})
    splits = {name or "none": [c for c in cases if c.split == name] for name in names if any(names)}
    readings = [case.reading for case in cases if case.reading.reader.id]
    findings = [finding for reading in readings for finding in reading.findings]
    patients = Counter(patient for patient, _ in {(c.patient, c.split) for c in cases if c.split})
    labelled = sum(case.reading.status is Status.UNREAD for case in cases)
    severities = range(0 if labelled else 1, len(SEVERITIES))
    return {
        "labelled": labelled,
        "severities": [SEVERITIES[index] for index in severities],
        "splits": {
            name: _totals(own, severities) for name, own in (splits | {"all": cases}).items()
        },
        "kinds": Counter((f.class_name, f.pathology, f.basis) for f in findings if f.is_lesion),
        "anatomy": Counter(f.class_name for f in findings if not f.is_lesion),
        "origins": Counter((f.origin, f.method, f.saw_model) for f in findings),
        "readers": Counter((r.reader.name, r.reader.role) for r in readings),
        "finished": Counter((r.reader.name, r.reader.role) for r in readings if r.summary.finished),
        "unplaced": sum(finding.outline is None for finding in findings),
        "anonymous": sum(not case.patient for case in cases),
        "crossing": sum(bool(patient) and number > 1 for patient, number in patients.items()),
    }


def _totals(cases: Sequence[ExportedImage], severities: range) -> list[int]:
    labels = Counter(worst_pathology(case.reading) for case in cases)
    return [
        len({case.patient or case.name for case in cases}),
        len(cases),
        *(labels[index] for index in severities),
        sum(len(case.reading.lesions) for case in cases),
    ]


def _escaped(value: object) -> str:
    """Every value in the template passes here, so that no user's text is read as Markdown."""
    return re.sub(r"([\\|<>\[\]*`])", r"\\\1", " ".join(str(value).split()))
