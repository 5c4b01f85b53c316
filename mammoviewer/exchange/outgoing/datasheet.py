"""The page that goes with an export: counts, provenance, conventions and checksums."""

import datetime
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

from mammoviewer import __version__
from mammoviewer.exchange.outgoing.dataset import GRAVITY, Case, Dataset, gravest
from mammoviewer.exchange.outgoing.exporters import EXPORTERS
from mammoviewer.imaging.read import digest_of
from mammoviewer.progress import Progress

_CONVENTIONS = (
    "Coordinates are in stored pixels: x is the column, y the row, and (0, 0) the outer corner of "
    "the first pixel. They do not follow the way that a viewer flips or turns the image.",
    "A pixel belongs to an outline if its centre lies inside. A point marks the pixel it lies in.",
    "An image is here only if it was read. One without findings was read and found clear.",
    "Descriptors, densities and assessments keep the terms of whoever gave them.",
    "Frames count from 0, in stored order.",
)
_PICTURES = (
    "Pictures are PNG files with no header, in stored orientation, after the file's default "
    "window, with tissue bright. Everything outside the breast is set to 0, and so is burned-in "
    "text wherever it was found."
)


def sheet_name(format_: str) -> str:
    return f"datasheet-{format_}.md"


def write(dataset: Dataset, folder: Path, files: Sequence[Path], progress: Progress) -> None:
    """Adds the sheet, and the checksums of `files`, which are relative to the folder."""
    sums = []
    for index, file in enumerate(files):
        progress(index / len(files), "Computing checksums")
        sums.append(f"{digest_of(folder / file)}  {file.as_posix()}\n")
    options = dataset.options
    listing, sheet = _listing(options.format), Path(sheet_name(options.format))
    (folder / listing).write_text("".join(sums), encoding="utf-8", newline="\n")
    exporter = EXPORTERS[options.format]
    readings = (
        ()
        if exporter.of_models
        else (_counts(dataset), _provenance(dataset), _conventions(dataset))
    )
    sections = (
        f"# Data sheet\n\nExported as `{options.format}` by MammoViewer {__version__} on "
        f"{datetime.date.today().isoformat()}. {exporter.holds}",
        *readings,
        "## Identity\n\n" + _identity(dataset, exporter.dicom),
        f"## Checksums\n\n`{listing}` lists the SHA-256 of each of the {len(files):,} files; check "
        f"them with `sha256sum -c {listing}`. Its own SHA-256 is `{digest_of(folder / listing)}`.",
    )
    (folder / sheet).write_text("\n\n".join(sections) + "\n", encoding="utf-8")


def unchanged_files(folder: Path, format_: str) -> list[Path]:
    """The files of an earlier export that nobody has edited, and no other export lists."""
    listings = {path.name: _listed(path) for path in folder.glob(_listing("*").name)}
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


def _listed(path: Path) -> dict[Path, str]:
    text = path.read_text(encoding="utf-8", errors="replace")
    pairs = re.findall(r"^([0-9a-f]{64})  ([^\0\n]+)$", text, re.MULTILINE)
    return {Path(name): digest for digest, name in pairs if not Path(name).is_absolute()}


def _counts(dataset: Dataset) -> str:
    cases, options = dataset.written, dataset.options
    splits = sorted({case.split for case in cases})
    groups = {split or "none": [c for c in cases if c.split == split] for split in splits}
    groups = (groups if any(splits) else {}) | {"all": cases}
    head = ("Split", "Patients", "Images", *(f"Images: {name}" for name in GRAVITY), "Findings")
    text = "## Counts\n\n" + _table(head, ((name, *_tally(own)) for name, own in groups.items()))
    findings = [finding for case in cases for finding in case.reading.findings]
    kinds = Counter((f.kind, f.pathology, f.basis) for f in findings)
    rows = ((*key, number) for key, number in sorted(kinds.items()))
    text += "\n\n" + _table(("Finding", "Pathology", "Basis", "Count"), rows)
    patients = Counter(patient for patient, _ in {(c.patient, c.split) for c in cases if c.split})
    crossing = sum(bool(patient) and number > 1 for patient, number in patients.items())
    shares = "/".join(f"{share:g}" for share in options.splits)
    lines = [
        "An image counts under the gravest pathology among its findings.",
        f"Unread images, which are not in this export: {dataset.unread:,}.",
        f"Findings without a place: {sum(f.outline is None for f in findings):,}.",
        f"Images without a patient id, which count as a patient each: "
        f"{sum(not case.patient for case in cases):,}.",
    ]
    if shares:
        lines.append(f"Split {shares} by patient, stratified by pathology, seed {options.seed}.")
    elif any(splits):
        lines.append(f"The splits are the project's. Patients in more than one: {crossing:,}.")
    lines += [f"Left out: {name}, because {cause}." for name, cause in dataset.left_out.items()]
    return text + "\n\n" + _bullets(lines)


def _tally(cases: Sequence[Case]) -> list[int]:
    labels = Counter(gravest(case.reading) for case in cases)
    return [
        len({case.patient or case.name for case in cases}),
        len(cases),
        *(labels[index] for index in range(len(GRAVITY))),
        sum(len(case.reading.findings) for case in cases),
    ]


def _provenance(dataset: Dataset) -> str:
    readings = [case.reading for case in dataset.written]
    readers = Counter((r.reader.name, r.reader.role) for r in readings)
    finished = Counter((r.reader.name, r.reader.role) for r in readings if r.summary.finished)
    made = Counter((f.origin, f.method, f.saw_model) for r in readings for f in r.findings)
    return "## Provenance\n\n" + "\n\n".join(
        (
            _table(
                ("Reader", "Role", "Images", "Marked as finished"),
                ((*key, number, finished[key]) for key, number in readers.items()),
            ),
            _table(
                ("Origin", "Tool or source", "A model's result had been seen", "Findings"),
                ((a, b, "yes" if saw else "no", n) for (a, b, saw), n in sorted(made.items())),
            ),
            "The terms of use of the source images and labels apply to this export too.",
        )
    )


def _conventions(dataset: Dataset) -> str:
    options = dataset.options
    pictures = options.format == "crops" or (options.images and not EXPORTERS[options.format].dicom)
    return "## Conventions\n\n" + _bullets([*_CONVENTIONS, *[_PICTURES] * pictures])


def _identity(dataset: Dataset, dicom: bool) -> str:
    if dicom:
        return "DICOM objects go back to the archive, so **they name their patient**."
    notes = " **Notes are included**, and may name people." if dataset.options.notes else ""
    if dataset.options.identify:
        return "**File names and patient ids are the originals**, as was asked." + notes
    return (
        "There are no names, dates, patient ids or source paths. Patients, studies and lesions "
        "have keyed pseudonyms. `img-` is followed by the first 16 digits of the source file's "
        "SHA-256." + notes
    )


def _table(head: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = (head, ["---"] * len(head), *rows)
    return "\n".join("| " + " | ".join(map(_plain, line)) + " |" for line in lines)


def _bullets(lines: Iterable[str]) -> str:
    return "\n".join(f"- {_plain(line)}" for line in lines)


def _plain(value: object) -> str:
    return re.sub(r"([\\|<>\[\]*`])", r"\\\1", " ".join(str(value).split()))
