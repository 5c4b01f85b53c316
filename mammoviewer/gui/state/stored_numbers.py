"""Numbers from the user's settings file, which may have been edited by hand."""

from contextlib import suppress
from typing import TypeVar

from PySide6.QtCore import QSettings

N = TypeVar("N", int, float)


def stored_number(settings: QSettings, key: str, default: N, least: N, most: N) -> N:
    """The default stands in for anything but a number of its type within these limits."""
    with suppress(ValueError):
        if least <= (number := type(default)(str(settings.value(key)))) <= most:
            return number
    return default
