"""The content items of a Mammography CAD SR (PS3.16 TID 4002 to 4021).

They are plain data sets, as highdicom's content items cannot refer to others by position.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from highdicom.sr import CodedConcept
from pydicom.dataset import Dataset
from pydicom.sr.codedict import codes
from pydicom.sr.coding import Code

from mammoviewer.domain.finding import Kind
from mammoviewer.domain.model_stamp import ModelStamp
from mammoviewer.domain.prediction import Mark, Prediction
from mammoviewer.exchange.dicom.graphics import Graphic, graphics_of
from mammoviewer.exchange.dicom.source import SourceImage, long_text
from mammoviewer.imaging.dicom.anatomy import MODIFIER_CODES, VIEW_CODES
from mammoviewer.imaging.dicom.dataset import items

DCM = codes.DCM
CONTAINS, PROPERTY, MODIFIER, INFERRED = (
    "CONTAINS",
    "HAS PROPERTIES",
    "HAS CONCEPT MOD",
    "INFERRED FROM",
)
MASS: Code = codes.cid6014.MammographyBreastDensity
"""The standard calls a mass in one view a density."""
CLUSTER: Code = codes.cid6014.CalcificationCluster
COMPOSITION: Code = codes.cid6014.BreastComposition
SIDES = {"L": codes.cid6022.LeftBreast, "R": codes.cid6022.RightBreast}
PERCENT, NO_UNIT = Code("%", "UCUM", "Percent"), Code("1", "UCUM", "no units")
_MILLIMETRE, _PIXELS = Code("mm", "UCUM", "millimeter"), Code("{pixels}", "UCUM", "pixels")
_REQUIRED = codes.cid6034.PresentationRequiredRenderingDeviceIsExpectedToPresent
_IMPRESSION = Code("111034", "DCM", "Individual Impression/Recommendation")
_ACQUISITION = "HAS ACQ CONTEXT"
_LIBRARY = (1, 2)
"""The Image Library's position: the root's second item."""


def item(relation: str, kind: str, name: Code | None, *children: Dataset, **values: Any) -> Dataset:
    made = Dataset()
    made.RelationshipType, made.ValueType = relation, kind
    for keyword, value in values.items():
        setattr(made, keyword, value)
    if name:
        made.ConceptNameCodeSequence = [CodedConcept.from_code(name)]
    if children:
        made.ContentSequence = list(children)
    return made


def container(relation: str, name: Code, *children: Dataset) -> Dataset:
    return item(relation, "CONTAINER", name, *children, ContinuityOfContent="SEPARATE")


def coded(relation: str, name: Code, value: Code, *children: Dataset) -> Dataset:
    concept = CodedConcept.from_code(value)
    return item(relation, "CODE", name, *children, ConceptCodeSequence=[concept])


def words(relation: str, name: Code, text: str) -> Dataset:
    return item(relation, "TEXT", name, TextValue=long_text(text))


def number(relation: str, name: Code, amount: float, unit: Code, *children: Dataset) -> Dataset:
    value = Dataset()
    value.NumericValue = f"{amount:.6g}"
    value.MeasurementUnitsCodeSequence = [CodedConcept.from_code(unit)]
    return item(relation, "NUM", name, *children, MeasuredValueSequence=[value])


def image_at(relation: str, position: int) -> Dataset:
    """Refers to the library's entry at this position, counted from 1."""
    link = Dataset()
    link.RelationshipType, link.ReferencedContentItemIdentifier = relation, [*_LIBRARY, position]
    return link


def reference(image: Dataset) -> Dataset:
    made = Dataset()
    made.ReferencedSOPClassUID = image.SOPClassUID
    made.ReferencedSOPInstanceUID = image.SOPInstanceUID
    return made


def algorithm(relation: str, prediction: Prediction, name: str = "") -> list[Dataset]:
    """TID 4019. `name` is that of a model that gave nothing, and has the result's release."""
    version = ModelStamp.of(prediction).version or "unknown"
    return [
        words(relation, DCM.AlgorithmName, name or prediction.model),
        words(relation, DCM.AlgorithmVersion, version.partition("+")[0] if name else version),
    ]


def library_entry(source: SourceImage) -> Dataset:
    """TID 4020."""
    header, facts = source.header, []
    if header.side:
        facts.append(coded(_ACQUISITION, DCM.ImageLaterality, SIDES[header.side]))
    if header.view:
        modifiers = [
            coded(MODIFIER, DCM.ImageViewModifier, _among(codes.cid4015, MODIFIER_CODES[letters]))
            for letters in header.modifiers
            if letters in MODIFIER_CODES
        ]
        view = _among(codes.cid4014, VIEW_CODES[header.view])
        facts.append(coded(_ACQUISITION, DCM.ImageView, view, *modifiers))
    ways = items(source.original, "PatientOrientation")
    if len(ways) == 2 and all(ways):
        facts.append(words(_ACQUISITION, DCM.PatientOrientationRow, ways[0]))
        facts.append(words(_ACQUISITION, DCM.PatientOrientationColumn, ways[1]))
    if date := source.dataset.StudyDate:
        facts.append(item(_ACQUISITION, "DATE", DCM.StudyDate, Date=date))
    if spacing := header.spacing:
        facts.append(number(_ACQUISITION, DCM.HorizontalPixelSpacing, spacing.column, _MILLIMETRE))
        facts.append(number(_ACQUISITION, DCM.VerticalPixelSpacing, spacing.row, _MILLIMETRE))
    facts.append(number(_ACQUISITION, DCM.PixelDataRows, header.rows, _PIXELS))
    facts.append(number(_ACQUISITION, DCM.PixelDataColumns, header.columns, _PIXELS))
    return item(CONTAINS, "IMAGE", None, *facts, ReferencedSOPSequence=[reference(source.dataset)])


def impression(*content: Dataset) -> Dataset:
    """TID 4003."""
    return container(INFERRED, _IMPRESSION, _shown(), *content)


def finding(relation: str, kind: Code, prediction: Prediction, *facts: Dataset) -> Dataset:
    """TID 4006."""
    content = _shown(), *algorithm(PROPERTY, prediction), *facts
    return coded(relation, DCM.SingleImageFinding, kind, *content)


def mark_finding(
    relation: str, mark: Mark, prediction: Prediction, shape: tuple[int, int], position: int
) -> Dataset:
    """A mass (TID 4011) or a cluster (TID 4010), on the library's image at `position`."""
    facts = [number(PROPERTY, DCM.CertaintyOfFinding, round(100 * mark.score, 2), PERCENT)]
    for name, (kind, points) in _geometry(mark, shape):
        place = {"GraphicType": kind, "GraphicData": points.ravel().tolist()}
        facts.append(item(PROPERTY, "SCOORD", name, image_at("SELECTED FROM", position), **place))
    if mark.particles:
        facts.append(number(PROPERTY, DCM.NumberOfCalcifications, len(mark.particles), NO_UNIT))
    if mark.extent_mm is not None:
        facts.append(number(PROPERTY, codes.SCT.LongAxis, round(mark.extent_mm, 1), _MILLIMETRE))
    return finding(
        relation, CLUSTER if mark.kind is Kind.CALCIFICATION else MASS, prediction, *facts
    )


def composite(marks: Sequence[Mark], prediction: Prediction, *findings: Dataset) -> Dataset:
    """TID 4004: one lesion in several views."""
    cluster = marks[0].kind is Kind.CALCIFICATION
    certainty = round(100 * max(mark.score for mark in marks), 2)
    return coded(
        CONTAINS,
        DCM.CompositeFeature,
        CLUSTER if cluster else codes.cid6016.MammographicBreastMass,
        _shown(),
        coded(PROPERTY, DCM.CompositeType, DCM.TargetContentItemsAreRelatedSpatially),
        coded(PROPERTY, DCM.ScopeOfFeature, DCM.FeatureDetectedOnMultipleImages),
        *algorithm(PROPERTY, prediction),
        number(PROPERTY, DCM.CertaintyOfFeature, certainty, PERCENT),
        *findings,
    )


def _geometry(mark: Mark, shape: tuple[int, int]) -> Iterator[tuple[Code, Graphic]]:
    """TID 4021, which has room for one outline."""
    yield DCM.Center, Graphic("POINT", np.clip([[mark.x, mark.y]], 0, shape[::-1]))
    if graphics := graphics_of(mark.ring(0) if mark.radius else mark.outline, shape, slit=True):
        yield DCM.Outline, max(graphics, key=lambda each: np.ptp(each.points, axis=0).prod())


def _shown() -> Dataset:
    return coded(MODIFIER, DCM.RenderingIntent, _REQUIRED)


def _among(group: Any, values: Sequence[str]) -> Code:
    return next(code for code in group.concepts.values() if code.value in values)
