"""The calcification detector as a model."""

import functools
from collections.abc import Sequence
from weakref import WeakKeyDictionary

import numpy as np
import shapely
import torch

from mammoviewer.domain.finding import Kind
from mammoviewer.domain.geometry import to_geometry
from mammoviewer.domain.image import ImageRecord
from mammoviewer.domain.outline import Outline
from mammoviewer.domain.prediction import Mark, Prediction
from mammoviewer.domain.study_result import CALCIFICATIONS
from mammoviewer.errors import Refusal
from mammoviewer.imaging.mammogram import Mammogram
from mammoviewer.methods.calcifications.clusters import FEATURES, Cluster, clusters_of, group_at
from mammoviewer.methods.calcifications.network import ParticleNetwork, logit_maps
from mammoviewer.methods.calcifications.particles import Particles, particles_of
from mammoviewer.methods.calcifications.relief import pixel_size, relief_of
from mammoviewer.methods.calcifications.rule import Bag, fit_rule, scores
from mammoviewer.models.examples import Example
from mammoviewer.models.learner import Arrays, Learner
from mammoviewer.models.library import find_model
from mammoviewer.models.model_file import read_model
from mammoviewer.models.predict import load_model
from mammoviewer.models.recipe import Recipe
from mammoviewer.models.refusals import check_image
from mammoviewer.models.run import Run
from mammoviewer.models.tasks.calcifications import CLUSTERS
from mammoviewer.progress import Progress

RULE = "rule"
"""The name of the array that training changes. The others are the particle network's."""
LEAST_SCORE = 0.01
_MARGIN_MM = 1.0
_read = functools.lru_cache(maxsize=1)(ImageRecord.load)


class CalcificationLearner(Learner):
    """Marks clusters of calcifications. Training refits their score, not the particle network."""

    def __init__(self, recipe: Recipe, task: str, classes: Sequence[str]) -> None:
        super().__init__(recipe, task, classes)
        self._arrays: Arrays = {}
        self._networks: dict[str, ParticleNetwork] = {}
        self._found: WeakKeyDictionary[Mammogram, Particles] = WeakKeyDictionary()
        self._clusters: dict[str, tuple[np.ndarray, np.ndarray]] = {}

    def load(self, arrays: Arrays, run: Run) -> None:
        finite = all(np.isfinite(array).all() for array in arrays.values())
        if not finite or arrays[RULE].shape != (len(FEATURES) + 1,):
            raise ValueError("the weights do not fit")
        self._arrays, self._networks = arrays, {"cpu": _network(arrays, "cpu")}
        self._found.clear()

    def particles(self, image: Mammogram, run: Run) -> Particles:
        """Cached for as long as the image lives. Raises Refusal if the image is too coarse."""

        def search(device: str, _: int) -> tuple[np.ndarray, np.ndarray]:
            if device not in self._networks:
                self._networks[device] = _network(self._arrays, device)
            return logit_maps(self._networks[device], relief, run.progress)

        if image not in self._found:
            spacing = image.header.spacing
            size = pixel_size(image.shape, (spacing.row, spacing.column) if spacing else None)
            relief = relief_of(image.pixels, image.greyscale.curve, image.breast, size)
            self._found[image] = particles_of(relief, *run.on_device(search))
        return self._found[image]

    def predict(self, image: Mammogram, outline: Outline | None, run: Run) -> Prediction:
        particles = self.particles(image, run)
        clusters = clusters_of(particles)
        rated = zip(scores(self._arrays[RULE], features_of(clusters)), clusters, strict=True)
        marks = tuple(
            _mark(image, particles, cluster.places, cluster.centre, float(score))
            for score, cluster in sorted(rated, key=lambda pair: -pair[0])
            if score >= LEAST_SCORE
        )
        guessed = ("The image has no pixel spacing, so its scale was guessed.",)
        return Prediction(
            self.recipe.name,
            self.task,
            score=marks[0].score if marks else 0.0,
            label="highest cluster",
            marks=marks,
            notes=(
                "It marks clusters of fine calcifications only. No marks does not mean normal.",
                *(() if image.header.spacing else guessed),
            ),
        )

    def cluster_at(self, image: Mammogram, point: tuple[float, float], run: Run) -> Mark:
        """The particles at a point as an unrated mark, however few they are."""
        particles = self.particles(image, run)
        places = group_at(particles, particles.from_image(np.array(point)))
        if not len(places):
            raise Refusal(
                "No fine calcification was found here. "
                "Outline vascular and coarse ones with a drawing tool."
            )
        return _mark(image, particles, places, places.mean(axis=0), None)

    def take(self, example: Example, image: Mammogram, outline: Outline | None, run: Run) -> None:
        if not self._arrays:
            self.load(_shipped(), run)
        particles = self.particles(image, run)
        clusters = clusters_of(particles)
        centres = np.reshape([cluster.centre for cluster in clusters], (-1, 2))
        self._clusters[example.key] = particles.to_image(centres), features_of(clusters)

    def fit(self, examples: Sequence[Example], run: Run, start: Arrays | None = None) -> Arrays:
        """Without `start`, it begins at the shipped model, whose network every model shares."""
        start, bags = start or _shipped(), []
        for example in examples:
            centres, features = self._clusters[example.key]
            unmarked = np.ones(len(centres), bool)
            for finding in CLUSTERS.targets(example):
                assert finding.outline
                inside = shapely.contains_xy(to_geometry(finding.outline), *centres.T)
                bags.append(Bag(features[inside], True))
                unmarked &= ~inside
            bags.append(Bag(features[unmarked], False))
        if not any(bag.suspicious and len(bag.features) for bag in bags):
            run.note("No outlined finding holds a cluster of particles, so nothing was learned.")
            return start
        spread = self.recipe.stages["network"].values["spread"]
        return {**start, RULE: fit_rule(bags, start[RULE], spread)}


def outline_cluster(
    record: ImageRecord, frame: int, point: tuple[float, float], *, progress: Progress
) -> Mark:
    """The window's job for a click on a cluster. Every model finds the same particles."""
    run, image = Run(progress), _read(record, frame)
    learner = load_model(find_model(CALCIFICATIONS), run).learner
    assert isinstance(learner, CalcificationLearner)
    check_image(image, region=True)
    return learner.cluster_at(image, point, run)


def features_of(clusters: Sequence[Cluster]) -> np.ndarray:
    return np.reshape([cluster.features for cluster in clusters], (-1, len(FEATURES)))


def _shipped() -> Arrays:
    return read_model(find_model(CALCIFICATIONS))[1]


def _network(arrays: Arrays, device: str) -> ParticleNetwork:
    network = ParticleNetwork()
    network.load_state_dict({name: torch.tensor(a) for name, a in arrays.items() if name != RULE})
    return network.to(device, memory_format=torch.channels_last).eval()  # type: ignore[call-overload]


def _mark(
    image: Mammogram,
    particles: Particles,
    places: np.ndarray,
    centre: np.ndarray,
    score: float | None,
) -> Mark:
    hull = shapely.multipoints(places).convex_hull
    ring = shapely.get_coordinates(hull.buffer(_MARGIN_MM, quad_segs=4).simplify(0.05))
    ring = particles.to_image(ring).clip(0, image.shape[::-1])
    middle, extent = particles.to_image(centre), None
    if spacing := image.header.spacing:
        corners = particles.to_image(shapely.get_coordinates(hull)) * (spacing.column, spacing.row)
        extent = float(np.hypot(*(corners[:, None] - corners).T).max())
    return Mark(
        float(middle[0]),
        float(middle[1]),
        score or 0.0,
        float(np.hypot(*(ring - middle).T).max()),
        Kind.CALCIFICATION,
        Outline.polygon(ring),
        rated=score is not None,
        particles=tuple((x, y) for x, y in particles.to_image(places).round(2).tolist()),
        extent_mm=extent,
    )
