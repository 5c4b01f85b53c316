"""Collects the licences of everything that MammoViewer needs at run time."""

import re
import sys
import sysconfig
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement

_LICENCE_FILE = re.compile(r"licen[cs]e|copying|notice", re.IGNORECASE)
_QT = """Qt and Qt for Python are used under the GNU Lesser General Public License, version 3
(https://www.gnu.org/licenses/lgpl-3.0.txt, with https://www.gnu.org/licenses/gpl-3.0.txt).
They are separate, replaceable libraries in this folder. Their source: https://code.qt.io
"""


def distributions(*names: str) -> dict[str, metadata.Distribution]:
    found: dict[str, metadata.Distribution] = {}
    seen, waiting = set(), [Requirement(name) for name in names]
    while waiting:
        wanted = waiting.pop()
        distribution = metadata.distribution(wanted.name)
        found[distribution.name] = distribution
        for extra in {"", *wanted.extras} - {e for name, e in seen if name == distribution.name}:
            seen.add((distribution.name, extra))
            needs = map(Requirement, distribution.requires or ())
            waiting += [n for n in needs if not n.marker or n.marker.evaluate({"extra": extra})]
    return dict(sorted(found.items(), key=lambda item: item[0].lower()))


def licence_text(*names: str) -> str:
    python = Path(sysconfig.get_path("stdlib"), "LICENSE.txt")
    sections = [_QT, f"Python {sys.version.split()[0]}: PSF License"]
    sections += [python.read_text("utf-8")] if python.exists() else []
    # Debian's copies of the two texts that the LGPL asks to be passed on.
    texts = (Path("/usr/share/common-licenses", name) for name in ("LGPL-3", "GPL-3"))
    sections += [text.read_text("utf-8") for text in texts if text.exists()]
    for name, distribution in distributions(*names).items():
        facts = distribution.metadata
        stated = facts.get("License-Expression") or facts.get("License") or ""
        sections.append(f"{'=' * 78}\n{name} {distribution.version}\n{stated}")
        for file in distribution.files or ():
            named = _LICENCE_FILE.search(file.name) and file.suffix not in (".py", ".pyc")
            if named and file.locate().is_file():
                sections.append(file.locate().read_text("utf-8", errors="replace"))
    return "\n\n".join(sections)
