"""Other readers' outlines, the map of their disagreement, and a proposed consensus on the image."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QObject, QPointF, QRectF, Signal
from PySide6.QtGui import QColor, QPainter

from mammoviewer.domain.finding import Finding, Pathology
from mammoviewer.domain.prediction import Map
from mammoviewer.domain.reading import Edit, Reading, Status
from mammoviewer.domain.truth import is_read, standing, voters
from mammoviewer.domain.wording import title
from mammoviewer.errors import UserError
from mammoviewer.gui.application import Application
from mammoviewer.gui.canvas.painting import draw_outline, draw_tag
from mammoviewer.gui.canvas.viewport import Viewport
from mammoviewer.gui.state.document import Document
from mammoviewer.gui.widgets import theme

if TYPE_CHECKING:
    from mammoviewer.domain.consensus import Rule

_MOST_TAGS = 12
_MAP_COLOUR, _MAP_OPACITY = "#ff3b30", 0.35


def brief(finding: Finding) -> str:
    """No free text, so it may be shown while presenting."""
    known = finding.pathology is not Pathology.UNKNOWN
    return title(finding) + (f", {finding.pathology}" if known else "")


def gist(reading: Reading) -> str:
    if len(reading.findings) == 1:
        return brief(reading.findings[0]) + ("" if reading.findings[0].outline else " (no place)")
    return f"{len(reading.findings)} findings" if reading.findings else reading.status.capitalize()


class Comparison(QObject):
    changed = Signal()

    def __init__(self, bench: Application) -> None:
        super().__init__(bench)
        self._bench, self._session, self._desk = bench, bench.session, bench.readers
        self.shown = True
        self.mapped = False
        self.toggled: set[tuple[str, int]] = set()
        """The readers and rounds whose outlines are not as by default: only latest rounds show."""
        self.proposal: Edit | None = None
        self._proposed_for: tuple[Document, list[Reading]] | None = None
        self._maps: dict[int, tuple[object, list[Map]]] = {}
        bench.canvas.add_layer(self._paint_map, 30)
        bench.canvas.add_layer(self._paint_others, 45)
        bench.canvas.add_layer(self._paint_proposal, 55)
        bench.canvas.accepts.append(self.accept)
        bench.canvas.cancels.append(self.reject)
        bench.navigator.study_changed.connect(self._maps.clear)
        for signal in (
            self._session.active_changed,
            self._session.reading_changed,
            self._desk.changed,
        ):
            signal.connect(self._drop_stale_proposal)

    def show(self, *, outlines: bool | None = None, mapped: bool | None = None) -> None:
        self.shown = self.shown if outlines is None else outlines
        self.mapped = self.mapped if mapped is None else mapped
        self._announce()

    def is_drawn(self, document: Document, reading: Reading) -> bool:
        current = standing([document.reading, *self._desk.others(document)])
        usual = any(other is reading for other in current)
        return usual != ((reading.reader.id, reading.round) in self.toggled)

    def toggle(self, reading: Reading) -> None:
        self.toggled ^= {(reading.reader.id, reading.round)}
        self._announce()

    def voting(self, document: Document | None) -> list[Reading]:
        """The readings that are compared: each reader's latest, unless it is hidden."""
        if document is None or self._session.withholds(document):
            return []
        drawn = [r for r in self._desk.others(document) if self.is_drawn(document, r)]
        return list(filter(is_read, voters([document.reading, *drawn])))

    def propose(self, rule: "Rule") -> None:
        from mammoviewer.curation.settling import accepting, consensus_reader

        document, project = self._session.active, self._session.project
        voting = self.voting(document)
        if document is None or len(voting) < 2 or self._session.blind:
            raise UserError("A consensus needs two readings of this image, and blind mode off")
        current = project.readings.get(document.record.id, consensus_reader(project))
        labels = [r for r in voters(project.readings.of_image(current.image_id)) if not is_read(r)]
        self.proposal = accepting(current, voting + labels, document.record.header, rule)
        self._proposed_for = document, voting
        self._announce()

    def accept(self) -> bool:
        """The consensus becomes the edited reading, so that it can be corrected, or undone."""
        from mammoviewer.curation.settling import consensus_reader

        edit, document = self.proposal, self._session.active
        if edit is None or document is None:
            return False
        self.reject()
        self._desk.edit(consensus_reader(self._session.project))
        gone = tuple(finding.id for finding in document.reading.findings)
        self._bench.editor.apply(document, replace(edit, remove=gone))
        self._session.refresh(force=True)
        if document.reading.status is Status.UNREAD:
            self._bench.window.notify(
                "Not settled: draw the consensus, or call it clear with Ctrl+0"
            )
        return True

    def keep(self) -> None:
        from mammoviewer.curation.settling import keep

        if document := self._session.active:
            keep(self._session.project, document.record.id, self._desk.me.name)
            self._session.refresh(force=True)

    def reject(self) -> bool:
        if self.proposal is None:
            return False
        self.proposal = self._proposed_for = None
        self._announce()
        return True

    def _drop_stale_proposal(self) -> None:
        active = self._session.active
        if self._proposed_for and (
            self._session.blind or self._proposed_for != (active, self.voting(active))
        ):
            self.reject()

    def _announce(self) -> None:
        self._drop_stale_proposal()
        self.changed.emit()
        self._bench.canvas.redraw()

    def _paint_others(self, painter: QPainter, viewport: Viewport) -> None:
        document, desk = viewport.document, self._desk
        if document is None or not self.shown:
            return
        marks = [
            (
                finding.outline,
                f"{desk.name_of(reading)}: {brief(finding)}",
                desk.colour_of(reading.reader),
            )
            for reading in desk.others(document)
            if self.is_drawn(document, reading)
            for finding in reading.findings
            if finding.outline and finding.frame == document.shown_frame
        ]
        transform, metrics, rects = viewport.transform, painter.fontMetrics(), []
        for outline, _, colour in marks:
            draw_outline(painter, transform, outline, colour)
            box = outline.bounds
            rects.append(transform.mapRect(QRectF(box.x0, box.y0, box.width + 1, box.height + 1)))
        taken = list(rects)
        for (_, text, colour), rect in zip(marks, rects, strict=True):
            if len(marks) <= _MOST_TAGS and rect.intersects(QRectF(viewport.rect())):
                # Above the outlines, since the edited reading's tags are below them.
                plate = QRectF(0, 0, metrics.horizontalAdvance(text) + 8, metrics.height() + 3)
                plate.moveBottomLeft(rect.topLeft() - QPointF(0, 6))
                while above := next((other for other in taken if plate.intersects(other)), None):
                    plate.moveBottom(above.top() - 1)
                taken.append(plate)
                draw_tag(painter, plate.topLeft(), text, colour)

    def _paint_map(self, painter: QPainter, viewport: Viewport) -> None:
        document = viewport.document
        if document is None or not self.mapped or len(voting := self.voting(document)) < 2:
            return
        from mammoviewer.domain.consensus import disagreement_maps

        key, record = (voting, document.shown_frame), document.record
        if record.id not in self._maps or self._maps[record.id][0] != key:
            maps = disagreement_maps(voting, record.header, document.shown_frame)
            self._maps[record.id] = key, maps
        colour = QColor(_MAP_COLOUR)
        bgra = np.array([colour.blue(), colour.green(), colour.red(), 255]) * _MAP_OPACITY
        table = np.outer(np.linspace(0, 1, 256), bgra).astype(np.uint8).view("<u4").ravel()
        for shown in self._maps[record.id][1]:
            codes = viewport.raster.sample((shown.values * 255).astype(np.uint8), shown.box)
            viewport.raster.draw(painter, table.take(codes), shown.box)

    def _paint_proposal(self, painter: QPainter, viewport: Viewport) -> None:
        document = viewport.document
        if self.proposal and document and document is self._session.active:
            for finding in self.proposal.put:
                if finding.outline and finding.frame == document.shown_frame:
                    draw_outline(
                        painter, viewport.transform, finding.outline, theme.SELECTED, width=3
                    )
