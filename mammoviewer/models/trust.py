"""Which of the user's Python files may run: each by its place and its content."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

from mammoviewer import locations
from mammoviewer.errors import UserError
from mammoviewer.files import writing
from mammoviewer.models.own_code import OwnCode


class TrustNeeded(UserError):
    """Code would have to run to which the user has not agreed. Ask `question`, then `trust` it."""

    def __init__(self, code: OwnCode, changed: bool) -> None:
        super().__init__(code, changed)
        self.code, self._changed = code, changed

    def __str__(self) -> str:
        path = str(self.code.path)
        return (
            f'{path}: {self._why}. If you trust it, run `mammoviewer trust "{path}"`, '
            f"or in Python mammoviewer.trust({path!r})"
        )

    @property
    def question(self) -> str:
        imports = ", ".join(self.code.imports)
        return (
            f"{self.code.path} {self._why}."
            + (imports and f" It imports {imports} from its folder.")
            + " Code can do all that you can do on this computer, with your files and your"
            " patients' images. Run it?"
        )

    @property
    def declined(self) -> UserError:
        return UserError(f"{self.code.path}: was not run, as you did not agree")

    @property
    def _why(self) -> str:
        if self._changed:
            return "is Python code that has changed since you agreed to run it"
        return "is Python code that you have not agreed to run"


def trust(code: OwnCode) -> None:
    """Agree to exactly these bytes, in place of any earlier ones at their path."""
    with writing(_record(code.path)) as scratch:
        scratch.write_bytes(code.digest.encode() + b"\n" + os.fsencode(code.path))


def distrust(path: Path) -> None:
    try:
        _record(path.resolve()).unlink()
    except FileNotFoundError as error:
        raise UserError(f"{path}: is not a trusted file") from error


def check_trusted(code: OwnCode) -> None:
    record = _record(code.path)
    agreed = _read(record)[0] if record.is_file() else ""
    if agreed != code.digest:
        raise TrustNeeded(code, changed=bool(agreed))


def trusted_files() -> dict[Path, str]:
    """The digest that was agreed to, by path."""
    records = map(_read, sorted(_folder().glob("[!.]*")))
    return {path: digest for digest, path in records}


def trusted_copy(name: str, digest: str) -> OwnCode:
    """The trusted code with this digest, which is all that a model file holds of it."""
    for path, agreed in trusted_files().items():
        with suppress(UserError):
            if agreed == digest and (code := OwnCode.read(path)).digest == digest:
                return code
    raise UserError(
        f"needs {name} as it was when the model was made (digest {digest[:12]}), and a model file "
        f"brings no code. Get that file, read it, and run `mammoviewer trust {name}`"
    )


def _folder() -> Path:
    return locations.config_folder() / "trusted"


def _record(path: Path) -> Path:
    return _folder() / hashlib.sha256(os.fsencode(path)).hexdigest()


def _read(record: Path) -> tuple[str, Path]:
    digest, _, path = os.fsdecode(record.read_bytes()).partition("\n")
    return digest, Path(path)
