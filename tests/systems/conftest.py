from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from mammoviewer.imaging.phantom import draw_phantom
from tests.systems.windows import open_files_stay, windows  # noqa: F401


@pytest.fixture
def run(run_in_folder):
    """Runs commands in a folder with two pictures, a table of their boxes, and its project."""
    Path("scans").mkdir()
    rows = ["image,patient,split,x0,y0,x1,y1"]
    for number, name in enumerate(("adams", "baker")):
        values = draw_phantom(side="L", shape=(320, 260), seed=number).image.values()
        Image.fromarray(np.uint8(values * 255)).save(f"scans/{name}.png")
        rows.append(f"scans/{name}.png,{name},train,20,140,70,190")
    Path("t.csv").write_text("\n".join(rows))
    run_in_folder("import", "t.csv", "--project", "p.mvproj")
    return run_in_folder
