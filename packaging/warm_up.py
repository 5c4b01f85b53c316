"""Import all of MammoViewer once, so that its first start need not compile the libraries.

Compiling every file of every library would take a minute and 200 MB more.
"""

import contextlib
import importlib
import pkgutil

import mammoviewer

if __name__ == "__main__":
    for module in pkgutil.walk_packages(mammoviewer.__path__, "mammoviewer."):
        with contextlib.suppress(ImportError):  # Some need an extra.
            importlib.import_module(module.name)
