# The desktop bundle, for the system that builds it. Run packaging/bundle.py.
import plistlib
import shutil
import sys
from pathlib import Path

from PyInstaller.utils.hooks import collect_data_files, collect_dynamic_libs, collect_submodules

HERE = Path(SPECPATH)
ROOT = HERE.parent
sys.path.insert(0, str(HERE))
from libraries import once_each, own_copies, strip_symbols
from licences import licence_text
from systems import OLDEST_MACOS

from mammoviewer import __version__

ICON = str(ROOT / "resources/icons/mammoviewer.png")
# Commands, panels, formats, tasks and steps are imported by name, so no import statement leads to them.
OURS = [
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")
    for path in (ROOT / "mammoviewer").rglob("*.py")
]
SKLEARN = collect_submodules("sklearn", lambda name: ".tests" not in name and "._build" not in name)
LOADED_ON_USE = [
    "matplotlib.backends.backend_svg", "onnxruntime", "scipy.cluster.hierarchy", "scipy.spatial",
]

analysis = Analysis(
    [str(ROOT / "mammoviewer/__main__.py")],
    pathex=[str(ROOT)],
    # torchvision loads its operators by file name.
    binaries=collect_dynamic_libs("torchvision", search_patterns=["*.so", "*.pyd", "*.dll"]),
    datas=[(str(ROOT / "resources"), "mammoviewer/resources"), *collect_data_files("highdicom")],
    hiddenimports=[*OURS, *SKLEARN, *collect_submodules("imagecodecs"), *LOADED_ON_USE],
    # readline is under the GPL; the rest are tools and test oracles that libraries mention.
    excludes=[
        "readline", "tkinter", "IPython", "triton", "pytest", "hypothesis", "mypy",
        "cvxpy", "SimpleITK", "tensorly", "mahotas", "pandas", "dask", "distributed", "onnxscript",
    ],
)
program = EXE(
    PYZ(analysis.pure),
    analysis.scripts,
    exclude_binaries=True,
    name="mammoviewer",
    icon=None if sys.platform == "linux" else ICON,
    hide_console="hide-early" if sys.platform == "win32" else None,
)
binaries = once_each(own_copies(analysis.binaries))
folder = COLLECT(program, binaries, analysis.datas, name="MammoViewer")

top = Path(DISTPATH, "MammoViewer")
if sys.platform == "linux":
    strip_symbols(top / "_internal")
(top / "THIRD-PARTY-LICENCES.txt").write_text(licence_text("mammoviewer[onnx]"), "utf-8")
extras = {"linux": ["linux/install.sh", "linux/mammoviewer.desktop", "linux/mammoviewer.xml"]}
for path in [ROOT / "LICENSE", ROOT / "NOTICE.md", *(HERE / name for name in extras.get(sys.platform, []))]:
    shutil.copy(path, top)

if sys.platform == "darwin":
    app = BUNDLE(
        folder,
        name="MammoViewer.app",
        icon=ICON,
        bundle_identifier="org.mammoviewer.MammoViewer",
        version=__version__,
        info_plist=plistlib.loads((HERE / "macos/Info.plist").read_bytes())
        | {"LSMinimumSystemVersion": f"{OLDEST_MACOS}.0"},
    )
    for name in ("THIRD-PARTY-LICENCES.txt", "LICENSE", "NOTICE.md"):
        shutil.copy(top / name, DISTPATH)
