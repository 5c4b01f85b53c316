"""Training patches for the particle network: real tissue, with drawn calcifications and noise.

The tissue comes from reduced copies, which show neither particles nor a detector's noise. Beside
clusters, a patch may get all that looks like one: calcified vessels, coarse and single
calcifications, fibres, edges, clips, dust and scratches.
"""

import cv2
import numpy as np

from mammoviewer.methods.calcifications.network import PATTERNS
from mammoviewer.methods.calcifications.relief import (
    BLOCK,
    CELL,
    MM_PER_PIXEL,
    fine_band,
    on_grid,
    over_noise,
)

SIDE = 128
SIDE_MM = SIDE * MM_PER_PIXEL
UNSURE = -1
_DRAWN = 3 * SIDE
_PER_MM = _DRAWN / SIDE_MM
_CLUSTER, _VESSEL, _COARSE = range(len(PATTERNS))
_VISIBLE = 2.8


def blurred(values, sigma):
    return cv2.GaussianBlur(values, (0, 0), sigma)


def shrunk(values, side):
    return cv2.resize(values, (side, side), interpolation=cv2.INTER_AREA)


class Patch:
    """One square of a simulated mammogram. Places are in mm, and contrasts in units of noise."""

    def __init__(self, tissues, rng):
        self.rng = rng
        self.film = rng.random() < 0.35
        self.side = round(SIDE_MM / rng.uniform(*((0.17, 0.25) if self.film else (0.095, 0.155))))
        self.calcium, self.dirt = np.zeros((2, _DRAWN, _DRAWN), np.float32)
        self.regions = np.zeros((len(PATTERNS), SIDE, SIDE), np.uint8)
        self.particles, self.members = [], 0
        self.ground = self.tissue(*tissues[rng.integers(len(tissues))]) + self.fibres()
        for draw, chance in (
            (self.cluster, 0.42),
            (self.vessel, 0.33),
            (self.coarse, 0.22),
            (self.singles, 0.35),
            (self.dust, 0.5 * self.film),
        ):
            if rng.random() < chance:
                draw()

    def spread(self, low, high):
        return float(np.exp(self.rng.uniform(np.log(low), np.log(high))))

    def field(self, side, sigma):
        """Smooth noise of unit variance."""
        coarse = side if sigma < 2 else int(side / sigma) + 3
        white = self.rng.standard_normal((coarse, coarse), np.float32)
        smooth = blurred(white, sigma if sigma < 2 else 0.8)
        return cv2.resize(smooth / smooth.std(), (side, side), interpolation=cv2.INTER_CUBIC)

    def path(self, length, bend, middle=None):
        """Points a quarter of a millimetre apart on a winding line."""
        count = max(int(length * 4), 2)
        turns = np.interp(
            np.arange(count),
            np.arange(0, count + 12, 12),
            self.rng.normal(0, bend / 4, -(-count // 12) + 1),
        )
        angle = self.rng.uniform(0, 7) + np.cumsum(turns)
        points = np.cumsum(np.column_stack([np.cos(angle), np.sin(angle)]), axis=0) / 4
        return points - points[count // 2] + (self.place() if middle is None else middle)

    def place(self, margin=0.5):
        return self.rng.uniform(margin, SIDE_MM - margin, 2)

    @staticmethod
    def stroke(canvas, points, width, value):
        scale = len(canvas) / SIDE_MM
        fixed = np.round((points * scale - 0.5) * 16).astype(np.int32)
        cv2.polylines(canvas, [fixed], False, value, max(round(width * scale), 1), shift=4)
        return canvas

    def lump(self, canvas, middle, size, value, rough=0.25, stretch=1.0):
        angles = np.linspace(0, 2 * np.pi, 10, endpoint=False)
        radii = size / 2 * np.exp(self.rng.normal(0, rough, 10))
        ring = radii * (np.cos(angles) * stretch**0.7 + 1j * np.sin(angles) / stretch**0.3)
        ring = ring * np.exp(1j * self.rng.uniform(0, 7))
        ring = (np.column_stack([ring.real, ring.imag]) + middle) * len(canvas) / SIDE_MM - 0.5
        cv2.fillPoly(canvas, [np.round(ring * 16).astype(np.int32)], value, shift=4)

    def tissue(self, picture, places):
        rng, side = self.rng, self.side
        zoom = self.spread(0.7, 2.0) * side / SIDE
        x, y = places[rng.integers(len(places))].tolist()
        matrix = cv2.getRotationMatrix2D((x, y), rng.uniform(0, 360), zoom)
        matrix[:, 2] += side / 2 - np.array([x, y])
        values = cv2.warpAffine(
            picture, matrix, (side, side), None, cv2.INTER_CUBIC, cv2.BORDER_REFLECT
        )
        values = blurred(values.astype(np.float32), 0.4 * zoom)
        values -= values.mean()
        detail = (values - cv2.blur(values, (15, 15))).std() + 0.5
        strength = self.spread(0.8, 4) if self.film else self.spread(0.5, 2.6)
        mottle = self.field(side, rng.uniform(0.7, 1.9) * min(side / SIDE, 1))
        mottle = (mottle + rng.uniform(0, 0.12) * mottle**2) * np.exp(0.2 * self.field(side, 12))
        return strength * (values / detail + rng.uniform(0, 0.5) * mottle)

    def fibres(self):
        rng, canvas = self.rng, np.zeros((2 * SIDE, 2 * SIDE), np.float32)
        for _ in range(rng.choice([0, 2, 5, 10, 16])):
            line = self.path(rng.uniform(3, 30), rng.uniform(0, 0.15))
            width = self.spread(0.1, 0.6) if rng.random() < 0.85 else rng.uniform(0.7, 3)
            canvas += self.stroke(np.zeros_like(canvas), line, width, self.spread(0.6, 4))
        for _ in range(rng.poisson(0.6)):  # Ducts and vessels seen end-on.
            self.lump(canvas, self.place(), rng.uniform(1, 3), self.spread(1, 4), 0.15)
        canvas = blurred(shrunk(canvas, self.side), rng.uniform(0.08, 0.2) * self.side / SIDE_MM)
        return canvas * (1 + 0.3 * self.field(self.side, self.spread(1.2, 8)))

    def particle(self, middle, size, gain, pleomorphic):
        contrast = gain * (size / 0.35) ** 0.5 * self.spread(0.65, 1.5)
        stretch = self.spread(1, 4) if self.rng.random() < pleomorphic else 1.0
        self.lump(self.calcium, middle, size, contrast, 0.1 + 0.3 * pleomorphic, stretch)
        self.particles.append(middle)

    def cluster(self):
        rng, count = (
            self.rng,
            int(self.spread(4, 45) if self.rng.random() < 0.93 else self.spread(45, 250)),
        )
        radius = np.clip(np.sqrt(count) * self.spread(0.35, 1.5), 1, 8)
        stretch, size = self.spread(1, 1.7), self.spread(0.2, 0.55 if self.film else 0.48)
        disc = np.sqrt(rng.random(count)) * np.exp(1j * rng.uniform(0, 2 * np.pi, count))
        disc = radius * (disc.real * stretch + 1j * disc.imag / stretch)
        disc = disc * np.exp(1j * rng.uniform(0, 7))
        places = np.column_stack([disc.real, disc.imag]) + self.place(3)
        for i in np.flatnonzero(rng.random(count) < 0.25):
            places[i] = places[rng.integers(count)] + rng.normal(0, 0.6, 2)
        gain, pleomorphic = self.spread(3.2, 13), rng.uniform(0, 0.7)
        for middle in places:
            self.particle(middle, min(size * np.exp(rng.normal(0, 0.35)), 1.1), gain, pleomorphic)
        self.members = count
        if rng.random() < 0.4:  # Clusters often lie in a faint density.
            haze = np.zeros_like(self.ground)
            self.lump(haze, places.mean(axis=0), 2 * radius, rng.uniform(0, 3))
            self.ground += blurred(haze, 3)

    def singles(self):
        for _ in range(self.rng.choice([1, 1, 2, 3])):
            self.particle(self.place(), self.spread(0.18, 0.8), self.spread(3, 20), 0.1)

    def vessel(self):
        rng, width = self.rng, self.spread(0.35, 3)
        line = self.path(rng.choice([rng.uniform(5, 18), 45]), self.spread(0.04, 0.35))
        axis = self.stroke(np.ones((_DRAWN, _DRAWN), np.uint8), line, 0, 0)
        out = cv2.distanceTransform(axis, cv2.DIST_L2, 3) / np.float32(_PER_MM * width / 2)
        lumen = np.sqrt(np.clip(1 - out**2, 0, 1))
        wall = np.sqrt(np.clip(1.3 - out**2, 0, 2)) - lumen
        wall = wall * 2 + rng.uniform(0, 0.6) * (out < 1)
        grain = self.field(_DRAWN, self.spread(2.2, 6)) + rng.uniform(0, 1.4) * self.field(
            _DRAWN, 35
        )
        plaques = np.clip((grain - rng.uniform(-1, 1.2)) * rng.uniform(0.4, 1.5), 0, 1.5)
        self.calcium += self.spread(3, 20) * wall * plaques
        self.ground += shrunk(lumen, self.side) * rng.uniform(0.3, 3)
        self.stroke(self.regions[_VESSEL], line, width + 0.8, 1)

    def coarse(self):
        rng, near = self.rng, self.place()
        for _ in range(rng.choice([1, 1, 2, 3, 5])):
            middle, size = near + rng.normal(0, 3.5, 2), self.spread(1, 4)
            size *= 2.5 if rng.random() < 0.1 else 1
            contrast, kind = self.spread(5, 60), rng.random()
            if kind < 0.15:  # A large rod, or a clip.
                line = self.path(rng.uniform(3, 9), 0.05, middle)
                self.stroke(self.calcium, line, rng.uniform(0.4, 1), contrast)
                self.stroke(self.regions[_COARSE], line, 1.5, 1)
                continue
            body = np.zeros_like(self.calcium)
            self.lump(body, middle, size, 1, rng.uniform(0.02, 0.2), self.spread(1, 1.6))
            if kind < 0.5:  # A rim.
                body -= rng.uniform(0.5, 0.95) * cv2.erode(
                    body, None, iterations=rng.integers(3, 7)
                )
                contrast /= 2
            elif kind < 0.7:  # Broken up, like popcorn.
                body *= self.field(_DRAWN, rng.uniform(4, 9)) > rng.uniform(-0.8, 0.2)
                contrast = max(contrast, 20)
            self.calcium += contrast * body * np.exp(rng.uniform(0, 0.5) * self.field(_DRAWN, 5))
            self.lump(self.regions[_COARSE], middle, size + 1, 1, 0)

    def dust(self):
        """Dirt on a film is not blurred by the screen, and is too bright for its size."""
        rng, near = self.rng, self.place()
        for _ in range(int(self.spread(1, 9))):
            middle = near + rng.normal(0, 5, 2)
            if rng.random() < 0.85:
                self.lump(self.dirt, middle, self.spread(0.05, 0.2), self.spread(15, 120))
            else:
                line = self.path(self.spread(0.7, 20), self.spread(0.01, 2), middle)
                self.stroke(self.dirt, line, 0.05, self.spread(10, 80))
        if rng.random() < 0.3:
            self.dirt *= np.clip(self.field(_DRAWN, 4) + 0.7, 0, 2)

    def example(self):
        """The relief, the particles' cells and the patterns' blocks: 1, 0 or UNSURE."""
        rng, side = self.rng, self.side
        noise = self.field(side, rng.uniform(0.25, 0.7)) * np.exp(0.08 * self.field(side, 30))
        ground = self.ground + noise
        level = 1.25 * np.abs(fine_band(on_grid(ground, (SIDE, SIDE)))).mean()
        unit = 3.3 * level
        blur = rng.uniform(0.07, 0.15) if self.film else rng.uniform(0.03, 0.09)
        calcium = unit * shrunk(blurred(self.calcium, blur * _PER_MM), side)
        values = ground + calcium + unit * shrunk(self.dirt, side)
        if not self.film:  # Vendors sharpen, which gives bright things a dark rim.
            values += rng.uniform(0, 0.5) * (values - cv2.blur(values, (13, 13)))
        shown = np.ones((side, side), np.float32)
        if rng.random() < 0.12:  # The skin, or the film's edge.
            line = self.path(60, rng.uniform(0, 0.03))
            band = self.stroke(np.zeros_like(shown), line, rng.uniform(0.5, 9), 1)
            shown -= blurred(band, self.spread(0.4, 3))
            values = (values + rng.uniform(-10, 60)) * shown
        if rng.random() < 0.2:
            values = np.minimum(values, np.median(values) + unit * rng.uniform(10, 30))
        values = on_grid(np.round(values / (step := self.spread(0.2, 1.3))) * step, (SIDE, SIDE))
        relief, _ = over_noise(values.astype(np.float32), np.ones((SIDE // BLOCK,) * 2, bool))
        return relief, *self.truth(fine_band(on_grid(calcium * shown, (SIDE, SIDE))) / level)

    def truth(self, signal):
        cells = np.zeros((SIDE // CELL,) * 2, np.int8)
        places = np.floor(np.reshape(self.particles, (-1, 2)) / MM_PER_PIXEL).astype(int)
        within = ((places >= 0) & (places < SIDE)).all(axis=1)
        x, y = places.clip(0, SIDE - 1).T
        free = within & (self.regions[:, y, x].max(axis=0, initial=0) == 0)
        clear = free & (cv2.dilate(signal, None)[y, x] > _VISIBLE)
        for column, row in places[within] // CELL:
            cells[max(row - 1, 0) : row + 2, max(column - 1, 0) : column + 2] = UNSURE
        cells[y[clear] // CELL, x[clear] // CELL] = 1
        around, own = np.zeros((SIDE, SIDE), np.uint8), np.arange(len(places)) < self.members
        if self.members:
            hull = cv2.convexHull(places[own].astype(np.int32))
            cv2.polylines(cv2.fillConvexPoly(around, hull, 1), [hull], True, 1, 2 * BLOCK)
        if np.count_nonzero(clear & own) >= 4:
            hull = cv2.convexHull(places[clear & own].astype(np.int32))
            cv2.polylines(cv2.fillConvexPoly(self.regions[_CLUSTER], hull, 1), [hull], True, 1, 3)
        shares = np.array([shrunk(np.float32(r), SIDE // BLOCK) for r in (*self.regions, around)])
        blocks = np.where(shares[:-1] > 0.35, 1, np.where(shares[:-1] > 0, UNSURE, 0))
        blocks[_CLUSTER][(shares[-1] > 0) & (blocks[_CLUSTER] == 0)] = UNSURE
        return cells, blocks.astype(np.int8)
