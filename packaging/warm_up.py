"""Compile the libraries now, so that the first start is as quick as the later ones.

All their files would take 200 MB more, so only those that MammoViewer imports are compiled,
unless the argument is `all`.
"""

import compileall
import contextlib
import importlib
import pkgutil
import sys
import sysconfig

import mammoviewer
from mammoviewer.errors import UserError

if __name__ == "__main__":
    if sys.argv[1:] == ["all"]:
        compileall.compile_dir(sysconfig.get_path("purelib"), quiet=2, workers=0)
    else:
        sys.dont_write_bytecode = False
        for module in pkgutil.walk_packages(mammoviewer.__path__, "mammoviewer."):
            with contextlib.suppress(ImportError, UserError):  # Some need an extra.
                importlib.import_module(module.name)
