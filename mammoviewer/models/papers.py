"""The five papers: what each claims, and how it measured that."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Paper:
    """A paper's claim, and the procedure by which it was measured."""

    title: str
    claim: str
    procedure: str
    flaw: str
    """Why its procedure is optimistic."""


PAPERS = {
    "fuzzy-masses": Paper(
        "Fuzzy masses",
        "accuracy 0.95 and AUC 0.91 on 97 private masses",
        "ten random 70/30 splits",
        "the feature subset, the cut-off and which group is malignant are chosen on the test cases",
    ),
    "fcm-svm": Paper(
        "FCM and SVM",
        "accuracy 0.91 and AUC 0.96 on mini-MIAS",
        "six random folds",
        "principal components are fitted on all cases, and a patient can be on both sides",
    ),
    "hanman-nets": Paper(
        "HanmanNets",
        "accuracy 0.92 to 1.00 on all six tasks on mini-MIAS",
        "one random split of the images",
        "a patient's other breast can be in training, and the test set is small",
    ),
    "rank-r-fnn": Paper(
        "Rank-R FNN",
        "accuracy 0.65 to 0.90 on INbreast",
        "windows sampled for training, and others from the same patches for testing",
        "training and test windows overlap",
    ),
    "ant-cuckoo": Paper(
        "Ant-Cuckoo",
        "accuracy 0.95 on 100 mini-MIAS films",
        "up to 50 cases of each class",
        "it is tested on the cases that it was selected and trained with",
    ),
}
