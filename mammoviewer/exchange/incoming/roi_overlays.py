"""The overlay planes of imported images: each is named, and an ROI becomes a finding."""

from collections.abc import Sequence

from mammoviewer.domain.finding import Finding
from mammoviewer.domain.geometry import from_mask
from mammoviewer.exchange.incoming.context import Entry, ImportContext
from mammoviewer.exchange.incoming.object_images import attributes_of
from mammoviewer.imaging.dicom.overlays import OverlayGroup, overlay_groups
from mammoviewer.words import counted

OVERLAY_READER = "DICOM overlay"
_FATES = {
    "read": "An ROI overlay plane was read as a finding",
    "passed": "An ROI overlay plane is shown, but was not read as a finding",
    "graphics": "A graphics overlay plane is shown, and is no finding",
}


def read(entries: Sequence[Entry], context: ImportContext, *, as_findings: bool) -> None:
    images: dict[str, dict[str, None]] = {fate: {} for fate in _FATES}
    context.source = OVERLAY_READER
    for entry in context.each(entries, "overlay planes"):
        for group in overlay_groups(attributes_of(entry.file)):
            with context.row(entry.file.name):
                if group.fault:
                    context.warn(f"its overlay plane {group.name} {group.fault}, and is not shown")
                    continue
                taken = group.is_roi and as_findings and _add_findings(group, entry, context)
                fate = "read" if taken else "passed" if group.is_roi else "graphics"
                images[fate][context.place_of(entry.file.path)] = None
    for fate, names in images.items():
        if names:
            more = f" and {counted(len(names) - 1, 'other image')}" * (len(names) > 1)
            context.note(f"{_FATES[fate]}: {next(iter(names))}{more}")


def _add_findings(group: OverlayGroup, entry: Entry, context: ImportContext) -> bool:
    """One on each of its frames. A plane for all of a stack's frames gives one, on the middle."""
    header, added = entry.file.header, False
    frames = group.frames or [header.middle_frame]
    for frame in (frame for frame in header.frame_order if frame in frames):
        plane = group.plane(frame)
        if plane := plane and plane.inside(header.shape):
            outline = from_mask(plane.mask, plane.box)
            finding = Finding(outline, note=group.label, frame=frame, method="DICOM overlay")
            context.add(entry, finding, reader=context.options.reader or OVERLAY_READER)
            added = True
    return added
