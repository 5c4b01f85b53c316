"""Folders of one source that outline the same lesions, as two raters' or a draft's do."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from mammoviewer.domain.finding import Finding
from mammoviewer.domain.geometry import to_geometry
from mammoviewer.domain.outline import Outline
from mammoviewer.domain.scheme import GIVEN_TYPE
from mammoviewer.exchange.incoming.context import ImportContext, RefusedWhole
from mammoviewer.exchange.incoming.staged import Entry

_SAME_LESION = 0.5
"""The overlap of two outlines' boxes, over their union."""


class Versions:
    """Keeps such folders from becoming one reading, in which each lesion would be twice."""

    def __init__(self, context: ImportContext) -> None:
        self._context = context
        self._drawn: dict[object, dict[Path, list[Outline]]] = defaultdict(dict)

    def final(self, files: Sequence[Path]) -> list[Path]:
        """Without MONAI Label's `labels/original`, which holds a model's uncorrected results."""
        drafts = [file for file in files if file.match("labels/original/*")]
        if self._context.folder.name == "original":  # The user has asked for these.
            return list(files)
        self._context.skip_files(*drafts)
        return [file for file in files if not file.match("labels/original/*")]

    def check(self, entry: Entry, finding: Finding, folder: Path) -> None:
        """Refuse the import if a file in another folder has given this finding too."""
        assert finding.outline
        sort = finding.kind, finding.pathology, finding.descriptors.get(GIVEN_TYPE)
        folders = self._drawn[entry.record.digest, finding.frame, sort]
        for other, outlines in folders.items():
            if other != folder and any(_are_one(finding.outline, each) for each in outlines):
                raise RefusedWhole(
                    f"{other} and {folder} outline the same finding of {entry.record.name}; "
                    "import each folder on its own, with a reader's name (--reader NAME)"
                )
        folders.setdefault(folder, []).append(finding.outline)


def _are_one(*outlines: Outline) -> bool:
    a, b = (to_geometry(Outline.box(*each.bounds.grown(0.5))) for each in outlines)
    return bool((a & b).area > _SAME_LESION * (a | b).area)
