"""The exhaustive search over 502 subsets, stacked, against one fit for each subset.

The table is the size of a mini-MIAS training fold. The 63 combinations in five outer folds
need 105 such searches with each classifier.
"""

import numpy as np
from sklearn.pipeline import make_pipeline

from benchmarks.timing import duration, print_table, timed
from mammoviewer.methods.classify.catalogue import CLASSIFIERS
from mammoviewer.methods.select.selectors import ExhaustiveSelector


def compare(name, rows, labels):
    classifier = CLASSIFIERS[name]()
    ours, stacked = timed(lambda: ExhaustiveSelector(classifier=classifier).fit(rows, labels), 3)
    # Wrapped, the classifier is one that the search knows nothing of.
    one_by_one = ExhaustiveSelector(classifier=make_pipeline(classifier))
    theirs, single = timed(lambda: one_by_one.fit(rows, labels), 1)
    same = "yes" if np.array_equal(stacked.support_, single.support_) else "no"
    return name, duration(ours), duration(theirs), same, duration(105 * ours)


def main():
    random = np.random.default_rng(0)
    labels = random.integers(2, size=95)
    rows = random.normal(size=(95, 9)) + np.outer(labels, np.arange(9) < 2)
    print_table(
        ["Classifier", "Stacked", "One by one", "Same subset", "105 searches"],
        [compare(name, rows, labels) for name in ("k-means", "fcm", "anfis")],
    )


if __name__ == "__main__":
    main()
