"""A DICOM frame's Greyscale (PS3.3 C.11 and C.7.5.1), and what its file lays over it."""

from dataclasses import replace

import numpy as np
from pydicom.dataset import Dataset

from mammoviewer.imaging.arrays import Floats, Mask, Pixels
from mammoviewer.imaging.dicom.dataset import functional_group, items, number, numbers, text
from mammoviewer.imaging.dicom.overlays import overlay_groups, shutter_of
from mammoviewer.imaging.dicom.pixels import stored_range
from mammoviewer.imaging.greyscale import (
    Greyscale,
    LookupTable,
    Voi,
    Window,
    plain_greyscale,
    used_range,
)
from mammoviewer.imaging.mammogram import Mammogram
from mammoviewer.imaging.shutter import Shutter


def presented(image: Mammogram, dataset: Dataset) -> Mammogram:
    """`image` with its file's display shutter and overlay planes."""
    shutter, notices = _shutter(image, dataset)
    groups = overlay_groups(dataset)
    if names := [group.name for group in groups if not group.fault]:
        notices.append(f"Overlay plane{'s' * (len(names) > 1)} {', '.join(names)}")
    notices += [f"Overlay plane {g.name} {g.fault}: not shown" for g in groups if g.fault]
    if not notices:
        return image
    planes = filter(None, (group.plane(image.frame) for group in groups))
    overlays = tuple(filter(None, (plane.inside(image.shape) for plane in planes)))
    return replace(image, shutter=shutter, overlays=overlays, display_notices=tuple(notices))


def _shutter(image: Mammogram, dataset: Dataset) -> tuple[Shutter | None, list[str]]:
    """The shutter, if it covers part of the image, and what to say of it."""
    source = functional_group(dataset, "FrameDisplayShutterSequence", image.frame)
    try:
        shutter = shutter_of(source, image.frame)
    except ValueError:
        return None, ["Display shutter is damaged: not applied"]
    if shutter is None or not image.behind(shutter).any():
        return None, []
    if image.behind(shutter).all():
        return None, ["Display shutter would cover everything: not applied"]
    return shutter, [shutter.words]


def greyscale_of(dataset: Dataset, frame: int, pixels: Pixels, for_processing: bool) -> Greyscale:
    """A frame's modality transform, padding, VOI presets and polarity."""
    photometric = text(dataset, "PhotometricInterpretation").upper()
    if not photometric.startswith("MONOCHROME"):
        return plain_greyscale(used_range(pixels))
    lowest, levels = stored_range(dataset)
    stored = np.arange(lowest, lowest + levels, dtype=float)
    modality = _modality(dataset, frame, stored)
    padding = _padding(dataset, stored)
    # MONOCHROME1 and PresentationLUTShape INVERSE describe the same single inversion.
    inverted = photometric == "MONOCHROME1" or text(dataset, "PresentationLUTShape") == "INVERSE"
    presets = _stored_presets(dataset, frame, signed=modality.min() < 0)
    if not presets:
        step = 1 + max(pixels.shape) // 1024
        sample = pixels[::step, ::step]
        seen = modality[sample[~padding[sample]]]
        if for_processing and seen.size and np.ptp(seen):
            logarithmic = text(dataset, "PixelIntensityRelationship") == "LOG"
            presets = [_detector_curve(seen, logarithmic, air_is_high=inverted)]
        else:
            used = np.zeros(levels, bool)
            used[pixels] = True
            presets = _range_presets(modality[used & ~padding], modality)
    return Greyscale(modality, padding, tuple(presets), inverted, lowest)


def _modality(dataset: Dataset, frame: int, stored: Floats) -> Floats:
    for item in items(dataset, "ModalityLUTSequence")[:1]:
        if table := lut_of(dataset, item, signed=stored[0] < 0):
            return np.interp(stored, table[0], table[1])
    source = functional_group(dataset, "PixelValueTransformationSequence", frame)
    return stored * (number(source, "RescaleSlope") or 1) + number(source, "RescaleIntercept")


def _padding(dataset: Dataset, stored: Floats) -> Mask:
    limits = numbers(dataset, "PixelPaddingValue")[:1]
    if not limits:
        return np.zeros(stored.shape, bool)
    limits += numbers(dataset, "PixelPaddingRangeLimit")[:1]
    limits = [_signed(limit) if stored[0] < 0 else limit for limit in limits]
    return (stored >= min(limits)) & (stored <= max(limits))


def _stored_presets(dataset: Dataset, frame: int, signed: bool) -> list[Voi]:
    source = functional_group(dataset, "FrameVOILUTSequence", frame)
    presets: list[Voi] = []
    for index, item in enumerate(items(source, "VOILUTSequence"), 1):
        if table := lut_of(dataset, item, signed):
            inputs, outputs, top = table
            name = text(item, "LUTExplanation").capitalize() or str(index)
            presets.append(LookupTable(f"{name} (table)", inputs, outputs / top))
    function = text(source, "VOILUTFunction").upper() or "LINEAR"
    names = items(source, "WindowCenterWidthExplanation")
    windows = zip(numbers(source, "WindowCenter"), numbers(source, "WindowWidth"), strict=False)
    for index, (centre, width) in enumerate(windows):
        if width > 0:
            name = str(names[index]).capitalize() if index < len(names) else str(index + 1)
            kind = "sigmoid" if function == "SIGMOID" else "window"
            presets.append(Window(f"{name} ({kind})", centre, width, function))
    return presets


def lut_of(dataset: Dataset, item: Dataset, signed: bool) -> tuple[Floats, Floats, int] | None:
    """Inputs, outputs and the highest output that the table's bits allow."""
    descriptor, data = numbers(item, "LUTDescriptor"), items(item, "LUTData")
    if len(descriptor) != 3 or not data:
        return None
    count, first, bits = (int(descriptor[0]) & 0xFFFF) or 65536, descriptor[1], int(descriptor[2])
    if isinstance(data[0], bytes):
        words = "<u2" if dataset.file_meta.TransferSyntaxUID.is_little_endian else ">u2"
        outputs = np.frombuffer(data[0], words if len(data[0]) >= 2 * count else "u1", count)
    else:
        outputs = np.array(data[:count])
    inputs = np.arange(len(outputs), dtype=float) + (_signed(first) if signed else first)
    top = (1 << max(min(bits, 16), int(outputs.max()).bit_length(), 1)) - 1
    return inputs, outputs.astype(float), top


def _signed(value: float) -> float:
    """In an implicit-VR file a negative value may have been read as unsigned."""
    return value - 65536 if value > 32767 else value


def _range_presets(seen: Floats, modality: Floats) -> list[Voi]:
    """The full range of the bits, unless the picture uses so little of it that it would be dim."""
    full = Window.spanning("Full range", modality.min(), modality.max())
    if not seen.size or not np.ptp(seen):
        return [full]
    used = Window.spanning("Used range", seen.min(), seen.max())
    return [full, used] if used.width >= full.width / 2 else [used, full]


def _detector_curve(seen: Floats, logarithmic: bool, air_is_high: bool) -> LookupTable:
    """Makes raw detector data legible: attenuation, spread over the range of the tissue."""
    inputs = np.linspace(seen.min(), seen.max(), 16384)

    def attenuation(x: Floats) -> Floats:
        return x if logarithmic else np.log(np.maximum(x, 0) + 1)

    sample = attenuation(seen)
    low, high = np.percentile(sample, (0.5, 99.5))
    # Unattenuated air sits at one end and would take most of the range.
    margin = 0.25 * (high - low)
    tissue = sample[sample < high - margin] if air_is_high else sample[sample > low + margin]
    if tissue.size > 100:
        low, high = np.percentile(tissue, (0.2, 98) if air_is_high else (2, 99.8))
    outputs = np.clip((attenuation(inputs) - low) / ((high - low) or 1), 0, 1)
    return LookupTable("Detector data", inputs, outputs)
