"""The view in which tissue is dimmed and particles stand out."""

import math
from weakref import WeakKeyDictionary

import cv2
import numpy as np
from numpy.typing import NDArray

from mammoviewer.domain.visibility import Content
from mammoviewer.errors import Refusal
from mammoviewer.gui.app.commands import Commands
from mammoviewer.gui.canvas.grid import ViewportGrid
from mammoviewer.gui.canvas.raster import Raster
from mammoviewer.gui.canvas.viewport import Viewport
from mammoviewer.imaging.mammogram import Mammogram
from mammoviewer.methods.calcifications.highlight import spot_levels
from mammoviewer.methods.calcifications.relief import pixel_size
from mammoviewer.progress import Progress

_TISSUE, _SPOTS = 0.55, 0.75


def _spots_of(image: Mammogram, progress: Progress) -> list[np.ndarray]:
    spacing = image.header.spacing
    mm = max(pixel_size(image.shape, (spacing.row, spacing.column) if spacing else None))
    return spot_levels(image.values(), image.breast, mm)


class ParticleView:
    """A grey filter. Each image's spots are found once, on a thread, so panning stays quick."""

    def __init__(self, commands: Commands, canvas: ViewportGrid) -> None:
        self._canvas, self._on, self._busy = canvas, False, False
        self._spots: WeakKeyDictionary[Mammogram, list[np.ndarray] | str] = WeakKeyDictionary()
        """An image's levels, or the badge that says why it has none."""
        add = commands.section("View", 113, shows=Content.TOOLS)
        action = add(
            "view.particles", "Make particles stand out", self._switch, "Shift+V", checked=False
        )
        action.enabledChanged.connect(lambda _: action.setChecked(False))
        action.toggled.connect(self._switch)
        canvas.grey_filters.append(self._filter)
        canvas.badges.append(self._badge)

    def _switch(self, on: bool) -> None:
        self._on = on
        self._canvas.redraw()

    def _badge(self, viewport: Viewport) -> str:
        image = viewport.document and viewport.document.picture
        if not (self._on and image):
            return ""
        spots = self._spots.get(image, "FINDING PARTICLES…")
        return spots if isinstance(spots, str) else "ENHANCED: Particles"

    def _filter(self, viewport: Viewport, raster: Raster, greys: NDArray[np.uint8]) -> None:
        if not self._on:
            return
        spots = self._spots.get(raster.image)
        if spots is None:
            self._search(raster.image)
        elif not isinstance(spots, str):
            assert viewport.document
            # No finer than the screen, so that every spot gets a pixel.
            scale = viewport.scale * raster.ratio if raster is viewport.raster else 1.0
            index = min(max(math.ceil(-math.log2(scale) - 1e-6), 0), len(spots) - 1)
            shown = raster.sample(spots[index], raster.image.box, smooth=True)
            if viewport.document.look.inverted:
                greys[:] = cv2.addWeighted(greys, _TISSUE, shown, -_SPOTS, 255 * (1 - _TISSUE))
            else:
                greys[:] = cv2.addWeighted(greys, _TISSUE, shown, _SPOTS, 0)

    def _search(self, image: Mammogram) -> None:
        """One image at a time. The repaint at its end asks for the next that is on screen."""

        def keep(spots: list[np.ndarray] | str) -> None:
            self._spots[image] = spots

        def failed(error: Exception) -> None:
            keep(
                "TOO COARSE FOR PARTICLES" if isinstance(error, Refusal) else "PARTICLE VIEW FAILED"
            )

        def ended() -> None:
            self._busy = False
            self._canvas.redraw()

        if not self._busy:
            self._busy = True
            jobs = self._canvas.session.jobs
            jobs.start(
                "Particles", _spots_of, image, done=keep, failed=failed, ended=ended, quiet=True
            )
