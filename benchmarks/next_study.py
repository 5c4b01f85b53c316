"""From a key to four painted views of 3328 x 4096 pixels, with and without decoding ahead."""

import time
from statistics import median

import imagecodecs
import psutil
import pydicom
from PySide6.QtWidgets import QApplication

from benchmarks import gui_harness as gui
from benchmarks.timing import duration, print_table
from mammoviewer.domain.study import STANDARD_VIEWS
from mammoviewer.imaging.dicom.phantom import phantom_dataset
from mammoviewer.imaging.phantom import draw_phantom

ROUNDS = 10
KEYS = {
    "Next study": "case.next",
    "Swap current and prior": "hanging.prior",
    "Next step": "hanging.next",
    "Sign as normal, and open the next study": "report.normal",
}


def write_studies(folder, patients):
    """Lossless JPEG, as archives keep mammograms. Each patient has a study and a prior."""
    folder.mkdir()
    for label in STANDARD_VIEWS:
        image = draw_phantom(side=label[0], view=label[1:], shape=gui.SHAPE).image
        stream = imagecodecs.jpeg8_encode(
            image.pixels, lossless=True, predictor=1, bitspersample=12
        )
        for patient in range(patients):
            for date in ("20260101", "20240101"):
                dataset = phantom_dataset(image, patient=f"P{patient:02}", date=date)
                dataset.PixelData = pydicom.encaps.encapsulate([bytes(stream)])
                dataset["PixelData"].VR = "OB"
                dataset.file_meta.TransferSyntaxUID = pydicom.uid.JPEGLosslessSV1
                path = folder / f"{patient:02}-{date}-{label}.dcm"
                dataset.save_as(path, enforce_file_format=True)


def until_all_painted(app, command):
    """Seconds until every view that the command hangs has been painted with its pixels."""
    before, painted = list(app.session.documents), []

    def note():
        documents = app.session.documents
        painted.append(documents != before and all(document.image for document in documents))

    connection = app.canvas.painted.connect(note)
    start = time.perf_counter()
    app.commands[command].trigger()
    gui.wait(lambda: any(painted))
    QApplication.processEvents()
    spent = time.perf_counter() - start
    app.canvas.disconnect(connection)
    return spent


def read(app, ahead):
    times = {title: [] for title in KEYS}
    for _ in range(ROUNDS):
        for title, command in KEYS.items():
            gui.rest(app, 0.8)
            if not ahead:
                app.session.loader.clear()
            times[title].append(until_all_painted(app, command))
    return times


def main():
    with gui.scratch_home() as folder, gui.window(folder) as app:
        write_studies(folder / "studies", 4 * ROUNDS + 1)
        app.settings.setValue(f"signature/{app.session.reader.id}", "Benchmark")
        app.opener.open([folder / "studies"])
        gui.rest(app)
        warm = read(app, ahead=True)
        memory = psutil.Process().memory_info().rss / 1e6
        cold = read(app, ahead=False)
    rows = [
        [title, duration(median(own)), duration(max(own)), duration(median(cold[title]))]
        for title, own in warm.items()
    ]
    print_table(["Key", "Median", "Slowest", "Median with nothing decoded ahead"], rows)
    print(f"Memory of the window: {memory:.0f} MB")


if __name__ == "__main__":
    main()
