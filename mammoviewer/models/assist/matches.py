"""A similar case, as the model process hands it to the window."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mammoviewer.domain.finding import Finding
from mammoviewer.domain.image import ImageRecord


class Match(NamedTuple):
    record: ImageRecord
    finding: Finding
    similarity: float
    """The cosine between the two masses' features."""
    picture: NDArray[np.uint8]
