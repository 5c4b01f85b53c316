"""Feature selectors that judge a subset by a classifier's error on inner folds."""

import warnings
from abc import abstractmethod
from collections.abc import Iterator
from itertools import islice, repeat
from typing import Any, Self

import numpy as np
from sklearn.feature_selection import SelectorMixin, f_classif, mutual_info_classif
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from mammoviewer.methods.classify.classifier import StackedClassifier
from mammoviewer.methods.classify.svm import SvmClassifier
from mammoviewer.methods.estimator import Estimator, Split, inner_folds, setting
from mammoviewer.methods.select import searches
from mammoviewer.methods.select.scoring import CRITERIA, SubsetScorer, subsets_by_size
from mammoviewer.methods.select.searches import SearchRound, SubsetProblem
from mammoviewer.progress import Progress, silent


class Selector(SelectorMixin, Estimator):
    """A wrapper selector around any unfitted scikit-learn `classifier`, by default the SVM."""

    classifier: Any = None
    criterion: str = setting("error", choices=CRITERIA, help="What a subset is judged by.")
    folds: int = setting(3, 2, 10, help="Inner folds, split by patient.")
    seed: int = setting(0, 0)

    def fit(
        self,
        X: Any,
        y: Any,
        groups: Any = None,
        progress: Progress = silent,
        splits: list[Split] | None = None,
    ) -> Self:
        """Search for the best subset.

        `splits` replaces the inner folds, to repeat a paper that selected on its test set.
        """
        X, _, labels = self.training_data(X, y)
        scorer = SubsetScorer(
            SvmClassifier() if self.classifier is None else self.classifier,
            X,
            labels,
            splits or inner_folds(labels, groups, self.folds, self.seed),
            self.criterion,
        )
        self._search(scorer, progress)
        subset, self.error_ = scorer.best()
        self.support_ = np.isin(np.arange(X.shape[1]), subset)
        return self

    @abstractmethod
    def _search(self, scorer: SubsetScorer, progress: Progress) -> None: ...

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        return self.support_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags


class ExhaustiveSelector(Selector):
    """Tries every subset. Of a wider table, only the `pool` best by F-test take part."""

    smallest: int = setting(2, 1, 12, help="Fewest features in a subset.")
    pool: int = setting(9, 2, 12, help="Most features to search among.")

    def _search(self, scorer: SubsetScorer, progress: Progress) -> None:
        with warnings.catch_warnings(action="ignore"):  # Constant columns.
            strength = np.nan_to_num(f_classif(scorer.rows, scorer.labels)[0])
        pool = np.sort(np.argsort(-strength, kind="stable")[: self.pool])
        by_size = subsets_by_size(pool, self.smallest)
        total = sum(map(len, by_size))
        stacked = isinstance(scorer.classifier, StackedClassifier)
        batch = max(8192 // len(scorer.rows), 1) if stacked else 4
        for subsets in by_size:
            for start in range(0, len(subsets), batch):
                progress(len(scorer.known) / total, f"Trying {total} subsets of features")
                scorer(subsets[start : start + batch])


class SwarmSelector(Selector):
    """A population search. `best_errors_` and `preferences_` have a row for each round."""

    size: int = setting(5, 1, 100, help="Features to keep.")
    population: int = setting(30, 2, 500, help="Ants, nests or particles.")
    rounds: int = setting(20, 1, 1000)

    @abstractmethod
    def _rounds(self, problem: SubsetProblem, scorer: SubsetScorer) -> Iterator[SearchRound]: ...

    def _search(self, scorer: SubsetScorer, progress: Progress) -> None:
        best_errors: list[float] = []

        def errors(subsets: np.ndarray) -> np.ndarray:
            results = []
            for start in range(0, len(subsets), 8):
                progress(len(best_errors) / self.rounds, "Searching for features")
                results.append(scorer(subsets[start : start + 8]))
            return np.concatenate(results)

        features, preference = scorer.rows.shape[1], []
        random = np.random.default_rng(self.seed)
        problem = SubsetProblem(errors, features, min(self.size, features), random)
        for finished in islice(self._rounds(problem, scorer), self.rounds):
            preference.append(finished.preference.copy())
            best_errors.append(scorer.best()[1])
        self.best_errors_, self.preferences_ = np.array(best_errors), np.array(preference)


class CuckooSelector(SwarmSelector):
    """Cuckoo search with Lévy flights."""

    abandon: float = setting(0.25, 0.0, 1.0, help="The chance that a nest is given up.")

    def _rounds(self, problem: SubsetProblem, scorer: SubsetScorer) -> Iterator[SearchRound]:
        return searches.cuckoo_search(problem, self.population, self.abandon)


class ParticleSwarmSelector(SwarmSelector):
    """Binary particle swarm optimisation."""

    def _rounds(self, problem: SubsetProblem, scorer: SubsetScorer) -> Iterator[SearchRound]:
        return searches.particle_swarm(problem, self.population)


class AntColonySelector(SwarmSelector):
    """An ant colony whose local measure is each feature's mutual information with the class."""

    elite: int = setting(10, 1, 500, help="The best ants, who lay pheromone.")
    persistence: float = setting(0.75, 0.0, 1.0, help="The share of a trail that lasts a round.")
    fresh: int = setting(
        2, 1, 100, help="Features that an ant picks by trail; it inherits the rest."
    )

    def _rounds(self, problem: SubsetProblem, scorer: SubsetScorer) -> Iterator[SearchRound]:
        local = self._local(problem, scorer)
        return searches.ant_colony(
            problem, local, self.population, self.elite, self.persistence, self.fresh
        )

    def _local(self, problem: SubsetProblem, scorer: SubsetScorer) -> Iterator[np.ndarray]:
        if np.bincount(scorer.labels).max() < 2:
            return repeat(np.ones(problem.features))
        information = mutual_info_classif(scorer.rows, scorer.labels, random_state=self.seed)
        # The estimate is often exactly zero, which would bar a feature for good.
        return repeat(information + 0.01)


class AntCuckooSelector(AntColonySelector):
    """An ant colony whose local measure is the best nest of a cuckoo search run alongside."""

    nests: int = setting(10, 2, 500)

    def _local(self, problem: SubsetProblem, scorer: SubsetScorer) -> Iterator[np.ndarray]:
        return (each.preference for each in searches.cuckoo_search(problem, self.nests))


SELECTORS: dict[str, type[Selector]] = {
    "exhaustive": ExhaustiveSelector,
    "ant-colony": AntColonySelector,
    "cuckoo": CuckooSelector,
    "particle-swarm": ParticleSwarmSelector,
    "ant-cuckoo": AntCuckooSelector,
}
