"""Findings and measurements in words, for the image and the list of findings."""

from collections.abc import Sequence

from mammoviewer.domain.finding import Finding, Kind, Pathology
from mammoviewer.domain.measure import angle, basis, distance, mean_value, size_of, unit
from mammoviewer.domain.outline import Outline, Shape
from mammoviewer.domain.wording import sentence_case
from mammoviewer.imaging.header import Header, Spacing
from mammoviewer.imaging.mammogram import Mammogram


def measurement_caption(points: Sequence[Sequence[float]], spacing: Spacing | None) -> str:
    """The length between two points, or the angle at the second of three."""
    if len(points) == 3:
        return f"{angle(points[0], points[1], points[2], spacing):.1f}°"
    return f"{distance(points[0], points[1], spacing):.1f} {unit(spacing)}, {basis(spacing)}"


def axes_caption(outline: Outline, spacing: Spacing | None) -> str:
    """The long and the short axis, such as `12.0 × 8.5 mm`. A point has none."""
    if outline.shape is Shape.POINT:
        return ""
    size, digits = size_of(outline, spacing), 1 if spacing else 0
    return f"{size.long_axis:.{digits}f} × {size.short_axis:.{digits}f} {unit(spacing)}"


def finding_caption(finding: Finding, header: Header) -> str:
    """Such as `Mass, benign, frame 3`. A finding of no type is called by its shape."""
    outline, order = finding.outline, header.frame_order
    shape = outline.shape.capitalize() if outline else "Finding"
    parts = [shape if finding.kind is Kind.UNSPECIFIED else sentence_case(finding.class_name)]
    if finding.pathology is not Pathology.UNKNOWN:
        parts.append(finding.pathology)
    if len(order) > 1 and finding.frame in order:
        parts.append(f"frame {order.index(finding.frame) + 1}")
    return ", ".join(parts + ([] if outline else ["no place"]))


def size_caption(finding: Finding, spacing: Spacing | None, image: Mammogram | None) -> str:
    """Lines with a finding's size, what that rests on, and its mean value if `image` shows it."""
    outline = finding.outline
    if outline is None:
        return "This finding has no place on the image."
    lines = []
    if outline.shape is not Shape.POINT:
        lines += [str(size_of(outline, spacing)), basis(spacing).capitalize()]
    if image and image.frame == finding.frame and (mean := mean_value(image, outline)) is not None:
        lines.append(f"Mean value {mean:.1f}")
    return "\n".join(lines)


def origin_caption(finding: Finding) -> str:
    """How a finding was made."""
    made = finding.origin.capitalize() + (f" ({finding.method})" if finding.method else "")
    return made + (", after seeing a model's result" if finding.saw_model else "")
