"""Panning while a model runs, stepping between cases, and memory over a long day."""

import time
from statistics import median

import imagecodecs
import numpy as np
import psutil
import pydicom
from PySide6.QtCore import QEvent, QPointF, Qt, QTimer

from benchmarks import gui_harness as gui
from benchmarks.timing import duration, print_table
from mammoviewer.domain.finding import Finding
from mammoviewer.domain.outline import Outline
from mammoviewer.project.predictions import predictions_of

CASES = 200
TICK_MS = 8
STACK_FRAMES = 40


def megabytes():
    return psutil.Process().memory_info().rss / 1e6


def delays_while_panning(app, going_on):
    """How late a timer fires that also pans the image."""
    viewport, button, late = app.canvas.active, Qt.MouseButton.MiddleButton, []
    last = time.perf_counter()

    def tick():
        nonlocal last
        now = time.perf_counter()
        late.append(max(0, now - last - TICK_MS / 1000))
        last = now
        to = QPointF(300 + len(late) % 60, 300)
        gui.mouse(viewport, QEvent.Type.MouseMove, to, button)

    gui.mouse(viewport, QEvent.Type.MouseButtonPress, QPointF(300, 300), button)
    timer = QTimer(interval=TICK_MS, timerType=Qt.TimerType.PreciseTimer)
    timer.timeout.connect(tick)
    timer.start()
    gui.wait(lambda: not going_on())
    timer.stop()
    gui.mouse(viewport, QEvent.Type.MouseButtonRelease, QPointF(300, 300), button)
    return duration(np.percentile(late, 99))


def responsiveness(app, ring):
    app.editor.add(app.session.loaded, Finding(Outline.polygon(ring)))
    until = time.perf_counter() + 4
    idle = delays_while_panning(app, lambda: time.perf_counter() < until)
    until = time.perf_counter() + 15

    def classify_again_and_again():
        if not any(isinstance(job.work, str) for job in app.jobs.active):
            if time.perf_counter() > until:
                return False
            app.commands["models.run"].trigger()
        return True

    busy = delays_while_panning(app, classify_again_and_again)
    assert predictions_of(app.session.project, app.session.loaded.record.id)
    return [
        "Event-loop delay while panning, 99th percentile",
        f"{busy} with a model running",
        f"{idle} with none",
    ]


def stepping(app):
    """Also gives the memory in use after each case."""
    cold, memory = [], []
    for image_id in range(CASES - 1, CASES - 10, -1):
        gui.rest(app, 0.3)
        app.session.loader.clear()
        cold.append(gui.until_painted(app, lambda i=image_id: app.navigator.open(i)))
    app.navigator.open(1)
    warm = []
    for _ in range(CASES - 1):
        gui.rest(app, 0.2)
        warm.append(gui.until_painted(app, app.commands["case.next"].trigger))
        memory.append(megabytes())
    ratio = median(warm) / median(cold)
    return [
        [
            "Step to the next case",
            f"{duration(median(warm))} prefetched, {ratio:.2f} of cold",
            f"{duration(median(cold))} cold",
        ],
        [
            "Memory of the window",
            f"{max(memory[-50:]):.0f} MB at most in cases 151 to {CASES}",
            f"{max(memory[49:99]):.0f} MB in cases 51 to 100",
        ],
    ]


def scrolling(app, source, path):
    dataset = pydicom.dcmread(source)
    dataset.NumberOfFrames, dataset.PixelData = STACK_FRAMES, dataset.PixelData * STACK_FRAMES
    dataset.PatientID = "STACK"
    dataset.save_as(path)
    del dataset
    app.opener.open([path])
    gui.wait(lambda: app.session.loaded and app.session.loaded.record.header.frames > 1)
    peak = 0
    for command in ["frame.previous"] * (STACK_FRAMES // 2) + ["frame.next"] * STACK_FRAMES:
        app.commands[command].trigger()
        gui.rest(app, 0.02)
        peak = max(peak, megabytes())
    return [
        "Scroll through tomosynthesis",
        f"{peak:.0f} MB at most",
        f"a file of {path.stat().st_size / 1e6:.0f} MB",
    ]


def write_cases(image, folder):
    """Lossless JPEG, as archives keep mammograms. The files differ in their headers only."""
    folder.mkdir()
    dataset = pydicom.dcmread(gui.save(image, folder.parent / "plain.dcm"))
    stream = imagecodecs.jpeg8_encode(image.pixels, lossless=True, predictor=1, bitspersample=12)
    dataset.PixelData = pydicom.encaps.encapsulate([bytes(stream)])
    dataset["PixelData"].VR = "OB"
    dataset.file_meta.TransferSyntaxUID = pydicom.uid.JPEGLosslessSV1
    for n in range(CASES):
        dataset.PatientID, dataset.StudyInstanceUID = f"P{n}", pydicom.uid.generate_uid()
        dataset.save_as(folder / f"{n:03}.dcm")


def main():
    with gui.scratch_home() as folder, gui.window(folder) as app:
        phantom = gui.large_phantom()
        ring = phantom.rings[0]
        write_cases(phantom.image, folder / "cases")
        del phantom
        app.opener.open([folder / "cases"])
        gui.rest(app)
        rows = [responsiveness(app, ring), *stepping(app)]
        models = sum(child.memory_info().rss for child in psutil.Process().children()) / 1e6
        rows.append(["Memory of the model process", f"{models:.0f} MB", ""])
        rows.append(scrolling(app, folder / "plain.dcm", folder / "stack.dcm"))
    print_table(["", "Measured", "Beside"], rows)


if __name__ == "__main__":
    main()
