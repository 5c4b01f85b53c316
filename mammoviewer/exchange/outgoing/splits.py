"""Splits that keep each patient on one side."""

import hashlib
import math
from collections import defaultdict
from collections.abc import Sequence

from mammoviewer.errors import UserError

NAMES = {2: ("train", "test"), 3: ("train", "validation", "test")}


def split_by_patient(
    patients: Sequence[str], labels: Sequence[int], shares: Sequence[float], seed: int
) -> list[str]:
    """Each image's split, stratified by the highest label among a patient's images.

    The result depends on the seed and the patients, and not on their order.
    """
    if len(shares) not in NAMES or not all(math.isfinite(s) and s > 0 for s in shares):
        raise UserError("splits are two or three shares above 0, such as 80/20 or 70/15/15")
    images: dict[str, list[int]] = defaultdict(list)
    for patient, label in zip(patients, labels, strict=True):
        images[patient].append(label)
    if len(images) < len(shares):
        raise UserError(
            f"{len(shares)} splits need as many patients, and there are {len(images)}; "
            "patients who share a picture count as one"
        )

    def order(patient: str) -> tuple[int, bytes]:
        return -max(images[patient]), hashlib.sha256(f"{seed}/{patient}".encode()).digest()

    # Dealing the strata one after another, each patient to the split that is furthest behind,
    # keeps every stratum and the whole within a patient or two of the shares.
    dealt = [0] * len(shares)
    chosen = {}
    for number, patient in enumerate(sorted(images, key=order)):
        due = (sum(dealt) + len(images[patient])) / sum(shares)
        open_ = [split for split, size in enumerate(dealt) if not size]
        if len(images) - number > len(open_):
            open_ = list(range(len(shares)))
        split = max(open_, key=lambda split: shares[split] * due - dealt[split])
        dealt[split] += len(images[patient])
        chosen[patient] = NAMES[len(shares)][split]
    return [chosen[patient] for patient in patients]
