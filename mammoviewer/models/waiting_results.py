"""Results that wait for their image's turn, in a file, so that memory stays level."""

import pickle
from os import SEEK_END
from typing import IO

from mammoviewer.domain.prediction import Prediction


class WaitingResults:
    """Those that came with another view's. A table may list a study's images far apart."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._places: dict[int, int] = {}
        self._taken: dict[int, Prediction] = {}
        """The last one, for a table that repeats an image."""

    def put(self, image_id: int, prediction: Prediction) -> None:
        if not self._places:
            self._file.truncate(0)
        self._places[image_id] = self._file.seek(0, SEEK_END)
        pickle.dump(prediction, self._file)

    def take(self, image_id: int) -> Prediction | None:
        if image_id in self._places:
            self._file.seek(self._places.pop(image_id))
            self._taken = {image_id: pickle.load(self._file)}
        return self._taken.get(image_id)
