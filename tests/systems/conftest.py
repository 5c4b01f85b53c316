from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from mammoviewer.__main__ import main
from mammoviewer.imaging.phantom import draw_phantom
from tests.systems.windows import open_files_stay, windows  # noqa: F401


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Runs commands in a folder with two pictures, a table of their boxes, and its project."""

    def command(*arguments, status=0):
        capsys.readouterr()
        assert main(list(map(str, arguments))) == status, capsys.readouterr().err
        return "".join(capsys.readouterr())

    monkeypatch.chdir(tmp_path)
    Path("scans").mkdir()
    rows = ["image,patient,split,x0,y0,x1,y1"]
    for number, name in enumerate(("adams", "baker")):
        values = draw_phantom(side="L", shape=(320, 260), seed=number).image.values()
        Image.fromarray(np.uint8(values * 255)).save(f"scans/{name}.png")
        rows.append(f"scans/{name}.png,{name},train,20,140,70,190")
    Path("t.csv").write_text("\n".join(rows))
    command("import", "t.csv", "--project", "p.mvproj")
    return command
