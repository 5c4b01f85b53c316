"""The project's images, with thumbnails that fill in as they come into view."""

from collections import OrderedDict
from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractListModel, QModelIndex, QPersistentModelIndex, QSize, Qt
from PySide6.QtGui import QImage, QPixmap
from PySide6.QtWidgets import QListView

from mammoviewer.gui.bench import Bench
from mammoviewer.imaging.render import render
from mammoviewer.progress import Progress
from mammoviewer.project.images import ImageRecord

_SIZE = 56


def _thumbnail(record: ImageRecord, progress: Progress) -> np.ndarray:
    return render(record.load(), longest=2 * _SIZE)


class _Cases(QAbstractListModel):
    def __init__(self, bench: Bench) -> None:
        super().__init__(bench)
        self._bench = bench
        self.records: list[ImageRecord] = []
        self._pictures: OrderedDict[str, QPixmap] = OrderedDict()
        self._busy = False

    def reload(self) -> None:
        self.beginResetModel()
        self.records = self._bench.session.project.images.all()
        self.endResetModel()

    def rowCount(self, parent: Any = None) -> int:
        return len(self.records)

    def data(self, index: QModelIndex | QPersistentModelIndex, role: int = 0) -> Any:
        record = self.records[index.row()]
        if role == Qt.ItemDataRole.DisplayRole:
            return f"{record.header.label}\n{record.name}"
        if role == Qt.ItemDataRole.DecorationRole:
            if record.digest not in self._pictures and not self._busy:
                self._fetch(record)
            return self._pictures.get(record.digest)
        return None

    def _fetch(self, record: ImageRecord) -> None:
        def done(greys: np.ndarray) -> None:
            rows, columns = greys.shape
            image = QImage(greys.data, columns, rows, columns, QImage.Format.Format_Grayscale8)
            self._pictures[record.digest] = QPixmap.fromImage(image)
            self._pictures[record.digest].setDevicePixelRatio(2)

        def ended() -> None:
            self._busy = False
            self._pictures.setdefault(record.digest, QPixmap())
            self.layoutChanged.emit()

        self._busy = True
        self._bench.jobs.start(
            "Thumbnail",
            _thumbnail,
            record,
            done=done,
            failed=lambda _: None,
            ended=ended,
            quiet=True,
        )


class CaseList(QListView):
    def __init__(self, bench: Bench) -> None:
        super().__init__()
        cases = _Cases(bench)
        self.setModel(cases)
        self.setIconSize(QSize(_SIZE, _SIZE))
        self.clicked.connect(lambda index: bench.browser.open(cases.records[index.row()].id))
        bench.session.store_changed.connect(cases.reload)
        bench.session.project_changed.connect(cases.reload)
        cases.reload()
