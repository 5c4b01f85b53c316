"""Where shipped resources and the user's own files live."""

import os
from pathlib import Path

import platformdirs

_DIRS = platformdirs.PlatformDirs("MammoViewer", appauthor=False)


def resources() -> Path:
    """Shipped recipes, models and icons: inside the package in a wheel, beside it in a checkout."""
    package = Path(__file__).parent
    inside = package / "resources"
    return inside if inside.is_dir() else package.parent / "resources"


def data_folder() -> Path:
    return _folder("data", _DIRS.user_data_path)


def config_folder() -> Path:
    return _folder("config", _DIRS.user_config_path)


def cache_folder() -> Path:
    return _folder("cache", _DIRS.user_cache_path)


def window_settings() -> Path:
    return config_folder() / "window.ini"


def default_project() -> Path:
    return data_folder() / "default.mvproj"


def _folder(name: str, usual: Path) -> Path:
    home = os.environ.get("MAMMOVIEWER_HOME")
    return Path(home) / name if home else usual
