"""Cine and slabs for tomosynthesis stacks."""

from PySide6.QtCore import QObject, QSettings, Qt, QTimer
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QDialog, QFormLayout, QSpinBox

from mammoviewer.gui.app.commands import Commands
from mammoviewer.gui.app.window import MainWindow
from mammoviewer.gui.canvas.grid import ViewportGrid
from mammoviewer.gui.canvas.viewport import Viewport
from mammoviewer.gui.state.document import Document
from mammoviewer.gui.state.session import Session
from mammoviewer.gui.state.stored_numbers import stored_number
from mammoviewer.gui.widgets.controls import button, choice, label, row
from mammoviewer.imaging.mammogram import Mammogram
from mammoviewer.reading.stacks import THICKEST, Frames, Slab, Thickness, bounced, has_depth

Prepared = tuple[Mammogram, Slab | None]
_FASTEST = 60


def install(
    session: Session,
    commands: Commands,
    canvas: ViewportGrid,
    window: MainWindow,
    settings: QSettings,
) -> "StackPlayer":
    player = StackPlayer(session, canvas, window, settings)

    def is_stack() -> bool:
        return session.loaded is not None and session.loaded.record.header.frames > 1

    def adjust() -> None:
        window.show_dialog(StackDialog(player))

    def any_volume() -> bool:
        return player.slabs or any(has_depth(each.record.header) for each in session.documents)

    add = commands.section("View/Tomosynthesis", 260, enabled=is_stack)
    cine = add("stack.cine", "Play or pause cine", player.toggle, "Shift+M", icon="play")
    cine.setAutoRepeat(False)
    add("stack.slab", "Slab", player.show_slabs, "Shift+T", checked=False, enabled=any_volume)
    add("stack.settings", "Cine speed and slab thickness…", adjust)
    return player


class StackPlayer(QObject):
    """Plays the active stack, and keeps a slab for each open one.

    Cine goes on only when the last frame has been painted, so it slows down and never skips.
    """

    def __init__(
        self, session: Session, canvas: ViewportGrid, window: MainWindow, settings: QSettings
    ) -> None:
        super().__init__(canvas)
        self._session, self._window, self._settings = session, window, settings
        self.speed = stored_number(settings, "stack/speed", 12, 1, _FASTEST)
        """Frames a second."""
        in_mm = bool(settings.value("stack/in_mm", True, bool))
        amount = stored_number(settings, "stack/thickness", 10, 1, THICKEST)
        self.thickness = Thickness(amount, in_mm)
        self.slabs = False
        self.playing: Document | None = None
        self._frames: dict[Document, Frames] = {}
        self._asked: dict[Document, object] = {}
        self._direction, self._shown_frame = 1, 0
        self._next: Prepared | None = None
        self._painted = False
        self._timer = QTimer(self, singleShot=True, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._advance)
        canvas.badges += [self._cine_badge, self._slab_badge]
        canvas.add_layer(self._note_paint, 0, mark=False)
        canvas.cancels.append(self.pause)
        session.document_changed.connect(self._follow)
        session.active_changed.connect(self._follow)
        session.visibility_changed.connect(self._restart)
        session.reading_changed.connect(self._name_frame)
        session.closing.connect(self.pause)

    def toggle(self) -> None:
        if not self.pause() and (document := self._session.loaded):
            self.playing, self._shown_frame, self._painted = document, document.frame, False
            self._prepare_next()
            self._session.document_changed.emit(document)

    def pause(self) -> bool:
        document, self.playing, self._next = self.playing, None, None
        if document:
            self._asked.pop(document, None)
            self._session.document_changed.emit(document)
        return document is not None

    def show_slabs(self, shown: bool) -> None:
        self.slabs = shown
        self._restart()

    def adjust(self, speed: int, thickness: Thickness) -> None:
        self.speed, self.thickness = speed, thickness
        self._settings.setValue("stack/speed", speed)
        self._settings.setValue("stack/thickness", thickness.amount)
        self._settings.setValue("stack/in_mm", thickness.in_mm)
        self._restart()

    def _name_frame(self, document: Document) -> None:
        if document.slab and document.placed():
            place = document.record.header.frame_order.index(document.shown_frame) + 1
            self._window.notify(f"What you draw on this slab goes on its middle, frame {place}")

    def _restart(self) -> None:
        if self.playing:
            self._prepare_next()
        self._follow()

    def _follow(self) -> None:
        """Pause when the reader turns to something else, and bring the slabs up to date."""
        session, playing = self._session, self.playing
        if playing and (
            playing is not session.loaded or playing.draft or playing.frame != self._shown_frame
        ):
            self.pause()
        in_use = [d for d in session.documents if d is self.playing or self._thickness_for(d)]
        self._frames = {d: frames for d, frames in self._frames.items() if d in in_use}
        self._asked = {d: asked for d, asked in self._asked.items() if d in in_use}
        for document in session.documents:
            if not self._thickness_for(document):
                if document.slab:
                    session.set_slab(document, None)
            elif document.image and document is not self.playing:
                self._prepare(document, document.image.frame)

    def _thickness_for(self, document: Document) -> Thickness | None:
        return self.thickness if self.slabs and has_depth(document.record.header) else None

    def _prepare_next(self) -> None:
        assert self.playing
        order = self.playing.record.header.frame_order
        place, _ = bounced(order.index(self._shown_frame), self._direction, len(order))
        self._prepare(self.playing, order[place])

    def _prepare(self, document: Document, frame: int) -> None:
        session, playing = self._session, document is self.playing
        wanted = frame, self._thickness_for(document), playing, session.loader.finds_text
        if self._asked.get(document) == (asked := (document.record, wanted)):
            return
        self._asked[document] = asked
        if document not in self._frames or self._frames[document].record != document.record:
            self._frames[document] = Frames(document.record)

        def done(prepared: Prepared) -> None:
            if playing and self._asked.get(document) == asked:
                self._next = prepared
                self._advance()
            elif not playing and document is not self.playing and self._thickness_for(document):
                session.set_slab(document, prepared[1])

        def failed(error: Exception) -> None:
            self.pause()
            session.set_slab(document, None)
            self._window.warn(str(error))

        self._next = None if playing else self._next
        session.jobs.start(
            "Preparing a frame",
            self._frames[document].prepare,
            *wanted,
            done=done,
            failed=failed,
            key=f"frames {document.record.id}",
            follow=True,
            owner=document,
            quiet=True,
        )

    def _advance(self) -> None:
        self._follow()  # A step by hand is not announced until its frame is decoded.
        document = self.playing
        if not (document and self._next and self._painted) or self._timer.isActive():
            return
        (image, slab), order = self._next, document.record.header.frame_order
        self._direction = order.index(image.frame) - order.index(self._shown_frame)
        self._next, self._painted, self._shown_frame = None, False, image.frame
        self._timer.start(1000 // self.speed)
        self._prepare_next()
        self._session.show_frame(document, image, slab)

    def _note_paint(self, painter: QPainter, viewport: Viewport) -> None:
        if viewport.document is self.playing and not self._painted:
            self._painted = True
            QTimer.singleShot(0, self, self._advance)

    def _cine_badge(self, viewport: Viewport) -> str:
        return "Cine" if self.playing and viewport.document is self.playing else ""

    def _slab_badge(self, viewport: Viewport) -> str:
        slab = viewport.document and viewport.document.slab
        return slab.words if slab else ""


class StackDialog(QDialog):
    """Sets the cine's speed and the slab's thickness, which take effect at once."""

    def __init__(self, player: StackPlayer) -> None:
        super().__init__()
        self.setWindowTitle("Cine and slab")
        self._player = player
        self.speed = QSpinBox(minimum=1, maximum=_FASTEST, suffix=" frames a second")
        self.amount = QSpinBox(minimum=2, maximum=THICKEST)
        self.unit = choice({"mm": "mm", "frames": "frames"})
        self.speed.setValue(player.speed)
        self.amount.setValue(player.thickness.amount)
        self.unit.setCurrentIndex(int(not player.thickness.in_mm))
        form = QFormLayout(self)
        form.addRow("Cine speed", self.speed)
        form.addRow("Slab thickness", row(self.amount, self.unit))
        form.addRow(label("Models and previews use the frame, never the slab.", "muted"))
        form.addRow(row(None, button("Close", self.accept)))
        for signal in (self.speed.valueChanged, self.amount.valueChanged):
            signal.connect(self._apply)
        self.unit.currentIndexChanged.connect(self._apply)

    def _apply(self) -> None:
        thickness = Thickness(self.amount.value(), self.unit.currentData() == "mm")
        self._player.adjust(self.speed.value(), thickness)
