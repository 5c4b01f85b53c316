"""A mass's boundary as a Fourier series: elliptic (Kuhl and Giardina) or of the polar radius."""

import cv2
import numpy as np

from mammoviewer.methods.parameters import Parameter
from mammoviewer.methods.segment.regions import boundary

PARAMETERS = (
    Parameter("harmonics", 15, 1, 60, help="More harmonics follow finer detail."),
    Parameter("series", "elliptic", choices=("elliptic", "polar"), help="What is expanded."),
)
ANGLES = 256


def fourier_names(harmonics: int = 15, series: str = "elliptic") -> tuple[str, ...]:
    """The names of `fourier_features`."""
    letters, first = ("abcd", ()) if series == "elliptic" else ("ab", ("mean radius",))
    return (*first, *(f"{letter}{n}" for n in range(1, harmonics + 1) for letter in letters))


def fourier_features(mask: np.ndarray, harmonics: int = 15, series: str = "elliptic") -> np.ndarray:
    """Fourier descriptors of the mask's boundary, in pixels; zeros for a speck.

    They do not depend on where the mass lies or where its boundary starts.
    """
    points = boundary(mask)
    if len(points) < 3:
        return np.zeros(len(fourier_names(harmonics, series)))
    if series == "elliptic":
        return _started_at_the_right(elliptic_coefficients(points, harmonics)[1]).ravel()
    spectrum = _polar_spectrum(points, harmonics)[1] / ANGLES
    waves = np.column_stack([spectrum[1:].real, -spectrum[1:].imag])
    return np.append(spectrum[0].real, 2 * waves)


def fourier_outline(mask: np.ndarray, harmonics: int = 15, series: str = "elliptic") -> np.ndarray:
    """The boundary redrawn from its harmonics: x and y, with pixel centres at halves."""
    points = boundary(mask) + 0.5
    if len(points) < 3:
        return points
    turn = np.linspace(0, 2 * np.pi, ANGLES, endpoint=False)
    if series == "polar":
        centre, spectrum = _polar_spectrum(points, harmonics)
        radii = np.fft.irfft(spectrum, ANGLES)
        return centre + (radii * [np.cos(turn), np.sin(turn)]).T
    centre, coefficients = elliptic_coefficients(points, harmonics)
    phases = np.outer(turn, np.arange(1, harmonics + 1))
    return centre + np.cos(phases) @ coefficients[:, ::2] + np.sin(phases) @ coefficients[:, 1::2]


def elliptic_coefficients(points: np.ndarray, harmonics: int) -> tuple[np.ndarray, np.ndarray]:
    """The centre and the elliptic Fourier coefficients, a row of a, b, c, d for each harmonic.

    x(t) = sum of a cos nt + b sin nt, and y(t) = sum of c cos nt + d sin nt.
    """
    sides = np.roll(points, -1, axis=0) - points
    lengths = np.hypot(*sides.T)
    total = lengths.sum()
    order = np.arange(1, harmonics + 1)[:, None]
    phases = 2 * np.pi * order * np.append(0, np.cumsum(lengths)) / total
    slopes, scale = sides / lengths[:, None], total / (2 * np.pi**2 * order**2)
    cosines, sines = (scale * (np.diff(wave(phases)) @ slopes) for wave in (np.cos, np.sin))
    return lengths @ (points + sides / 2) / total, np.stack([cosines, sines], -1).reshape(-1, 4)


def _started_at_the_right(coefficients: np.ndarray) -> np.ndarray:
    """Shift t so that the first ellipse starts at its rightmost point.

    Starting on the major axis instead, as is usual, would jump about for nearly round masses.
    """
    waves = coefficients[:, ::2] + 1j * coefficients[:, 1::2]
    waves *= np.exp(-1j * np.angle(waves[0, 0]) * np.arange(1, len(waves) + 1))[:, None]
    return np.stack([waves.real, waves.imag], -1)


def _polar_spectrum(points: np.ndarray, harmonics: int) -> tuple[np.ndarray, np.ndarray]:
    """The centroid, and the spectrum of the distance from it to the farthest boundary point."""
    moments = cv2.moments(points.astype(np.float32))
    area = moments["m00"]
    centre = np.array([moments["m10"], moments["m01"]]) / area if area else points.mean(0)
    sides = np.roll(points, -1, axis=0) - points
    turn = np.linspace(0, 2 * np.pi, ANGLES, endpoint=False)[:, None]
    (x, y), (dx, dy) = (points - centre).T, sides.T
    with np.errstate(divide="ignore", invalid="ignore"):
        slant = np.cos(turn) * dy - np.sin(turn) * dx
        along = (x * np.sin(turn) - y * np.cos(turn)) / slant
        radii = np.where(np.abs(along - 0.5) <= 0.5 + 1e-9, (x * dy - y * dx) / slant, 0)
    return centre, np.fft.rfft(radii.max(1))[: harmonics + 1]
