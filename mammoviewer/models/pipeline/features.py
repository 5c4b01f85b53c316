"""The features steps that need no network."""

from mammoviewer.domain.outline import Outline
from mammoviewer.methods.features import haralick as texture
from mammoviewer.methods.features.fourier import fourier_features, fourier_names, fourier_outline
from mammoviewer.methods.features.nine import NAMES, nine_features
from mammoviewer.methods.segment.grey_clusters import fuzzy_segment
from mammoviewer.models.pipeline.view import Features, View


def nine(view: View) -> Features:
    return Features(nine_features(view.mass), NAMES, _segmented(view))


def haralick(view: View, levels: int) -> Features:
    values = texture.haralick_features(view.values, view.mask, levels)
    return Features(values, texture.NAMES, _segmented(view))


def fourier(view: View, harmonics: int, series: str) -> Features:
    mass = view.mass
    values, names = fourier_features(mass.mask, harmonics, series), fourier_names(harmonics, series)
    if not view.drawing:
        return Features(values, names)
    ring = fourier_outline(mass.mask, harmonics, series)
    outlines = (Outline.polygon(view.crop.points(ring[::2])),) if len(ring) > 5 else ()
    segment = view.recipe.stages["segment"]
    if segment.step.name != "fcm":
        return Features(values, names, outlines)
    memberships, _ = fuzzy_segment(mass.enhanced, mass.tissue, **segment.values)
    bright = view.crop.map("Membership of the brightest cluster", memberships[-1])
    return Features(values, names, outlines, (bright,))


def _segmented(view: View) -> tuple[Outline, ...]:
    if view.drawing and "segment" in view.recipe.stages and (found := view.crop.traced(view.mask)):
        return (found,)
    return ()
