"""From an input event to the finished paint, on 3328 x 4096 pixels in a 1920 x 1080 window."""

import time
from functools import partial
from statistics import median

import numpy as np
from PySide6.QtCore import QEvent, QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QApplication
from scipy import ndimage
from skimage import filters, measure

from benchmarks import desk
from benchmarks.timing import duration, print_table, timed
from mammoviewer.domain.finding import Finding
from mammoviewer.domain.outline import Outline

REPEATS = 40


def per_pixel(pixels, crossover=0.6):
    """LH-XWW, Otsu, largest region and hole filling with numpy and scikit-image."""
    x = pixels / float(pixels.max())
    enhanced = np.where(x <= crossover, x**2 / crossover, 1 - (1 - x) ** 2 / (1 - crossover))
    labels = measure.label(enhanced > filters.threshold_otsu(enhanced))
    region = ndimage.binary_fill_holes(labels == np.bincount(labels.ravel())[1:].argmax() + 1)
    return (enhanced * 255).astype(np.uint8), region


def bare_rewindow(pixels):
    import pyqtgraph as pg

    view = pg.GraphicsLayoutWidget()
    image = pg.ImageItem(pixels, axisOrder="row-major")
    view.addViewBox(lockAspect=True, invertY=True).addItem(image)
    view.resize(*desk.WINDOW)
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


def repeated(bench, act):
    desk.rest(bench)
    return median(desk.until_painted(bench, partial(act, n)) for n in range(1, REPEATS))


def dragged(bench, start, button):
    viewport = bench.canvas.active
    desk.mouse(viewport, QEvent.Type.MouseButtonPress, start, button)

    def move(n):
        desk.mouse(viewport, QEvent.Type.MouseMove, start + QPointF(4 + n, n), button)

    spent = repeated(bench, move)
    desk.mouse(viewport, QEvent.Type.MouseButtonRelease, start, button)
    return spent


def gestures(bench, ring):
    viewport, button, at = bench.canvas.active, Qt.MouseButton, QPointF(300, 300)

    def wheel(n):
        turn = QPoint(0, 40 if n % 2 else -40)
        keys, phase = Qt.KeyboardModifier.NoModifier, Qt.ScrollPhase.NoScrollPhase
        event = QWheelEvent(at, at, QPoint(), turn, button.NoButton, keys, phase, False)
        QApplication.sendEvent(viewport, event)

    yield "Pan", dragged(bench, at, button.MiddleButton)
    yield "Zoom", repeated(bench, wheel)
    yield "Window and level", dragged(bench, at, button.RightButton)
    vertex = viewport.to_screen(*ring[0])
    yield "Drag a vertex of 2,000", dragged(bench, vertex, button.LeftButton)


def sliders(bench):
    bench.window.panels.choose("preview")
    preview, panel = bench.parts["preview"], bench.window.panels["preview"]
    preview.use_threshold("otsu")
    preview.use_enhancer("lh-xww")
    for scope, on_roi in (("whole image", False), ("ROI", True)):
        preview.use_roi(on_roi)
        desk.rest(bench)
        slider = panel.enhancer_form.controls["crossover"].slider
        yield f"Slider, {scope}", repeated(bench, lambda n, s=slider: s.setValue(300 + 10 * n))
    preview.switch_off()


def main():
    phantom = desk.large_phantom()
    x, y = phantom.rings[0].mean(axis=0)
    turn = np.linspace(0, 2 * np.pi, 2000, endpoint=False)
    radius = 380 + 25 * np.sin(23 * turn)
    ring = np.column_stack([x + radius * np.cos(turn), y + radius * np.sin(turn)])
    rows = []
    with desk.scratch_home() as folder, desk.window(folder) as bench:
        slow, _ = timed(lambda: per_pixel(phantom.image.pixels), 2)
        bare = bare_rewindow(phantom.image.pixels)
        bench.opener.open([desk.save(phantom.image, folder / "a.dcm")])
        desk.wait(lambda: bench.session.loaded)
        bench.editor.add(bench.session.loaded, Finding(Outline.polygon(ring)))
        navigation, viewport = bench.canvas.navigation, bench.canvas.active
        for zoom in ("fitted", "1:1"):
            if zoom == "1:1":
                navigation.actual_size(viewport)
                navigation.centre_on(viewport, x, y)
            for cases, peer, theirs in (
                (sliders(bench), "numpy and scikit-image, per pixel", slow),
                (gestures(bench, ring), "bare pyqtgraph ImageItem, re-windowed", bare),
            ):
                for name, ours in cases:
                    ratio = f"{theirs / ours:.1f}×"
                    rows.append([f"{name}, {zoom}", duration(ours), peer, duration(theirs), ratio])
            bench.editor.undo(bench.session.loaded)
    print_table(["Gesture", "MammoViewer", "Peer", "Peer's time", "Faster"], rows)


if __name__ == "__main__":
    main()
