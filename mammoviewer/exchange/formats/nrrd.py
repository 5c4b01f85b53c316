"""NRRD masks and 3D Slicer's segmentations, in and out."""

import bz2
import gzip
import io
import re
import zlib
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

import nrrd
import numpy as np

from mammoviewer.domain.scheme import LabelClass
from mammoviewer.exchange.formats.per_image import write_each
from mammoviewer.exchange.incoming.annotated import AnnotatedImage, AnnotationSource
from mammoviewer.exchange.incoming.context import ImportContext
from mammoviewer.exchange.incoming.legends import Legends, hex_colour
from mammoviewer.exchange.incoming.volumes import (
    MAX_VOLUME_BYTES,
    LabelVolume,
    add_volume,
    check_volume_size,
    regions,
)
from mammoviewer.exchange.outgoing.classes import ExportClasses, red_green_blue
from mammoviewer.exchange.outgoing.dataset import Export
from mammoviewer.exchange.outgoing.pictures import ExportedFrame
from mammoviewer.exchange.pixels import joint_mask
from mammoviewer.exchange.text import RowError, read_bytes
from mammoviewer.progress import Progress

_SEGMENT = re.compile(r"Segment(\d{1,4})_(\w+)")
_UNNAMED = re.compile(r"Segment[_ ]?\d+(_\d+)*")
_REFERENCE = re.compile(r"Reference image geometry\|([^|]+)\|")
_OFFSET = "Segmentation_ReferenceImageExtentOffset"
_OUR_TAG = "MammoViewer."
_END_OF_HEADER = re.compile(rb"\r?\n\r?\n")
_UNPACKERS: dict[str, Any] = {"gzip": gzip, "gz": gzip, "bzip2": bz2, "bz2": bz2}
_SPACES = {"right-anterior-superior": "ras", "left-anterior-superior": "las"}
_TO_PATIENT = {"ras": (-1, -1, 1), "las": (1, -1, 1)}
_SPATIAL = ("domain", "space")


def claims(path: Path, start: bytes) -> bool:
    return True


def read(files: Sequence[Path], context: ImportContext) -> None:
    source = AnnotationSource(context)
    source.read_each(files, "NRRD file", partial(_file, source, Legends(context)))


def _file(source: AnnotationSource, legends: Legends, path: Path) -> None:
    image = source.paired(path)
    try:
        header, voxels = _load(path)
    except (nrrd.NRRDError, StopIteration, OSError, EOFError, zlib.error) as error:
        raise RowError(f"is not a sound NRRD file: {str(error)[:200]}") from error
    segments: dict[int, dict[str, str]] = defaultdict(dict)
    for key, value in header.items():
        if match := _SEGMENT.fullmatch(key):
            segments[int(match[1])][match[2]] = value
    if voxels.size == 1:  # Slicer's file for a segmentation with nothing in it.
        image.finish(empty=True)
    elif segments:
        _segments(image, _volume(header, voxels, image), path, segments)
    else:
        add_volume(image, _volume(header, voxels, image), path, legends.of(path))


def _load(path: Path) -> tuple[dict[str, Any], Any]:
    """pynrrd itself would drop letters outside ASCII, and unpack without a limit."""
    text, data = _END_OF_HEADER.split(read_bytes(path, MAX_VOLUME_BYTES), maxsplit=1)
    header = nrrd.read_header(text.decode(errors="replace").split("\n"))
    if header.keys() & {"data file", "datafile", "line skip", "lineskip"}:
        raise RowError("its voxels are in another file or follow other data")
    check_volume_size(header["sizes"], 1)
    if unpacker := _UNPACKERS.get(header["encoding"]):
        most = min(8 * int(np.prod(header["sizes"])), MAX_VOLUME_BYTES)
        with unpacker.open(io.BytesIO(data)) as stream:
            data, header["encoding"] = stream.read(most), "raw"
    return header, nrrd.read_data(header, io.BytesIO(data))


def _volume(header: dict[str, Any], voxels: Any, image: AnnotatedImage) -> LabelVolume:
    directions = header.get("space directions")
    if directions is None:
        spatial = [kind in _SPATIAL for kind in header.get("kinds", ["domain"] * voxels.ndim)]
    else:
        spatial = [not np.isnan(step).all() for step in directions]
    if sum(spatial) not in (2, 3) or spatial.count(False) > 1:
        raise RowError("is neither a picture nor a volume")
    layers = voxels[None] if all(spatial) else np.moveaxis(voxels, spatial.index(False), 0)
    layers = layers if sum(spatial) == 3 else layers[..., None]
    if directions is None:
        return LabelVolume(layers)
    steps, axes, origin = np.array(directions, float)[spatial], np.eye(3), np.zeros(3)
    axes[: len(steps), : steps.shape[1]] = steps
    origin[: steps.shape[1]] = header.get("space origin", 0)
    space = header.get("space", "").lower()
    signs = _TO_PATIENT.get(_SPACES.get(space, space), (1, 1, 1))
    return _uncropped(LabelVolume(layers, axes * signs, origin * signs), header, image)


def _uncropped(volume: LabelVolume, header: dict[str, Any], image: AnnotatedImage) -> LabelVolume:
    """Slicer may keep only the box around the segments, and the grid that it was cut from."""
    assert volume.axes is not None and volume.origin is not None
    if match := _REFERENCE.search(header.get("Segmentation_ConversionParameters", "")):
        numbers = np.array(match[1].strip(";").split(";"), float)
        grid = numbers[:16].reshape(4, 4)[:3].T * _TO_PATIENT["ras"]
        first, last = numbers[16:].reshape(3, 2).T
        if np.allclose(grid[:3], volume.axes, rtol=1e-4, atol=1e-6):
            start = np.rint(np.linalg.solve(volume.axes.T, volume.origin - grid[3]) - first)
            whole = tuple(map(int, last - first + 1))
            return replace(volume, start=tuple(map(int, start)), whole=whole)
    elif any(offset := list(map(int, header.get(_OFFSET, "").split()))):
        own = image.entry.record.header
        return replace(volume, start=tuple(offset), whole=(own.columns, own.rows, own.frames))
    return volume


def _segments(
    image: AnnotatedImage, volume: LabelVolume, path: Path, segments: dict[int, dict[str, str]]
) -> None:
    source, findings = image.source, {}
    for number, fields in segments.items():
        name = "" if _UNNAMED.fullmatch(fields.get("Name", "")) else fields.get("Name", "")
        tags = dict(tag.partition(":")[::2] for tag in fields.get("Tags", "").split("|"))
        ours = {key: unquote(value) for key, value in tags.items() if key.startswith(_OUR_TAG)}
        source.skip_others(tags, ours, "segment")
        attributes = {unquote(key.removeprefix(_OUR_TAG)): value for key, value in ours.items()}
        # Before Slicer 4.11 each segment had a layer to itself, and any value in it.
        place = int(fields.get("Layer", number)), int(fields.get("LabelValue", 0))
        findings[place] = source.finding(name, attributes)
        if name and "Color" in fields:
            colour = hex_colour(*(255 * float(part) for part in fields["Color"].split()))
            source.context.declare(LabelClass(name, colour=colour))
    found = list(regions(volume, image, path.name, named=True))
    for layer, value, frame, outline, method in found:
        finding = findings.get((layer, value)) or findings.get((layer, 0))
        finding = finding or source.finding("", {"mask_value": value})
        image.add(replace(finding, method=method), outline, frame)
    image.finish(empty=not found)


def write(dataset: Export, folder: Path, progress: Progress) -> None:
    write_each(
        dataset, folder, progress, ".seg.nrrd", partial(_segmentation, ExportClasses(dataset))
    )


def _segmentation(classes: ExportClasses, picture: ExportedFrame) -> bytes:
    """A segment for each finding. Those that overlap go into different layers."""
    shape = picture.case.record.header.shape
    layers = [np.zeros(shape, np.uint8 if len(picture.findings) < 256 else np.uint16)]
    fields = {
        "Segmentation_MasterRepresentation": "Binary labelmap",
        "Segmentation_ContainedRepresentationNames": "Binary labelmap|",
        _OFFSET: "0 0 0",
    }
    for number, (finding, outline) in enumerate(picture.shapes):
        mask, own = joint_mask([outline], shape), classes.of(finding)
        layer = next((n for n, each in enumerate(layers) if not each[mask].any()), len(layers))
        layers += [np.zeros_like(layers[0])] * (layer == len(layers))
        layers[layer][mask] = number + 1
        x0, y0, x1, y1 = map(int, outline.bounds.whole(shape))
        tags = classes.attributes(finding).items()
        segment = {
            "ID": f"Segment_{number + 1}",
            "Name": own.name,
            "NameAutoGenerated": 0,
            "Color": " ".join(f"{part / 255:.6g}" for part in red_green_blue(own)),
            "ColorAutoGenerated": 0,
            "LabelValue": number + 1,
            "Layer": layer,
            "Extent": f"{x0} {x1 - 1} {y0} {y1 - 1} 0 0",
            "Tags": "".join(f"{_OUR_TAG}{quote(k)}:{quote(v)}|" for k, v in tags),
        }
        fields |= {f"Segment{number}_{key}": str(value) for key, value in segment.items()}
    several = len(layers) > 1
    header = {
        "space": "left-posterior-superior",
        "space directions": [[np.nan] * 3] * several + np.eye(3).tolist(),
        "space origin": [0, 0, 0],
        "kinds": ["list"] * several + ["domain"] * 3,
    }
    voxels, file = np.array([layer.T[..., None] for layer in layers]), io.BytesIO()
    nrrd.write(file, voxels if several else voxels[0], header, compression_level=2)
    # pynrrd writes only ASCII, and Slicer reads UTF-8.
    lines = "".join(f"\n{key}:={value}" for key, value in fields.items()).encode()
    return file.getvalue().replace(b"\n\n", lines + b"\n\n", 1)
