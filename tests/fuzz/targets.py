"""Each target makes sound files in a folder, and returns them with the function that reads one.

That function returns anything by which its answers can be told apart.
"""

from importlib import import_module

_MODULES = {
    "dicom_files": "images objects cad_reports presentation discs",
    "sources": "tables truth public_sets annotations folders",
    "own_files": "schemes packs projects rescue_files",
    "model_files": "recipes models networks",
    "settings_files": "settings window",
}
TARGETS = {name: module for module, names in _MODULES.items() for name in names.split()}


def target(name):
    """Only its own module is imported, as some need torch or Qt."""
    return getattr(import_module(f"tests.fuzz.{TARGETS[name]}"), name)
