import pytest
from PySide6.QtWidgets import QProgressBar

from mammoviewer.gui.widgets.progress_bar import ProgressBar


@pytest.mark.parametrize("kind, at_once", [(QProgressBar, [50]), (ProgressBar, [])])
def test_a_new_value_is_painted_with_the_next_frame(qtbot, kind, at_once):
    painted = []

    class Watched(kind):
        def paintEvent(self, event):
            painted.append(self.value())
            super().paintEvent(event)

    qtbot.addWidget(bar := Watched())
    bar.show()
    qtbot.waitUntil(lambda: bool(painted))
    qtbot.wait(50)  # Qt puts off a repaint that follows another within a frame.
    painted.clear()
    bar.setValue(50)
    assert painted == at_once
    qtbot.waitUntil(lambda: painted[-1:] == [50])
