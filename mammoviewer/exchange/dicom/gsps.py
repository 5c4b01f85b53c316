"""Presentation states: the image with its file's default window, outlines and their labels."""

from collections.abc import Iterator

import highdicom as hd
import numpy as np
from pydicom.dataset import Dataset

from mammoviewer.domain.finding import Finding
from mammoviewer.domain.reading import Reading
from mammoviewer.domain.scheme import LabelScheme
from mammoviewer.domain.wording import title
from mammoviewer.exchange.dicom import classes, codes
from mammoviewer.exchange.dicom.content import (
    attach_finding,
)
from mammoviewer.exchange.dicom.graphics import (
    MAX_POINTS,
    Graphic,
    graphics_of,
    syntax_for,
)
from mammoviewer.exchange.dicom.source import SourceImage, UnfitImage, person_name, short_text
from mammoviewer.imaging.greyscale import Greyscale, Window
from mammoviewer.imaging.header import Header


def write_gsps(source: SourceImage, reading: Reading, scheme: LabelScheme) -> Iterator[Dataset]:
    if not reading.findings:
        return
    if source.dataset.SamplesPerPixel != 1:
        raise UnfitImage(source.record, "is in colour, and a presentation state is grey")
    greyscale = source.image().greyscale
    layers = _layers(reading, scheme)
    graphics = [graphics_of(f.outline, source.header.shape, slit=False) for f in reading.findings]
    annotations = [
        _annotation(source, layers[finding.label], label, finding, own)
        for label, (finding, own) in enumerate(zip(reading.findings, graphics, strict=True), 1)
    ]
    shape = "INVERSE" if greyscale.monochrome1 else "IDENTITY"
    rescale, voi = _grey_steps(source, greyscale)
    state = hd.pr.GrayscaleSoftcopyPresentationState(
        [source.dataset],
        content_label="FINDINGS",
        content_creator_name=person_name(reading.reader.name),
        graphic_layers=list(layers.values()),
        graphic_annotations=annotations,
        modality_lut_transformation=rescale,
        voi_lut_transformations=[voi],
        presentation_lut_transformation=hd.PresentationLUTTransformation(shape),
        transfer_syntax_uid=syntax_for(graphic for own in graphics for graphic in own),
        **source.new_object(9003, "Annotations"),
    )
    state.Laterality = source.header.side
    # DCMTK refuses a state that has no name.
    state.PatientName = state.PatientName or "^^^^"
    _orient(state, source.header)
    yield state


def _layers(reading: Reading, scheme: LabelScheme) -> dict[str, hd.pr.GraphicLayer]:
    """By `Finding.label`: one for the BI-RADS types, and one for each own class."""
    layers = {}
    for order, (label, finding) in enumerate({f.label: f for f in reading.findings}.items(), 1):
        if label:
            name = f"{'LESION' if finding.is_lesion else 'ANATOMY'}_{scheme.number_of(finding)}"
            words, colour = short_text(label), classes.colour_of(scheme.class_of(finding))
        else:
            name, words, colour = "FINDINGS", "Findings", hd.color.CIELabColor(75, 20, 78)
        layers[label] = hd.pr.GraphicLayer(name, order, words, colour)
    return layers


def _annotation(
    source: SourceImage, layer: hd.pr.GraphicLayer, label: int, finding: Finding, own: list[Graphic]
) -> hd.pr.GraphicAnnotation:
    if any(len(graphic.points) > MAX_POINTS for graphic in own):
        raise UnfitImage(source.record, f"has an outline of over {MAX_POINTS} vertices")
    name = short_text(f"{label}. {title(finding)}")
    identity = codes.tracking_uid(source.header.instance_uid, finding.id)
    if own:
        corner = np.concatenate([graphic.points for graphic in own]).max(axis=0)
        words = hd.pr.TextObject(
            name, "PIXEL", anchor_point=tuple(corner.tolist()), anchor_point_visible=False
        )
    else:
        top = 0.04 * (label % 24)
        words = hd.pr.TextObject(name, "DISPLAY", bounding_box=(0.3, top, 0.7, top + 0.04))
    annotation = hd.pr.GraphicAnnotation(
        [source.dataset],
        layer,
        graphic_objects=[
            hd.pr.GraphicObject(*graphic, "PIXEL", tracking_id=name, tracking_uid=identity)
            for graphic in own
        ]
        or None,
        text_objects=[words],
    )
    if frame := source.frame_number(finding.frame):
        annotation.ReferencedImageSequence[0].ReferencedFrameNumber = frame
    attach_finding(annotation, finding, source.header.shape)
    return annotation


def _grey_steps(
    source: SourceImage, greyscale: Greyscale
) -> tuple[hd.ModalityLUTTransformation, hd.pr.SoftcopyVOILUTTransformation]:
    """The modality and VOI transforms: a linear window as such, any other curve as a table."""
    levels, voi = np.arange(len(greyscale.modality)), greyscale.presets[0]
    rescale = hd.ModalityLUTTransformation(float(-source.lowest_stored), 1.0, "US")
    linear = isinstance(voi, Window) and voi.function in ("LINEAR", "LINEAR_EXACT")
    if isinstance(voi, Window) and linear and (greyscale.modality == levels).all():
        extra = voi.function == "LINEAR_EXACT"
        centre, width = float(voi.centre + extra / 2), float(max(voi.width + extra, 1))
        return rescale, hd.pr.SoftcopyVOILUTTransformation(centre, width)
    curve = 1 - greyscale.curve if greyscale.monochrome1 else greyscale.curve
    table = hd.VOILUT(0, np.rint(curve * 65535).astype(np.uint16), short_text(voi.name))
    return rescale, hd.pr.SoftcopyVOILUTTransformation(voi_luts=[table])


def _orient(state: Dataset, header: Header) -> None:
    """The turn, clockwise, and then the flip that hang the image as the window does."""
    last_x, last_y = header.columns, header.rows
    corners = np.array([[[1, 1], [last_x, 1]], [[1, last_y], [last_x, last_y]]])
    shown = header.orientation.apply(corners)
    for turns in range(4):
        turned = np.rot90(corners, -turns)
        if (turned == shown).all() or (turned[:, ::-1] == shown).all():
            state.ImageRotation = 90 * turns
            state.ImageHorizontalFlip = "N" if (turned == shown).all() else "Y"
            break
    area = state.DisplayedAreaSelectionSequence[0]
    area.DisplayedAreaTopLeftHandCorner = shown[0, 0].tolist()
    area.DisplayedAreaBottomRightHandCorner = shown[1, 1].tolist()
