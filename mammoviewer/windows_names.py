"""Windows' rules for the names and the lengths of paths."""

import ntpath
import os
import re
import sys
from pathlib import Path

LONGEST_PATH = 259
"""Unless long paths are enabled, which they are not by default."""
_EXTENDED = "\\\\?\\"
_DEVICE = r"(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[0-9¹²³])"
_UNFIT = re.compile(rf'[<>:"/\\|?*\x00-\x1f]|[. ]\Z|(?P<device>\A{_DEVICE}(?= *(\.|\Z)))', re.I)


def portable(name: str) -> str:
    """The name as every system takes it: `aux.1` becomes `aux_.1`, and `a:b` becomes `a_b`."""
    return _UNFIT.sub(lambda found: f"{found['device'] or ''}_", name)


def name_fault(path: Path) -> str:
    """On Windows, why a path would lead to a device, a hidden stream or another name."""
    if sys.platform == "win32":
        for name in path.parts[bool(path.anchor) :]:
            if name != ".." and portable(name) != name:
                return f"Windows does not allow the name {name}"
    return ""


def length_fault(path: str | os.PathLike[str]) -> str:
    """On Windows, the likely reason why a long path has failed."""
    length = len(os.path.abspath(path))  # noqa: PTH100
    if sys.platform != "win32" or length <= LONGEST_PATH or os.fspath(path).startswith(_EXTENDED):
        return ""
    return (
        f"its path has {length} characters, and Windows takes {LONGEST_PATH}; "
        "use a shorter folder, or enable long paths in Windows"
    )


def extended(path: Path) -> Path:
    """On Windows, the spelling of a path that has no limit of length. It is for scratch files."""
    return Path(extended_spelling(os.fspath(path))) if os.name == "nt" else path


def extended_spelling(path: str) -> str:
    whole = ntpath.abspath(path)
    if whole.startswith((_EXTENDED, "\\\\.\\")):
        return whole
    return _EXTENDED + (f"UNC{whole[1:]}" if whole.startswith("\\\\") else whole)
