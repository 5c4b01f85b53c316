"""ImageJ's ROI files, and the ROI Manager's sets of them."""

import logging
import re
import struct
import zipfile
import zlib
from collections.abc import Sequence
from contextlib import suppress
from functools import partial, reduce
from itertools import zip_longest
from pathlib import Path

import numpy as np
import shapely
from roifile import ROI_OPTIONS, ROI_SUBTYPE, ROI_TYPE, ImagejRoi

from mammoviewer.domain.geometry import from_geometry, to_geometry
from mammoviewer.domain.outline import Outline
from mammoviewer.exchange.file_names import stem_of
from mammoviewer.exchange.incoming.annotated import AnnotatedImage, AnnotationSource
from mammoviewer.exchange.incoming.context import ImportContext
from mammoviewer.exchange.shapes import from_line
from mammoviewer.exchange.text import RowError, read_bytes, well_formed

logging.getLogger("roifile").setLevel(logging.CRITICAL)

_MAX_BYTES, _MAX_ROIS = 50_000_000, 5000
_BY_POSITION = re.compile(r"(\d{4,5}-){1,2}\d{4,5}(-\d+)?|[0-9a-f]{8}(-[0-9a-f]{4,12}){4}")
"""The names that ImageJ and roifile make up."""
_COPY = re.compile(r"-\d+$")
_AREAS = (ROI_TYPE.POLYGON, ROI_TYPE.FREEHAND, ROI_TYPE.TRACED)
_NO_REGIONS = (ROI_SUBTYPE.TEXT, ROI_SUBTYPE.ARROW, ROI_SUBTYPE.IMAGE)
_DAMAGE = (zipfile.BadZipFile, zlib.error, OSError, EOFError, RuntimeError, ValueError)


def claims(path: Path, start: bytes) -> bool:
    if path.suffix.lower() == ".roi":
        return True
    with suppress(*_DAMAGE), zipfile.ZipFile(path) as archive:
        return bool(_members(archive))
    return False


def read(files: Sequence[Path], context: ImportContext) -> None:
    source = AnnotationSource(context)
    source.read_each(files, "ImageJ ROI file", partial(_file, source))


def _members(archive: zipfile.ZipFile) -> list[zipfile.ZipInfo]:
    return [
        member
        for member in archive.infolist()
        if member.filename.lower().endswith(".roi") and not member.filename.startswith("__MACOSX")
    ]


def _file(source: AnnotationSource, path: Path) -> None:
    image, place = source.paired(path), source.context.place_of(path)
    if path.suffix.lower() == ".roi":
        _roi(image, read_bytes(path, _MAX_BYTES), path.stem)
        return
    try:
        with zipfile.ZipFile(path) as archive:
            members = _members(archive)
            if len(members) > _MAX_ROIS or sum(m.file_size for m in members) > _MAX_BYTES:
                raise RowError(f"is too large: the limit is {_MAX_ROIS:,} ROIs and 50 MB")
            rois = [(member.filename, archive.read(member)) for member in members]
            others = (m.filename for m in archive.infolist() if not m.is_dir() and m not in members)
            source.context.skip("file", *(f"{place}/{name}" for name in others))
    except _DAMAGE as error:
        raise RowError("is damaged or cut off") from error
    for name, data in rois:
        with source.context.row(f"{place}, {name}", image.entry), well_formed("ImageJ ROI"):
            _roi(image, data, path.stem, Path(name).stem)


def _roi(image: AnnotatedImage, data: bytes, file: str, member: str = "") -> None:
    source = image.source
    try:
        roi = ImagejRoi.frombytes(data)
        outlines = _outlines(source.context, roi)
    except (struct.error, RuntimeError) as error:
        raise RowError(f"is damaged, or has curves that cannot be read: {error}") from error
    # ImageJ names an ROI after the file that it is saved in, which is the image's name here.
    name = roi.name or member
    own = stem_of(name.removesuffix(".roi")) in (stem_of(file), stem_of(image.entry.record.name))
    unnamed = own or _BY_POSITION.fullmatch(name)
    finding = source.finding("" if unnamed else _COPY.sub("", name), roi.properties)
    unused = {"group": roi.group, "spline fit": roi.options & ROI_OPTIONS.SPLINE_FIT}
    unused |= {"rounded corners": roi.rounded_rect_arc_size, "stroke colour": any(roi.stroke_color)}
    source.skip_others({key: bool(value) for key, value in unused.items()}, ())
    position = roi.position or max(roi.z_position, roi.t_position)
    of_points = [] if roi.counter_positions is None else roi.counter_positions.tolist()
    for outline, of_point in zip_longest(outlines, of_points[: len(outlines)]):
        number = of_point or position
        image.add(finding, outline, number - 1 if number else None)


def _outlines(context: ImportContext, roi: ImagejRoi) -> list[Outline]:
    if roi.subtype in _NO_REGIONS:
        raise RowError(f"is an overlay ({roi.subtype.name.lower()}), not a region or a point")
    if roi.composite:
        rings = [ring for ring in roi.coordinates(multi=True) if len(ring) > 2]
        context.plausible(Outline.polygons([rings]))
        areas = (to_geometry(Outline.polygon(ring)).buffer(0) for ring in rings)
        if outline := from_geometry(reduce(shapely.symmetric_difference, areas)):
            return [outline]
        raise RowError("has no area")
    if roi.roitype in (ROI_TYPE.RECT, ROI_TYPE.OVAL):
        corners: Sequence[float] = roi.left, roi.top, roi.right, roi.bottom
        if roi.subpixelrect:
            corners = roi.xd, roi.yd, roi.xd + roi.widthd, roi.yd + roi.heightd
        return [(Outline.box if roi.roitype == ROI_TYPE.RECT else Outline.ellipse)(*corners)]
    points = np.array(roi.coordinates(), float)
    if roi.roitype in _AREAS:
        return [Outline.polygon(points)]
    if roi.roitype == ROI_TYPE.POINT:
        return [Outline.point(x, y) for x, y in points]
    if roi.roitype in (ROI_TYPE.POLYLINE, ROI_TYPE.FREELINE):
        return [from_line(points)]
    raise RowError(f"is a measurement ({roi.roitype.name.lower()}), not a region or a point")
