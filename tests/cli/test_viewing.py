import json
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from mammoviewer.__main__ import main
from tests.imaging.files import write_dicom


def test_info(data, capsys):
    assert main(["info", str(data / "dicom/mg/ge_essential_rmlo.dcm"), "--json"]) == 0
    facts = json.loads(capsys.readouterr().out)
    assert [facts[key] for key in ("side", "view", "rows", "columns")] == ["R", "MLO", 3062, 2394]
    assert facts["spacing_mm"] == pytest.approx([0.0941, 0.0941], abs=1e-4)
    assert main(["info", str(data / "mini-mias/mdb001.png"), "--json"]) == 0
    facts = json.loads(capsys.readouterr().out)
    assert (facts["side"], facts["spacing_mm"], facts["spacing_basis"]) == (None, None, None)


def test_render_plain_and_enhanced(tmp_path):
    pixels = np.tile(np.linspace(100, 250, 64).astype(np.uint8), (48, 1))
    source, out = str(write_dicom(tmp_path / "a", pixels, bits=8)), tmp_path / "new" / "a.png"
    assert main(["render", source, "-o", str(out)]) == 0
    assert np.array_equal(Image.open(out), pixels)
    assert main(["render", source, "-o", str(out), "--enhance", "LH-CON"]) == 0
    assert np.abs(np.asarray(Image.open(out)) - 255 * ((pixels - 100) / 150) ** 2).max() < 1


def test_render_never_overwrites_its_source(tmp_path, capsys):
    Image.new("I;16", (4, 4), 999).save(path := tmp_path / "a.png")
    before = path.read_bytes()
    assert main(["render", str(path), "-o", str(path)]) == 1
    assert "never overwritten" in capsys.readouterr().err
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    "arguments",
    [
        ["info", "absent.dcm"],
        ["render", "absent.dcm", "-o", "a.png"],
        ["render", "a", "-o", "a.png", "--enhance", "absent"],
    ],
)
def test_a_mistake_gets_one_line(tmp_path, arguments):
    command = [sys.executable, "-m", "mammoviewer", *arguments]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode != 0
    assert result.stdout == ""
    assert len(result.stderr.splitlines()) == 1
    assert "absent" in result.stderr
