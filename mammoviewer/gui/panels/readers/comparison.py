"""Other readers' outlines, the map of their disagreement, and a proposed consensus on the image."""

from dataclasses import replace

import numpy as np
from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QColor, QPainter

from mammoviewer.curation.settling import accepting, consensus_reader, keep
from mammoviewer.domain.consensus import Rule, disagreement_maps
from mammoviewer.domain.prediction import Map
from mammoviewer.domain.reading import Edit, Reading
from mammoviewer.domain.truth import comparable, is_read, standing, voters
from mammoviewer.domain.visibility import Content, without_free_text
from mammoviewer.domain.wording import title
from mammoviewer.errors import UserError
from mammoviewer.gui.app.readers import ReaderSession
from mammoviewer.gui.app.window import MainWindow
from mammoviewer.gui.canvas.grid import ViewportGrid
from mammoviewer.gui.canvas.painting import draw_outline, tag_outline
from mammoviewer.gui.canvas.viewport import Viewport
from mammoviewer.gui.state.document import Document
from mammoviewer.gui.state.editor import Editor
from mammoviewer.gui.state.session import Session
from mammoviewer.gui.widgets import theme
from mammoviewer.reading.summaries import brief
from mammoviewer.words import with_native_keys

_MOST_TAGS = 12
_MAP_COLOUR, _MAP_OPACITY = "#ff3b30", 0.35


class Comparison(QObject):
    """Which other readings are drawn, and the consensus that is proposed from them."""

    changed = Signal()

    def __init__(
        self,
        session: Session,
        editor: Editor,
        window: MainWindow,
        canvas: ViewportGrid,
        readers: ReaderSession,
    ) -> None:
        super().__init__(session)
        self._session, self._editor, self._window = session, editor, window
        self._canvas, self._readers = canvas, readers
        self.shown = True
        self.mapped = False
        self.toggled: set[tuple[str, int]] = set()
        """The readers and rounds whose outlines are not as by default: only latest rounds show."""
        self.proposal: Edit | None = None
        self._proposed_for: tuple[Document, list[Reading]] | None = None
        self._maps: dict[int, tuple[object, list[Map]]] = {}
        canvas.add_layer(self._paint_map, 30)
        canvas.add_layer(self._paint_others, 45)
        canvas.add_layer(self._paint_proposal, 55)
        canvas.accepts.append(self.accept)
        canvas.cancels.append(self.reject)
        for signal in (session.active_changed, session.reading_changed, readers.changed):
            signal.connect(self._drop_stale_proposal)

    def show_others(self, shown: bool) -> None:
        self.shown = shown
        self._announce()

    def show_map(self, mapped: bool) -> None:
        self.mapped = mapped
        self._announce()

    def forget_maps(self) -> None:
        self._maps.clear()

    def is_drawn(self, document: Document, reading: Reading) -> bool:
        current = standing([document.reading, *self._readers.others(document)])
        usual = any(other is reading for other in current)
        return usual != ((reading.reader.id, reading.round) in self.toggled)

    def toggle(self, reading: Reading) -> None:
        self.toggled ^= {(reading.reader.id, reading.round)}
        self._announce()

    def voting(self, document: Document | None) -> list[Reading]:
        """The readings that are compared: each reader's latest, unless it is hidden."""
        if document is None:
            return []
        drawn = [r for r in self._readers.others(document) if self.is_drawn(document, r)]
        return comparable(voters([document.reading, *drawn]))

    def propose(self, rule: Rule) -> None:
        document, project = self._session.active, self._session.project
        voting = self._settling(document)
        if document is None or len(voting) < 2:
            raise UserError("A consensus needs two readings of this image, and blind mode off")
        current = project.readings.get(document.record.id, consensus_reader(project))
        stored = voters(project.readings.of_image(current.image_id))
        labels = [r for r in stored if not is_read(r)] if is_read(voting[0]) else []
        self.proposal = accepting(current, voting + labels, document.record.header, rule)
        self._proposed_for = document, voting
        self._announce()

    def accept(self) -> bool:
        """The consensus becomes the edited reading, so that it can be corrected, or undone."""
        edit, document = self.proposal, self._session.active
        if edit is None or document is None:
            return False
        self.reject()
        self._readers.edit(consensus_reader(self._session.project))
        gone = tuple(finding.id for finding in document.reading.findings)
        self._editor.apply(document, replace(edit, remove=gone))
        self._session.refresh(force=True)
        if not document.reading.summary.finished:
            self._window.notify(
                with_native_keys("Not settled: draw the consensus, or call it clear with Ctrl+0")
            )
        return True

    def keep(self) -> None:
        if document := self._session.active:
            keep(self._session.project, document.record.id, self._readers.me.name)
            self._session.refresh(force=True)

    def reject(self) -> bool:
        if self.proposal is None:
            return False
        self.proposal = self._proposed_for = None
        self._announce()
        return True

    def _settling(self, document: Document | None) -> list[Reading]:
        return self._session.visibility.items(Content.TRUTH, self.voting(document))

    def _drop_stale_proposal(self) -> None:
        active = self._session.active
        if self._proposed_for and self._proposed_for != (active, self._settling(active)):
            self.reject()

    def _announce(self) -> None:
        self._drop_stale_proposal()
        self.changed.emit()
        self._canvas.redraw()

    def _paint_others(self, painter: QPainter, viewport: Viewport) -> None:
        document, readers = viewport.document, self._readers
        if document is None or not self.shown:
            return
        drawn = [
            (finding.outline, finding, reading)
            for reading in readers.others(document)
            if self.is_drawn(document, reading)
            for finding in reading.findings
            if finding.outline and finding.frame == document.shown_frame
        ]
        transform = viewport.transform
        several = len({reading.reader for *_, reading in drawn}) > 1
        for outline, finding, reading in drawn:
            name, colour = readers.name_of(reading), readers.colour_of(reading.reader)
            draw_outline(painter, transform, outline, colour)
            if len(drawn) <= _MOST_TAGS:
                # Above the outlines, since the edited reading's tags are below them.
                text = f"{name}: {brief(finding)}"
                by_name = several or not finding.label
                short = name if by_name else title(without_free_text(finding))
                tag_outline(painter, transform, outline, text, colour, short=short, above=True)

    def _paint_map(self, painter: QPainter, viewport: Viewport) -> None:
        document = viewport.document
        if document is None or not self.mapped or len(voting := self.voting(document)) < 2:
            return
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
