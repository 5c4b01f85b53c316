"""The settings that the window and the command line share: the device and the weights folder."""

import tomllib
from dataclasses import asdict, dataclass
from pathlib import Path

import tomli_w

from mammoviewer import locations
from mammoviewer.errors import UserError
from mammoviewer.files import writing
from mammoviewer.methods.parameters import Parameter, resolve

DEVICES = ("auto", "cpu", "cuda", "mps")
_DECLARED = (Parameter("device", "auto", choices=DEVICES), Parameter("weights", ""))


@dataclass(frozen=True)
class ModelSettings:
    """The user's saved choices, in `models.toml`."""

    device: str = "auto"
    weights: str = ""
    """The folder of backbone weights, if it is not the usual one."""

    @property
    def weights_folder(self) -> Path:
        usual = locations.data_folder() / "weights"
        return Path(self.weights).expanduser() if self.weights else usual

    @staticmethod
    def load() -> "ModelSettings":
        path = _path()
        try:
            given = tomllib.loads(path.read_text("utf-8-sig")) if path.exists() else {}
            values = resolve(_DECLARED, given)
        except (ValueError, UserError) as error:
            raise UserError(f"{path}: {error}; mend the file, or delete it") from error
        return ModelSettings(str(values["device"]), str(values["weights"]))

    def save(self) -> None:
        with writing(_path()) as scratch:
            scratch.write_text(tomli_w.dumps(asdict(self)), "utf-8")


def _path() -> Path:
    return locations.config_folder() / "models.toml"
