"""The public names, and reading and enhancing an image."""

import ast
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import mammoviewer as mv
from mammoviewer.imaging.read import read_mammogram
from mammoviewer.methods.enhance import ENHANCERS
from mammoviewer.reading.preview import Scope, best_curve


def loaded_by(code, *modules):
    script = f"import sys\n{code}\nprint(*sorted({set(modules)} & set(sys.modules)))"
    return subprocess.check_output([sys.executable, "-c", script], text=True).split("\n")[-2]


def test_the_import_and_the_help_load_nothing():
    assert loaded_by("import mammoviewer", "numpy", "PySide6", "torch") == ""
    listing = "import mammoviewer.__main__ as m; m.command_list()"
    assert loaded_by(listing, "numpy", "rich", "mammoviewer.cli.commands.info") == ""


@pytest.mark.slow
def test_only_dataset_loads_a_model_library():
    code = "import mammoviewer as mv; [getattr(mv, n) for n in mv.__all__ if n != 'Dataset']"
    assert loaded_by(code, "PySide6", "torch", "sklearn") == ""


def test_the_stub_and_dir_list_the_public_names():
    stub = ast.parse(Path(mv.__file__).with_suffix(".pyi").read_text())
    imports = [node for node in stub.body if isinstance(node, ast.ImportFrom)]
    typed = {name.asname: node.module for node in imports for name in node.names}
    assert typed == {name: f"mammoviewer.{module}" for name, module in mv._MODULES.items()}
    assert dir(mv) == sorted([*typed, "__version__"])
    assert not hasattr(mv, "absent")


@pytest.mark.parametrize("kind", [str, Path])
def test_an_image_is_read_by_str_or_path(tmp_path, kind):
    pixels = np.arange(256, dtype=np.uint8).reshape(8, 32)
    Image.fromarray(pixels).save(path := tmp_path / "a_R_MLO.png")
    image = mv.read_image(kind(path))
    assert (image.side, image.view, image.spacing_mm, image.shape) == ("R", "MLO", None, (8, 32))
    np.testing.assert_allclose(image.values, pixels / 255, atol=1e-6)
    assert np.array_equal(read_mammogram(kind(path)).pixels, pixels)


def test_a_phantom_has_its_header_and_its_lesion(tmp_path):
    ring = mv.write_phantom(path := tmp_path / "a.dcm", side="r", view="mlo", lesion="round")
    image, (x, y) = mv.read_image(path), ring.mean(axis=0).astype(int)
    assert (image.side, image.view, image.shape) == ("R", "MLO", (512, 416))
    assert np.ptp(ring[:, 0]) * image.spacing_mm[1] == pytest.approx(24, rel=0.25)
    assert image.breast_mask[y, x] and not image.breast_mask[0, 0]
    with pytest.raises(mv.UserError, match="already exists"):
        mv.write_phantom(path)


@pytest.mark.parametrize("scale", [1, 1 / 255])
def test_enhance_squares_the_scaled_values(scale):
    greys = np.tile(np.arange(100, 251, dtype=np.uint8), (3, 1))
    enhanced = mv.enhance(greys * scale, "LH-CON", mask=np.ones(greys.shape))
    np.testing.assert_allclose(enhanced, ((greys - 100) / 150) ** 2, atol=1e-4)


@pytest.mark.parametrize("method", ENHANCERS)
def test_enhance_keeps_the_shape_and_the_range(method):
    for values in (np.random.default_rng(0).random((9, 7)), np.zeros((4, 5))):
        enhanced = mv.enhance(values, method)
        assert enhanced.shape == values.shape and 0 <= enhanced.min() <= enhanced.max() <= 1


def test_enhance_under_the_breast_mask_is_what_render_shows(tmp_path):
    mv.write_phantom(tmp_path / "a.dcm")
    image = mv.read_image(tmp_path / "a.dcm")
    enhanced = mv.enhance(image.values, "ifs", mask=image.breast_mask & (image.values > 0))
    shown = best_curve(Scope(image.mammogram), "ifs")(image.values)
    np.testing.assert_allclose(enhanced, shown, atol=1 / 255)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: mv.read_image("absent.dcm"), "absent.dcm: does not exist"),
        (lambda: mv.read_image(None), "path is needed, not NoneType"),
        (lambda: mv.open_project("absent.mvproj"), "absent.mvproj"),
        (lambda: mv.enhance([[0, 1]], "sharp"), "'sharp', but must be one of .*ifs"),
        (lambda: mv.enhance([[0, np.nan]], "ifs"), "finite numbers"),
        (lambda: mv.enhance("a.png", "ifs"), "finite numbers"),
        (lambda: mv.enhance([[0, 1]], "ifs", mask=[1]), "mask's shape"),
        (lambda: mv.enhance([[0, 1]], "ifs", gain=2), "gain is not a parameter"),
        (lambda: mv.export_data("p.mvproj", "out", "voc"), "format is 'voc'"),
    ],
)
def test_a_mistake_gets_one_line(mistake, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(mv.UserError, match=message) as raised:
        mistake()
    assert "\n" not in str(raised.value) and not list(tmp_path.iterdir())
