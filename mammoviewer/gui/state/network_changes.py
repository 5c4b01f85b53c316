"""Whether a user's network is still the one that made a stored result."""

from functools import partial

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QGuiApplication

from mammoviewer.domain.prediction import RECIPE_DIGEST, Prediction
from mammoviewer.gui.state.catalogue import MODEL_JOBS
from mammoviewer.gui.state.jobs import Jobs


class NetworkChanges(QObject):
    """Reads a recipe's files in the background: at first need, and when the user comes back."""

    changed = Signal()

    def __init__(self, jobs: Jobs, parent: QObject) -> None:
        super().__init__(parent)
        self._jobs = jobs
        self._digests: dict[str, str] = {}
        """By the recipe's name; empty while it is unknown."""
        if isinstance(application := QGuiApplication.instance(), QGuiApplication):
            application.applicationStateChanged.connect(self._came_back)

    def has_changed(self, prediction: Prediction) -> bool:
        if RECIPE_DIGEST in prediction.details:
            self.watch(prediction.model)
        return prediction.is_of_other_network(self.digest(prediction.model))

    def digest(self, name: str) -> str:
        """A watched recipe's digest as last read, or else empty. Any thread may call this."""
        return self._digests.get(name, "")

    def watch(self, name: str) -> None:
        """Read this recipe's digest now, and again whenever the user comes back."""
        if name not in self._digests:
            self._digests[name] = ""
            self._read(name)

    def note(self, new: Prediction) -> None:
        if made_with := new.details.get(RECIPE_DIGEST):
            self._found(new.model, made_with)

    def read_again(self) -> None:
        for name in self._digests:
            self._read(name)

    def _came_back(self, state: Qt.ApplicationState) -> None:
        if state is Qt.ApplicationState.ApplicationActive:
            self.read_again()

    def _read(self, name: str) -> None:
        self._jobs.start(
            "Reading a recipe's files",
            MODEL_JOBS + "recipe_digest",
            name,
            done=partial(self._found, name),
            failed=lambda _: None,  # It is said when the model is run.
            key=f"recipe-digest/{name}",
            quiet=True,
        )

    def _found(self, name: str, digest: str) -> None:
        if digest != self._digests.get(name):
            self._digests[name] = digest
            self.changed.emit()
