"""The Assist panel."""

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from mammoviewer.gui.application import Application
from mammoviewer.gui.panels.masses.detection import Detection
from mammoviewer.gui.panels.masses.detection_section import DetectionSection
from mammoviewer.gui.panels.masses.malignancy import Malignancy
from mammoviewer.gui.panels.masses.malignancy_section import MalignancySection
from mammoviewer.gui.panels.masses.section import Section, say
from mammoviewer.gui.panels.masses.staff import Staff
from mammoviewer.gui.widgets.controls import button, column, label
from mammoviewer.models.assist.steps import OUTLINER


class AssistPanel(QWidget):
    def __init__(
        self, bench: Application, staff: Staff, malignancy: Malignancy, detection: Detection
    ) -> None:
        super().__init__()
        self._bench, self._staff = bench, staff
        self.withheld = label(role="warning")
        self.outliner = Section(bench, staff, OUTLINER, "Outline")
        self.outliner.arrange(
            button("Click a mass or drag a box", bench.commands["tool.mass"].trigger),
            self.outliner.problem,
        )
        self.malignancy = MalignancySection(bench, staff, malignancy)
        self.detection = DetectionSection(bench, staff, detection)
        self.setLayout(column(self.withheld, self.detection, self.outliner, self.malignancy, None))
        session = bench.session
        for signal in (staff.changed, session.active_changed, session.reading_changed):
            signal.connect(self._present)

    def showEvent(self, event: QShowEvent) -> None:
        self._present()

    def _present(self) -> None:
        if not self.isVisible():
            return
        document, words = self._bench.session.loaded, ""
        if self._bench.session.withholds(document):
            words = "Blind reading: models are withheld until you mark the image as done."
        elif self._staff.results.hidden:
            key = self._bench.commands.key_of("models.hide")
            words = f"Model results are hidden. {key} shows them."
        say(self.withheld, words)
        for section in (self.outliner, self.malignancy, self.detection):
            section.present(document)
