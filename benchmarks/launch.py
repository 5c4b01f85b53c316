"""From starting Python to the first painted image, beside a bare script."""

import os
import subprocess
import sys
import time
from statistics import median

from benchmarks import gui_harness as gui
from benchmarks.timing import duration, print_table

BARE = """
import os, sys
from PySide6.QtWidgets import QApplication
import pyqtgraph as pg
import pydicom

app = QApplication([])
view = pg.GraphicsLayoutWidget()
image = pg.ImageItem(pydicom.dcmread(sys.argv[1]).pixel_array, axisOrder="row-major")
view.addViewBox(lockAspect=True, invertY=True).addItem(image)
view.resize(1360, 740)
paint = image.paint
image.paint = lambda *arguments: (paint(*arguments), os._exit(0))
view.show()
app.exec()
"""
OURS = """
import os, sys
from PySide6.QtWidgets import QApplication
from mammoviewer.__main__ import main

def run_until_painted(app, real=QApplication.exec):
    from mammoviewer.gui.canvas.grid import ViewportGrid

    (grid,) = (widget for widget in app.allWidgets() if isinstance(widget, ViewportGrid))
    grid.painted.connect(lambda: os._exit(0))
    return real()

QApplication.exec = run_until_painted
main(sys.argv[1:])
"""


def seconds(script, path, home):
    start = time.perf_counter()
    environment = os.environ | {"MAMMOVIEWER_HOME": str(home)}
    subprocess.run([sys.executable, "-c", script, path], env=environment, check=True)
    return time.perf_counter() - start


def main():
    with gui.scratch_home() as folder:
        path = gui.save(gui.large_phantom().image, folder / "a.dcm")
        runs = [[seconds(s, path, folder / str(n)) for s in (OURS, BARE)] for n in range(7)]
    ours, bare = (median(times) for times in zip(*runs, strict=True))
    row = ["Launch to first image", duration(ours), duration(bare), f"{ours / bare:.2f}"]
    print_table(["", "MammoViewer", "Bare PySide6, pyqtgraph and pydicom", "Ratio"], [row])


if __name__ == "__main__":
    main()
