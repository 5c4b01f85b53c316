"""MammoViewer: a desktop workstation for mammograms, for research and teaching.

The public Python API is listed here, and each name is imported on first use.
`__init__.pyi` repeats the names for editors and type checkers.
"""

import importlib

__version__ = "0.7.0"

_PUBLIC = {
    "api.assessing": ("assess", "assess_study"),
    "api.dataset": ("Dataset",),
    "api.exporting": ("export_data",),
    "api.images": ("Image", "enhance", "read_image"),
    "api.importing": ("import_data",),
    "api.models": ("load_model",),
    "api.packs": ("merge_pack", "write_pack"),
    "api.phantoms": ("write_phantom",),
    "api.projects": ("OpenProject", "open_project"),
    "api.reviewing": ("review_queue",),
    "api.training": ("evaluate", "evaluate_model", "train"),
    "api.trusting": ("trust",),
    "errors": ("Refusal", "UserError"),
}
_MODULES = {name: module for module, names in _PUBLIC.items() for name in names}
__all__ = sorted(_MODULES)


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
