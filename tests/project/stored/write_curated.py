"""Write the project of `tests/project/curated.py`, and what today's code reads back from it.

    python -m tests.project.stored.write_curated tests/project/stored/format-5-curated

The product's code at commit 3d72866 wrote format 5.
"""

import json
import lzma
import os
import sys
import tempfile
from pathlib import Path

from tests.project.curated import make_curated, read_back

with tempfile.TemporaryDirectory() as folder:
    os.environ["MAMMOVIEWER_HOME"] = folder
    path = make_curated(Path(folder))
    expected = json.dumps(read_back(path)).encode()
    Path(sys.argv[1] + ".sqlite.xz").write_bytes(lzma.compress(path.read_bytes()))
    Path(sys.argv[1] + ".json.xz").write_bytes(lzma.compress(expected))
