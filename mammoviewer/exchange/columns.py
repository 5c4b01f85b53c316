"""The columns of a manifest, under the names that people give them."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from mammoviewer.domain.outline import Outline
from mammoviewer.exchange import terms
from mammoviewer.exchange.dates import DateColumn
from mammoviewer.exchange.file_names import folded
from mammoviewer.exchange.resolver import ImageResolver
from mammoviewer.exchange.table import TableFile, TableRow, key_of, read_tables
from mammoviewer.exchange.text import FormatError, RowError, quoted
from mammoviewer.files import absolute
from mammoviewer.imaging.arrays import Box


@dataclass(frozen=True)
class Column:
    """A field that a table may have."""

    title: str
    others: str = ""
    """Other names for it, in order of preference."""


BOX = ("box_x0", "box_y0", "box_x1", "box_y1")
IMAGE_KEY, SOURCE_PATH = "image_key", "source_path"
"""In the tables that we write: the image's name by content, and its path from the table."""
DESCRIPTOR_PREFIX = "descriptor:"
"""Starts the name of a column that holds a descriptor with no column of its own."""
CLICK = ("click_x", "click_y")
DESCRIPTORS = ("shape", "margin", "mass_density", "morphology", "distribution", "subtlety")
COLUMNS = {
    "image": Column(
        "Image file", "image_path image_file image_name file_name file_path file path img image_id"
    ),
    "mask": Column("Mask file", "mask_path mask_file mask_name"),
    "patient_id": Column("Patient", "patient subject_id subject"),
    "study": Column("Study", "study_id study_uid"),
    "date": Column("Study date", "study_date exam_date examination_date acquisition_date"),
    "side": Column("Side", "laterality image_laterality left_or_right_breast"),
    "view": Column("View", "view_position image_view projection"),
    "spacing_mm": Column(
        "Pixel size in mm",
        "pixel_spacing pixel_size spacing mm_per_px mm_per_pixel pixel_spacing_mm pixel_size_mm "
        "imager_pixel_spacing spacing_um spacing_μm pixel_spacing_um pixel_spacing_μm "
        "pixel_size_um pixel_size_μm",
    ),
    "column_spacing_mm": Column("Pixel width, if it differs"),
    "split": Column("Split", "subset partition"),
    "density": Column("Breast density", "breast_density acr composition"),
    "image_assessment": Column("Image's assessment", "breast_birads"),
    "status": Column("Status (clear)"),
    "reader": Column("Reader", "rater annotator"),
    "finding": Column(
        "Type of finding",
        "kind kinds abnormality_type abnormality lesion_type finding_type finding_categories",
    ),
    "pathology": Column("Pathology", "diagnosis severity"),
    "label": Column("Type or pathology", "class category"),
    "malignant": Column("Malignant (1 or 0)", "is_malignant malignancy"),
    "cancer": Column("Cancer in the breast (1 or 0)", "has_cancer is_cancer"),
    "basis": Column("Basis of pathology"),
    "assessment": Column("Assessment", "finding_birads birads"),
    "shape": Column("Mass shape", "mass_shape"),
    "margin": Column("Mass margin", "margins mass_margins mass_margin"),
    "mass_density": Column("Mass density"),
    "morphology": Column("Calcification type", "calc_type"),
    "distribution": Column("Distribution", "calc_distribution"),
    "subtlety": Column("Subtlety"),
    "note": Column("Note", "notes comment comments"),
    "lesion": Column("Lesion, across views", "lesion_id"),
    "frame": Column("Frame, from 0"),
    "box_x0": Column("Box left", "x0 x_min left"),
    "box_y0": Column("Box top", "y0 y_min top"),
    "box_x1": Column("Box right", "x1 x_max right"),
    "box_y1": Column("Box bottom", "y1 y_max bottom"),
    "box_width": Column("Box width", "w"),
    "box_height": Column("Box height", "h"),
    "rotation": Column(
        "Box rotation", "box_rotation box_angle rotation_deg rotation_degrees angle_deg angle theta"
    ),
    "boxes": Column("Boxes, as x0 y0 x1 y1", "mass_boxes calcification_boxes"),
    "boxes_yx": Column("Boxes, as y0 x0 y1 x1"),
    "image_rows": Column("Picture height", "image_height img_height original_height rows"),
    "image_columns": Column("Picture width", "image_width img_width original_width columns"),
    "click_x": Column("Point or centre x", "centre_x center_x cx"),
    "click_y": Column("Point or centre y", "centre_y center_y cy"),
    "radius": Column("Radius", "r"),
}
KNOWN = {name for own, column in COLUMNS.items() for name in (own, *column.others.split())} - {
    "left",
    "right",
    "r",
    "malignant",
    "date",
    "cancer",
    "rows",
    "columns",
}
"""Names that give a header away. Those taken out are also values, or stand in titles."""
PLACE_FIELDS = frozenset(("mask", "box_x0", "click_x", "boxes", "boxes_yx"))
LABEL_FIELDS = (
    "finding",
    "pathology",
    "label",
    "malignant",
    "cancer",
    "assessment",
    "image_assessment",
)
FINDING_DETAILS = (*DESCRIPTORS, "basis", "note", "lesion")
ALSO_OWN = frozenset(("cancer", "hascancer", "iscancer", "kinds", "birads", "status"))
"""These columns say more than their fields hold, so they are kept as own columns too."""
_SIZE = ("image_rows", "image_columns")
_OF_A_PLACE = (*_SIZE, "rotation")
_MICRONS = re.compile(r"(?<![a-z])([μu]m|microns?|micromet(er|re)s?)\b")
_PAIR = re.compile(r"[\\x×;/]|, |(?<=\d),(?=\d+\.)|(?<=\d) +(?=\d)")


def guess_fields(table: TableFile) -> dict[str, int]:
    """The position of each field that the header names."""
    own = table.fields(dict.fromkeys((IMAGE_KEY, SOURCE_PATH, "reason"), ()))
    if IMAGE_KEY in own and ("read_by" in table.columns or table.path.stem == "columns"):
        return _exported_fields(table) | {IMAGE_KEY: own[IMAGE_KEY]}
    fields = table.fields({name: column.others.split() for name, column in COLUMNS.items()})
    loose = table.fields(dict.fromkeys(("x", "y", "x1", "y1", "x2", "y2", "width", "height"), ()))
    if "box_x0" not in fields and loose.keys() >= {"x1", "y1", "x2", "y2"}:
        fields |= dict(zip(BOX, (loose["x1"], loose["y1"], loose["x2"], loose["y2"]), strict=True))
    # Beside a centre or no place at all, a width and a height could as well be the image's.
    corner = "box_x0" in fields or loose.keys() >= {"x", "y"}
    if corner and "box_x1" not in fields and loose.keys() >= {"width", "height"}:
        fields = {"box_width": loose["width"], "box_height": loose["height"]} | fields
    if loose.keys() >= {"x", "y"}:
        names = BOX[:2] if "box_width" in fields else CLICK
        fields = dict(zip(names, (loose["x"], loose["y"]), strict=True)) | fields
    if "box_width" not in fields and fields.keys() & {"box_x1", "boxes"} and "height" in loose:
        sizes = {"image_rows": loose["height"], "image_columns": loose.get("width")}
        fields = {name: at for name, at in sizes.items() if at is not None} | fields
    if fields.keys().isdisjoint(PLACE_FIELDS - {"mask"}):
        fields = {name: at for name, at in fields.items() if name not in _OF_A_PLACE}
    elif not fields.keys() >= {*_SIZE}:
        fields = {name: at for name, at in fields.items() if name not in _SIZE}
    if "assessment" in fields and ("boxes" in fields or table.column("kinds") is not None):
        fields.setdefault("image_assessment", fields["assessment"])  # A row is then an image.
    return fields | own if IMAGE_KEY in own else fields


def _exported_fields(table: TableFile) -> dict[str, int]:
    """In our exports, a column such as `laterality` or `cancer` is one of the user's own."""
    if "read_by" not in table.columns:
        return table.fields({"image": ()})
    later = ("mask", "label", "malignant", "cancer", "boxes", "boxes_yx", "radius", *_OF_A_PLACE)
    names = (
        name for name in COLUMNS if name not in later and not name.startswith(("box", "click"))
    )
    return table.fields(dict.fromkeys(names, ()) | {name: [name[-2:]] for name in BOX})


def names_images(fields: Mapping[str, int]) -> bool:
    """Whether a table's rows lead to images: by a file, or by a patient or a study."""
    whose = "patient_id" in fields or "study" in fields
    return "image" in fields or (whose and ("view" in fields or PLACE_FIELDS.isdisjoint(fields)))


def image_of(row: TableRow) -> str:
    """A row's name for its image."""
    return row.text(SOURCE_PATH) or row.text("image")


def names_in(tables: Sequence[tuple[TableFile, dict[str, int]]]) -> Iterator[tuple[str, str]]:
    """Each row's image and patient, for the resolver to expect."""
    for table, fields in tables:
        for row in table.rows(fields):
            yield image_of(row), row.text("patient_id")


def require_image(table: TableFile, fields: dict[str, int]) -> None:
    if "image" not in fields:
        names = quoted(", ".join(table.columns))
        raise FormatError(f"{table.path}: has no column called image; its columns are {names}")


def box_of(row: TableRow, *, fractions: bool = False) -> Box | None:
    """`fractions` says that the caller can convert fractions of the image."""
    if "box_width" in row.fields and "box_x1" not in row.fields:
        centred = "box_x0" not in row.fields
        # With fractions, a bare x is as often YOLO's centre as it is a corner.
        fractions &= centred or key_of(row.table.columns[row.fields["box_x0"]]) != "x"
        found = row.numbers(*(CLICK if centred else BOX[:2]), "box_width", "box_height")
        if found is None:
            return None
        x, y, width, height = found
        x, y = (x - width / 2, y - height / 2) if centred else (x, y)
        found = (x, y, x + width, y + height)
    elif (found := row.numbers(*BOX)) is None:
        return None
    (x0, x1), (y0, y1) = sorted(found[::2]), sorted(found[1::2])
    if not fractions and Outline.box(x0, y0, x1, y1).is_in_fractions:
        raise RowError("its box is in fractions of the image, and must be in pixels")
    return Box(x0, y0, x1, y1)


def spacing_in(row: TableRow) -> tuple[float, ...]:
    """A row's pixel height and width in millimetres, if it gives any."""
    lengths = [*_lengths(row, "spacing_mm"), *_lengths(row, "column_spacing_mm")]
    if not row.text("spacing_mm") or not lengths[0]:
        return ()
    return terms.pixel_size((lengths[0], lengths[-1] or lengths[0]))


def _lengths(row: TableRow, field: str) -> list[float]:
    """One length or a pair, as in DICOM's `0.07\\0.07`, in the cell's or the header's unit."""
    if not (cell := folded(row.text(field))):
        return []
    column = row.table.columns[row.fields[field]]
    microns = _MICRONS.search(cell) or ("mm" not in cell and _MICRONS.search(folded(column)))
    parts = _PAIR.split(_MICRONS.sub("", cell).replace("mm", "").strip("[]() "), maxsplit=1)
    numbers = (float(row.table.plain_number(part.strip("'\" "), column)) for part in parts)
    return [number / 1000 if microns else number for number in numbers]


class RowFacts(NamedTuple):
    """What a row says of its image."""

    patient: str = ""
    study: str = ""
    date: str = ""
    """These three are as given."""
    day: str = ""
    """The date in ISO 8601, or as given if it is only a month or the like."""
    side: str | None = None
    view: str | None = None
    spacing_mm: tuple[float, ...] = ()


@dataclass(frozen=True)
class Prompt:
    """A row of the table that `predict`, `outline`, `detect` and `assess` take."""

    image: str
    """As given."""
    path: Path | None = None
    box: Box | None = None
    click: tuple[float, float] | None = None
    problem: str = ""
    """Why the row cannot be used; `path` is then None."""
    facts: RowFacts = field(default_factory=RowFacts)
    warning: str = ""
    """Which of its cells could not be used."""
    sought: Path | None = None
    """Where its file would be, if the row cannot be used."""


def read_prompts(path: Path) -> list[Prompt]:
    """Read a prompt, usable or not, from each row of each sheet that names images."""
    every = [(table, guess_fields(table)) for table in read_tables(path, KNOWN)]
    tables = [(table, fields) for table, fields in every if "image" in fields]
    require_image(*(tables or every)[0])
    resolver = ImageResolver([path.parent])
    resolver.expect(names_in(tables))
    prompts = []
    for table, fields in tables:
        dates = DateColumn(row.text("date") for row in table.rows(fields))
        prompts += [_prompt(row, resolver, dates) for row in table.rows(fields)]
    return prompts


def _prompt(row: TableRow, resolver: ImageResolver, dates: DateColumn) -> Prompt:
    facts, faults = _facts(row, dates)
    warning = f"{row.place}: {'; '.join(faults)}; the rest of the row is used" if faults else ""
    try:
        row.check()
        if not (name := image_of(row)):
            raise RowError("names no image")
        click = row.numbers(*CLICK)
        file = resolver.find(name, patient=facts.patient)
        point = (click[0], click[1]) if click else None
        return Prompt(row.text("image"), file, box_of(row), point, facts=facts, warning=warning)
    except RowError as error:
        problem, sought = f"{row.place}: {error}", absolute(row.table.path.parent / image_of(row))
        return Prompt(row.text("image"), problem=problem, facts=facts, sought=sought)


def _facts(row: TableRow, dates: DateColumn) -> tuple[RowFacts, list[str]]:
    day, faults = row.text("date"), []
    with suppress(RowError):
        day = dates.iso(day)
    readers: dict[str, Callable[[], Any]] = {
        "side": lambda: terms.side_of(row.text("side")),
        "view": lambda: terms.view_of(row.text("view")),
        "spacing_mm": lambda: spacing_in(row),
    }
    facts = RowFacts(row.text("patient_id"), row.text("study"), row.text("date"), day)
    for name, read in readers.items():
        try:
            facts = facts._replace(**{name: read()})
        except RowError as error:
            faults.append(str(error))
    return facts, faults
