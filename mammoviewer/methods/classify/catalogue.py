"""The classifiers by the names that recipes use."""

from mammoviewer.methods.classify.anfis import AnfisClassifier
from mammoviewer.methods.classify.classifier import Classifier
from mammoviewer.methods.classify.fuzzy import KMeansClassifier, SugenoClassifier
from mammoviewer.methods.classify.hanman import HanmanClassifier
from mammoviewer.methods.classify.svm import (
    BaggedSvmClassifier,
    BoostedSvmClassifier,
    FcmBasedSvmClassifier,
    FcmSvmClassifier,
)
from mammoviewer.methods.classify.two_level import BASES, TwoLevelClassifier

CLASSIFIERS: dict[str, type[Classifier]] = {
    "k-means": KMeansClassifier,
    "fcm": SugenoClassifier,
    "anfis": AnfisClassifier,
    **BASES,
    "two-level": TwoLevelClassifier,
    "bagged-svm": BaggedSvmClassifier,
    "boosted-svm": BoostedSvmClassifier,
    "fcm-svm": FcmSvmClassifier,
    "fcm-based-svm": FcmBasedSvmClassifier,
    "hanman": HanmanClassifier,
}
