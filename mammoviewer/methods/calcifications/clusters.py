"""Groups of particles, and the features that they are scored by."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from mammoviewer.methods.calcifications.particles import Particles

FEATURES = (
    "particles",
    "wider",
    "scattered",
    "vessel",
    "coarse",
    "bulk",
    "line",
    "skin",
    "brightness",
)
REACH_MM = 5.0
"""Particles within this distance of a place count towards a cluster there."""
_LEAST_DENSITY = 0.5
_FINE_BULK = 8.0
_LINK_MM = 4.0
_SKIN_MM = 10.0
_MOST = 20


@dataclass(frozen=True, eq=False)
class Cluster:
    """Places are in mm, as those of the Particles."""

    centre: np.ndarray
    """Of its densest part."""
    places: np.ndarray
    features: np.ndarray
    """In the order of FEATURES."""


def clusters_of(particles: Particles) -> list[Cluster]:
    """Groups of two or more, the densest first. No particle belongs to two."""
    places, weights = particles.places, particles.weights
    first, second = KDTree(places).query_pairs(REACH_MM, output_type="ndarray").T
    density = weights + np.bincount(first, weights[second], len(weights))
    density += np.bincount(second, weights[first], len(weights))
    free = np.ones(len(weights), bool)
    clusters: list[Cluster] = []
    for seed in np.argsort(-density):
        if len(clusters) == _MOST or density[seed] < _LEAST_DENSITY:
            break
        if not (free[seed] and particles.sure[seed]):
            continue
        near = free & (_distances(places, places[seed]) <= REACH_MM)
        if np.count_nonzero(near & particles.sure) < 2:
            continue
        members = _linked(particles, near, free)
        clusters.append(_cluster(particles, near, members))
        free &= KDTree(places[members]).query(places)[0] > _LINK_MM
    return clusters


def group_at(particles: Particles, place: np.ndarray) -> np.ndarray:
    """The places of the sure particles near a place, and of all that are linked to them."""
    near = _distances(particles.places, place) <= _LINK_MM
    return particles.places[_linked(particles, near, np.ones_like(near))]


def _distances(places: np.ndarray, place: np.ndarray) -> np.ndarray:
    return np.hypot(*(places - place).T)


def _linked(particles: Particles, start: np.ndarray, free: np.ndarray) -> np.ndarray:
    """The sure particles among `start`, and the free ones that short steps lead to."""
    places, sure = particles.places, particles.sure
    members = added = start & sure
    while added.any():
        added = sure & free & ~members
        added[added] = KDTree(places[members]).query(places[added])[0] <= _LINK_MM
        members = members | added
    return members


def _cluster(particles: Particles, near: np.ndarray, members: np.ndarray) -> Cluster:
    places, weights = particles.places, particles.weights
    own = weights[near]
    centre = np.average(places[near & members], axis=0, weights=weights[near & members] ** 2)
    distances = _distances(places, centre)
    narrow, long = np.linalg.eigvalsh(np.cov(places[near].T, aweights=own, bias=True)) + 0.1

    def mean(values: np.ndarray) -> float:
        return float(np.average(values[near], weights=own))

    wider = weights[(distances <= 2 * REACH_MM) & ~near].sum()
    elsewhere = weights[(distances > 2 * REACH_MM) & ~members].sum()
    features = (
        np.log(own.sum() - own.max() / 2),
        np.log1p(wider),
        np.log1p(elsewhere * 1000 / particles.area_mm2),
        mean(particles.vessel),
        mean(particles.coarse),
        np.log(max(particles.bulk[near].max() / _FINE_BULK, 1)),
        1 - np.sqrt(narrow / long),
        mean(np.clip(1 - particles.depth_mm / _SKIN_MM, 0, 1)),
        mean(particles.brightness),
    )
    return Cluster(centre, places[members], np.array(features))
