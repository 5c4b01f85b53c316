"""In presentation mode no picture depends on the name that is burned into the image."""

import threading

import numpy as np
import pytest
from PIL import Image
from PySide6.QtWidgets import QApplication, QToolButton

from mammoviewer.domain.image import ImageRecord
from mammoviewer.domain.outline import Outline
from mammoviewer.imaging import mammogram
from mammoviewer.imaging.arrays import Box
from mammoviewer.imaging.read import read_mammogram
from mammoviewer.project.thumbnails import Thumbnail
from mammoviewer.teaching.walkthroughs.breast_image import breast_image_of
from tests.imaging.lettering import burned, film, ink

TISSUE = film() // 2
"""So dim that only the letters are brighter than 128."""
LETTERS = ink(TISSUE.shape, 120, 560, size=32)


@pytest.fixture
def file(tmp_path):
    Image.fromarray(burned(TISSUE, LETTERS)).save(tmp_path / "a.png")
    return tmp_path / "a.png"


@pytest.fixture
def ui(ui, file):
    ui.open(file)
    return ui


def on_screen(ui, x0=120, y0=560, x1=330, y1=584):
    a, b = ui.viewport.to_screen(x0, y0).toPoint(), ui.viewport.to_screen(x1, y1).toPoint()
    return ui.screen()[a.y() : b.y(), a.x() : b.x()]


def present(ui):
    ui.key("F5")
    ui.screen()
    ui.settle()


@pytest.mark.slow
def test_the_image_is_black_until_its_text_is_found_off_the_gui_thread(ui, monkeypatch):
    go, threads, find = threading.Event(), [], mammogram.find_blanking

    def held(*arguments):
        threads.append(threading.current_thread())
        go.wait(60)
        return find(*arguments)

    monkeypatch.setattr(mammogram, "find_blanking", held)
    assert on_screen(ui).max() > 200
    ui.key("F5")
    pending = on_screen(ui, 50, 450, 330, 700)
    go.set()
    ui.settle()
    assert not pending.any() and not on_screen(ui).any()
    assert on_screen(ui, 50, 680, 200, 720).all()
    assert threads and threading.main_thread() not in threads


@pytest.mark.slow
def test_the_magnifier_and_a_threshold_do_not_show_the_name(ui):
    present(ui)
    ui.run("threshold.otsu")
    ui.settle()
    assert not on_screen(ui).any()
    ui.run("preview.toggle")
    ui.run("view.magnify")
    ui.hover(220, 572)
    assert not on_screen(ui, 150, 560, 290, 584).any()


@pytest.mark.slow
def test_the_gallery_does_not_show_the_name(ui):
    ui.key("B")
    ui.drag((120, 556), (330, 588))
    present(ui)
    ui.run("preview.gallery")
    ui.settle()
    (dialog,) = (w for w in QApplication.topLevelWidgets() if "Gallery" in w.windowTitle())
    icons = [cell.icon().pixmap(150).toImage() for cell in dialog.findChildren(QToolButton)]
    assert icons and not any(icon.isNull() for icon in icons)
    for icon in icons:
        assert not np.array(icon.constBits()).reshape(-1, 4)[:, :3].any()
    dialog.close()


@pytest.mark.slow
def test_a_figure_does_not_show_the_name(ui, monkeypatch):
    monkeypatch.setattr(ui.app.file_dialogs, "ask_figure", lambda *_: ui.folder / "figure.png")
    ui.run("file.figure")
    ui.settle()
    figure = np.asarray(Image.open(ui.folder / "figure.png").convert("L"))
    middle = figure[len(figure) // 3 : -len(figure) // 4]
    assert 50 < middle.max() <= 128


@pytest.mark.parametrize("box", [None, Box(100, 440, 360, 700)])
def test_thumbnails_do_not_show_the_name(file, box):
    record = ImageRecord.of_file(file)
    plain, blanked = (Thumbnail(record, hide, box).greys(record.load) for hide in (False, True))
    assert plain.max() > 128 >= blanked.max() > 50


def test_a_walk_through_does_not_show_the_name(file):
    subject = breast_image_of(read_mammogram(file), Outline.box(100, 500, 300, 700))
    assert 0.2 < subject.values.max() <= 0.5
