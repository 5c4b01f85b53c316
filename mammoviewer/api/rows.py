"""Images and findings as flat rows. Their columns are named as in the `csv` export."""

from collections.abc import Iterable, Mapping
from typing import Any

from mammoviewer.domain.finding import Finding
from mammoviewer.domain.image import ImageRecord
from mammoviewer.domain.own_columns import OwnColumn
from mammoviewer.domain.reading import Reading, Status
from mammoviewer.domain.study import Study
from mammoviewer.domain.truth import Truth
from mammoviewer.exchange.columns import IMAGE_KEY
from mammoviewer.exchange.formats import tables
from mammoviewer.exchange.pseudonyms import image_key

Row = dict[str, Any]
_NO_PLACE = dict.fromkeys(("x0", "y0", "x1", "y1", "outline"))


def image_row(study: Study, record: ImageRecord, truth: Truth) -> Row:
    header, reading = record.header, truth.reading
    unread = "disputed" if truth.doubt else Status.UNREAD.value
    return _identity(study, record) | {
        "rows": header.rows,
        "columns": header.columns,
        "frames": header.frames,
        "spacing_mm": header.spacing and header.spacing.row,
        "column_spacing_mm": header.spacing and header.spacing.column,
        "status": reading.status.value if reading else unread,
        "findings": len(reading.lesions) if reading else 0,
        "density": reading.summary.density if reading else "",
        "image_assessment": reading.summary.assessment if reading else "",
        "read_by": reading.reader.name if reading else "",
    }


def finding_row(study: Study, record: ImageRecord, reading: Reading, finding: Finding) -> Row:
    own = {"finding_id": finding.id, "read_by": reading.reader.name, "frame": finding.frame}
    return _identity(study, record) | own | _NO_PLACE | tables.finding_row(finding)


def typed_cells(columns: Iterable[OwnColumn], cells: Mapping[str, str]) -> Row:
    return {tables.heading_of(c.name): c.value_of(cells.get(c.name, "")) for c in columns}


def _identity(study: Study, record: ImageRecord) -> Row:
    header = record.header
    return {
        "image_id": record.id,
        "image": str(record.path),
        IMAGE_KEY: image_key(record.digest),
        "patient_id": header.patient_id,
        "patient_number": study.patient.number,
        "study": header.study_uid,
        "study_number": study.images[0].id,
        "date": header.study_date,
        "side": header.side,
        "view": header.view,
        "split": record.split,
    }
