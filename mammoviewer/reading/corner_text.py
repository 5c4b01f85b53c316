"""What the corners of a viewport say about its image."""

import math
from collections.abc import Iterable
from typing import Literal, NamedTuple

from mammoviewer.domain.image import ImageRecord
from mammoviewer.domain.measure import basis, unit
from mammoviewer.domain.visibility import Content, Visibility
from mammoviewer.imaging.greyscale import Greyscale, Look
from mammoviewer.imaging.header import ImageKind, Spacing
from mammoviewer.imaging.mammogram import Mammogram

_LONGEST_BAR = 110
"""Screen pixels."""


class CornerLine(NamedTuple):
    """A line of corner text, and the role that sets its colour and size."""

    text: str
    role: Literal["view", "unknown", "warning", "frame", "detail"] = "detail"


def image_lines(
    record: ImageRecord,
    image: Mammogram,
    visibility: Visibility,
    *,
    prior: bool = False,
    mirrored: bool = False,
    badges: Iterable[str] = (),
) -> list[CornerLine]:
    """Side and view, warnings and the frame. These show even with the corner text off."""
    header = record.header
    view = CornerLine(header.label and header.title, "view")
    warnings = [
        f"PRIOR {visibility.label(record).date}".strip() if prior else "",
        "SYNTHETIC" if header.synthetic else "",
        "FOR PROCESSING: not for reading" if header.for_processing else "",
        "Colour picture, shown in grey" if image.colour else "",
        "Mirrored to hang" if mirrored else "",
        "One tomosynthesis slice, without its stack" if header.kind is ImageKind.SLICE else "",
        *image.notices,
        "Implant" if header.implant else "",
        *badges,
    ]
    lines = [view if view.text else CornerLine("Side and view unknown", "unknown")]
    lines += [CornerLine(text, "warning") for text in warnings if text]
    if header.frames > 1:
        place = header.frame_order.index(image.frame) + 1
        lines.append(CornerLine(f"Frame {place} of {header.frames}", "frame"))
    return lines


def identity_lines(
    record: ImageRecord, visibility: Visibility, *, prior: bool = False
) -> list[CornerLine]:
    """The patient and the date. A prior has its date in its warning instead."""
    label = visibility.label(record)
    texts = label.patient, label.patient_name and label.patient_id, "" if prior else label.date
    return [CornerLine(text) for text in visibility.items(Content.IDENTITY, texts) if text]


def display_lines(greyscale: Greyscale, look: Look, zoom: float) -> list[CornerLine]:
    """Window, level, zoom and preset. `zoom` is in device pixels a stored pixel."""
    centre, width = greyscale.window(look)
    size = "1:1" if math.isclose(zoom, 1) else f"{zoom:.0%}"
    state = "adjusted" if look.shift or look.stretch else ""
    preset = ", ".join(filter(None, (greyscale.voi(look).name, state, "inverted" * look.inverted)))
    return [CornerLine(f"W {width:.0f}  L {centre:.0f}   {size}"), CornerLine(preset)]


def scale_bar(spacing: Spacing | None, scale: float) -> tuple[float, str]:
    """A round length in screen pixels, and its caption, at `scale` of them a stored pixel."""
    per_unit = scale / (spacing.column if spacing else 1)
    power = 10 ** math.floor(math.log10(_LONGEST_BAR / per_unit))
    steps = (step for step in (2, 5) if step * power * per_unit <= _LONGEST_BAR)
    length = max(steps, default=1) * power
    return length * per_unit, f"{length:g} {unit(spacing)}, {basis(spacing)}"
