"""From an input event to the finished paint, on 3328 x 4096 pixels in a 1920 x 1080 window."""

import time
from functools import partial
from statistics import median

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QApplication
from scipy import ndimage
from skimage import filters, measure

from benchmarks import gui_harness as gui
from benchmarks.timing import duration, print_table, timed
from mammoviewer.domain.finding import Finding
from mammoviewer.domain.outline import Outline
from mammoviewer.gui.panels.preview.state import LivePreview

REPEATS = 40


def per_pixel(pixels, crossover=0.6):
    """LH-XWW, Otsu, largest region and hole filling with numpy and scikit-image."""
    x = pixels / float(pixels.max())
    enhanced = np.where(x <= crossover, x**2 / crossover, 1 - (1 - x) ** 2 / (1 - crossover))
    labels = measure.label(enhanced > filters.threshold_otsu(enhanced))
    region = ndimage.binary_fill_holes(labels == np.bincount(labels.ravel())[1:].argmax() + 1)
    return (enhanced * 255).astype(np.uint8), region


def bare_rewindow(pixels):
    view = pg.GraphicsLayoutWidget()
    image = pg.ImageItem(pixels, axisOrder="row-major")
    view.addViewBox(lockAspect=True, invertY=True).addItem(image)
    view.resize(*gui.WINDOW)
    view.show()
    times = []
    for n in range(REPEATS):
        QApplication.processEvents()
        start = time.perf_counter()
        image.setLevels((n, 4000 - n))
        view.viewport().repaint()
        times.append(time.perf_counter() - start)
    view.close()
    return median(times)


def repeated(app, act):
    gui.rest(app)
    return median(gui.until_painted(app, partial(act, n)) for n in range(1, REPEATS))


def dragged(app, start, button):
    viewport = app.canvas.active
    gui.mouse(viewport, QEvent.Type.MouseButtonPress, start, button)

    def move(n):
        gui.mouse(viewport, QEvent.Type.MouseMove, start + QPointF(4 + n, n), button)

    spent = repeated(app, move)
    gui.mouse(viewport, QEvent.Type.MouseButtonRelease, start, button)
    return spent


def gestures(app, ring):
    viewport, button, at = app.canvas.active, Qt.MouseButton, QPointF(300, 300)

    def wheel(n):
        turn = QPoint(0, 40 if n % 2 else -40)
        keys, phase = Qt.KeyboardModifier.NoModifier, Qt.ScrollPhase.NoScrollPhase
        event = QWheelEvent(at, at, QPoint(), turn, button.NoButton, keys, phase, False)
        QApplication.sendEvent(viewport, event)

    yield "Pan", dragged(app, at, button.MiddleButton)
    yield "Zoom", repeated(app, wheel)
    yield "Window and level", dragged(app, at, button.RightButton)
    vertex = viewport.to_screen(*ring[0])
    yield "Drag a vertex of 2,000", dragged(app, vertex, button.LeftButton)


def sliders(app):
    app.window.panels.choose("preview")
    preview, panel = app.window.findChild(LivePreview), app.window.panels["preview"]
    preview.use_threshold("otsu")
    preview.use_enhancer("lh-xww")
    for scope, on_roi in (("whole image", False), ("ROI", True)):
        preview.use_roi(on_roi)
        gui.rest(app)
        slider = panel.enhancer_form.controls["crossover"].slider
        yield f"Slider, {scope}", repeated(app, lambda n, s=slider: s.setValue(300 + 10 * n))
    preview.switch_off()


def main():
    phantom = gui.large_phantom()
    x, y = phantom.rings[0].mean(axis=0)
    turn = np.linspace(0, 2 * np.pi, 2000, endpoint=False)
    radius = 380 + 25 * np.sin(23 * turn)
    ring = np.column_stack([x + radius * np.cos(turn), y + radius * np.sin(turn)])
    rows = []
    with gui.scratch_home() as folder, gui.window(folder) as app:
        slow, _ = timed(lambda: per_pixel(phantom.image.pixels), 2)
        bare = bare_rewindow(phantom.image.pixels)
        app.opener.open([gui.save(phantom.image, folder / "a.dcm")])
        gui.wait(lambda: app.session.loaded)
        app.editor.add(app.session.loaded, Finding(Outline.polygon(ring)))
        navigation, viewport = app.canvas.navigation, app.canvas.active
        for zoom in ("fitted", "1:1"):
            if zoom == "1:1":
                navigation.actual_size(viewport)
                navigation.centre_on(viewport, x, y)
            for cases, peer, theirs in (
                (sliders(app), "numpy and scikit-image, per pixel", slow),
                (gestures(app, ring), "bare pyqtgraph ImageItem, re-windowed", bare),
            ):
                for name, ours in cases:
                    ratio = f"{theirs / ours:.1f}×"
                    rows.append([f"{name}, {zoom}", duration(ours), peer, duration(theirs), ratio])
            app.editor.undo(app.session.loaded)
    print_table(["Gesture", "MammoViewer", "Peer", "Peer's time", "Faster"], rows)


if __name__ == "__main__":
    main()
