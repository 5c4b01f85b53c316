"""The radial-basis SVM and the FCM and SVM paper's four extensions of it."""

import numpy as np
from scipy.special import softmax
from sklearn.svm import SVC

from mammoviewer.methods.classify.classifier import Classifier, TrainingSet
from mammoviewer.methods.classify.clustering import fuzzy_centres, memberships
from mammoviewer.methods.estimator import setting
from mammoviewer.methods.features.components import nonzero_spread
from mammoviewer.progress import Progress


def margins(machine: SVC, rows: np.ndarray) -> np.ndarray:
    """The decision function, with one score for each class."""
    scores = machine.decision_function(rows)
    return np.column_stack([-scores, scores]) if scores.ndim == 1 else scores


class SvmClassifier(Classifier):
    """An SVM with a radial kernel. Its probabilities are the softmax of its margins."""

    cost: float = setting(1.0, 0.001, 10000.0, help="C, the price of a case inside the margin.")
    gamma: float = setting(1.0, 0.001, 100.0, help="The kernel's γ times the number of features.")

    def _machine(
        self, rows: np.ndarray, labels: np.ndarray, weights: np.ndarray | None = None
    ) -> SVC:
        return SVC(C=self.cost, gamma=self.gamma / rows.shape[1]).fit(rows, labels, weights)

    def _fit(self, cases: TrainingSet, progress: Progress) -> None:
        self.machine_ = self._machine(cases.rows, cases.labels)

    def _probabilities(self, rows: np.ndarray) -> np.ndarray:
        return softmax(margins(self.machine_, rows), axis=1)


class BaggedSvmClassifier(SvmClassifier):
    """The mean of SVMs trained on bootstrap samples, which are drawn within each class."""

    machines: int = setting(25, 1, 500, help="Bootstrap samples.")
    seed: int = setting(0, 0)

    def _fit(self, cases: TrainingSet, progress: Progress) -> None:
        random = np.random.default_rng(self.seed)
        members = [np.flatnonzero(column) for column in cases.targets.T]
        self.machines_ = []
        for number in range(self.machines):
            progress(number / self.machines, "Bagging")
            drawn = np.concatenate([random.choice(rows, len(rows)) for rows in members])
            self.machines_.append(self._machine(cases.rows[drawn], cases.labels[drawn]))

    def _probabilities(self, rows: np.ndarray) -> np.ndarray:
        return np.mean([softmax(margins(each, rows), axis=1) for each in self.machines_], axis=0)


class BoostedSvmClassifier(SvmClassifier):
    """AdaBoost (SAMME): each machine gives more weight to the cases that the last got wrong."""

    machines: int = setting(15, 1, 500, help="Rounds of boosting, at most.")

    def _fit(self, cases: TrainingSet, progress: Progress) -> None:
        weights = np.ones(len(cases.rows))
        self.machines_: list[SVC] = []
        votes: list[float] = []
        for number in range(self.machines):
            progress(number / self.machines, "Boosting")
            machine = self._machine(cases.rows, cases.labels, weights)
            wrong = machine.predict(cases.rows) != cases.labels
            error = np.clip(np.average(wrong, weights=weights), 1e-10, 1 - 1e-10)
            vote = np.log((1 - error) / error * (cases.classes - 1))
            if vote > 0 or not votes:
                self.machines_.append(machine)
                votes.append(max(vote, 1e-10))
            if vote <= 0 or not wrong.any():
                break
            weights = weights * np.exp(vote * wrong)
            weights /= weights.mean()
        self.votes_ = np.array(votes) / sum(votes)

    def _probabilities(self, rows: np.ndarray) -> np.ndarray:
        first = softmax(margins(self.machines_[0], rows), axis=1)
        ballots = np.eye(first.shape[1])[[machine.predict(rows) for machine in self.machines_]]
        # The first machine's margins only order cases whose votes are equal.
        return 0.999 * np.tensordot(self.votes_, ballots, 1) + 0.001 * first


class FcmSvmClassifier(SvmClassifier):
    """The paper's FCM + SVM: the machine trains on the centres of fuzzy clusters alone.

    Stand-in: a centre takes the class that has the greatest mean membership of its cluster.
    """

    cost: float = setting(10.0, 0.001, 10000.0, help="C, the price of a centre inside the margin.")
    clusters: int = setting(20, 2, 500, help="Fuzzy clusters over all classes.")
    fuzziness: float = setting(1.1, 1.05, 4.0, help="With many features, 2 merges the clusters.")

    def _fit(self, cases: TrainingSet, progress: Progress) -> None:
        stack, targets = cases.rows[None], cases.targets
        centres = fuzzy_centres(stack, max(self.clusters, cases.classes), self.fuzziness)
        claims = memberships(stack, centres, self.fuzziness)[0] @ (targets / targets.sum(0))
        winners = claims.argmax(1)
        # A class that wins no centre shares the one that it has most claim to.
        losers = np.setdiff1d(np.arange(cases.classes), winners)
        self.centres_ = np.vstack([centres[0], centres[0, claims[:, losers].argmax(0)]])
        self.machine_ = self._machine(self.centres_, np.append(winners, losers))


class FcmBasedSvmClassifier(Classifier):
    """A linear SVM on the memberships of each class's fuzzy clusters (equation 33).

    It trains on the samples and the centres together.
    """

    cost: float = setting(1.0, 0.001, 10000.0, help="C, the price of a case inside the margin.")
    clusters: int = setting(4, 1, 100, help="Fuzzy clusters for each class.")
    fuzziness: float = setting(1.5, 1.05, 4.0, help="With many features, 2 merges the clusters.")

    def _fit(self, cases: TrainingSet, progress: Progress) -> None:
        by_class = [
            fuzzy_centres(cases.rows[None, cases.labels == label], self.clusters, self.fuzziness)[0]
            for label in range(cases.classes)
        ]
        self.centres_ = np.vstack(by_class)
        owners = np.repeat(np.arange(cases.classes), [len(centres) for centres in by_class])
        basis = self._basis(np.vstack([cases.rows, self.centres_]))
        samples = basis[: len(cases.rows)]
        # Among many features all distances are alike, and the memberships hardly vary.
        self.spread_ = nonzero_spread(np.sqrt(samples.var(0).sum(keepdims=True)), np.ones(1))
        self.machine_ = SVC(C=self.cost, kernel="linear", max_iter=1_000_000)
        self.machine_.fit(basis / self.spread_, np.append(cases.labels, owners))

    def _basis(self, rows: np.ndarray) -> np.ndarray:
        return memberships(rows[None], self.centres_[None], self.fuzziness)[0].T

    def _probabilities(self, rows: np.ndarray) -> np.ndarray:
        return softmax(margins(self.machine_, self._basis(rows) / self.spread_), axis=1)
