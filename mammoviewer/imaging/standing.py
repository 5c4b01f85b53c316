"""Which of the images of one view stands for it."""

from collections.abc import Iterable

from mammoviewer.imaging.header import Header, ImageKind

_PREFERRED = (ImageKind.CONVENTIONAL, ImageKind.LOW_ENERGY, ImageKind.GENERATED, ImageKind.SLICE)


def may_stand(header: Header) -> bool:
    """Whether the image may take a standard view's place."""
    return header.kind in _PREFERRED


def rank(header: Header) -> tuple[bool, bool, bool, int]:
    """Lowest for the image that stands: real 2-D, generated 2-D, a stack, a slice, raw data.

    A secondary image comes after all but raw data.
    """
    planes = header.frames > 1 or header.kind is ImageKind.SLICE
    return header.for_processing, header.secondary, planes, _PREFERRED.index(header.kind)


def is_substitute(header: Header) -> bool:
    """Whether the image stands for its view only for want of a better one."""
    return may_stand(header) and (header.secondary or header.kind is not ImageKind.CONVENTIONAL)


def is_superseded(header: Header, study: Iterable[Header]) -> bool:
    """Whether this is a substitute, such as a generated 2-D image, for a view that has a better."""
    return is_substitute(header) and any(
        other.label == header.label
        and may_stand(other)
        and not other.other_exam
        and rank(other) < rank(header)
        for other in study
    )


def why_not_searched(header: Header, study: Iterable[Header]) -> str:
    """Why a run over the whole study leaves this image out; empty if it does not."""
    if is_superseded(header, study):
        return "The study has a better image of this view."
    return "This is a stack, and only 2-D images are searched with the study." * (header.frames > 1)
