"""The open study's place in its reading protocol."""

from dataclasses import replace

from PySide6.QtCore import QObject, QSettings, Signal

from mammoviewer.domain.image import ImageRecord
from mammoviewer.errors import UserError
from mammoviewer.gui.canvas.grid import ViewportGrid
from mammoviewer.gui.state.document import Document
from mammoviewer.gui.state.session import Session
from mammoviewer.imaging.greyscale import Look
from mammoviewer.reading.hanging import Hanging, Screen
from mammoviewer.reading.protocols import ReadingProtocol, shipped_protocols, stored_protocols


class ProtocolSteps(QObject):
    """Hangs the open study's screens, and steps from one to the next."""

    hung = Signal()

    def __init__(self, session: Session, canvas: ViewportGrid, settings: QSettings) -> None:
        super().__init__(session)
        self._session, self._canvas, self._settings = session, canvas, settings
        self.problem = ""
        """Why the user's protocols could not be read. The shipped ones are then in use."""
        try:
            self.protocols = stored_protocols()
        except UserError as error:
            self.protocols, self.problem = shipped_protocols(), str(error)
        self.hanging: Hanging | None = None
        self.screens: list[Screen] = []
        """The protocol's screens for the open study."""
        self.index = 0
        """The last of them that was shown."""
        self.screen: Screen | None = None
        """What is hung. The reader may have chosen something outside the protocol."""
        self.swapped = False
        """The priors stand in place of the screen's current views."""
        self._side: str | None = None
        """The breast that was last active."""
        self._before_single: Screen | None = None
        self._closed: dict[int, tuple[Look, str | None, int]] = {}
        """The look, selection and frame of each view that has been hung and no longer is."""

    @property
    def protocol(self) -> ReadingProtocol:
        chosen = self._settings.value("protocol")
        return next((each for each in self.protocols if each.name == chosen), self.protocols[0])

    @property
    def in_protocol(self) -> bool:
        return bool(self.screens) and self.screen == self.screens[self.index]

    @property
    def single(self) -> bool:
        """Whether the reader has left the protocol for one view."""
        return self.screen is not None and len(self.screen.slots) == 1 and not self.in_protocol

    def use_protocol(self, name: str, protocols: list[ReadingProtocol] | None = None) -> None:
        """Read this and later studies by another protocol, from its first step."""
        self.protocols = protocols or self.protocols
        self._settings.setValue("protocol", name)
        if self.hanging:
            self.screens = self.hanging.screens(self.protocol)
            self.show(self.screens[0])

    def start(self, hanging: Hanging | None) -> None:
        """Take the last study down. Nothing is hung until a screen is shown."""
        self._canvas.gestures.abandon()
        self._canvas.clear()
        self._session.show([])
        self._closed.clear()
        self.screen = self._before_single = self._side = None
        self.index, self.swapped = 0, False
        self._use(hanging)

    def update(self, hanging: Hanging, focus: ImageRecord) -> None:
        """Stay at the same step, now that images have been added, corrected or removed."""
        name = self.screen.name if self.screen and self.in_protocol and self.index else None
        single = self.single
        self._use(hanging)
        if single:
            self.show(hanging.alone(focus))
        else:
            same = [screen for screen in self.screens if screen.name == name]
            self.show((same or self.screens)[0], focus)

    def show_image(self, record: ImageRecord, *, alone: bool = False) -> None:
        """Make an image the active one, on the present screen or else the first that has it."""
        assert self.hanging
        present = [self.screen] if self.screen and not self.swapped else []
        offered = [] if alone else [*present, *(s for s in self.screens if not s.tiles)]
        screen = next((s for s in offered if s.shows(record.id)), self.hanging.alone(record))
        self.show(screen, record)

    def show(self, screen: Screen, focus: ImageRecord | None = None, tile: int = 0) -> None:
        if screen != self.screen or self.swapped:
            self._hang(screen, keep_place=False)
            if screen.tiles:
                self._canvas.navigation.show_tile(tile)
        else:
            self._canvas.gestures.abandon()
        self.screen, self.swapped = screen, False
        self.index = self.screens.index(screen) if screen in self.screens else self.index
        self._activate(screen, focus)
        self.hung.emit()

    def step(self, direction: int) -> bool:
        """Go to the next tile or screen, or the one before. False at either end.

        The last screen is followed by the first, on which a study is decided.
        """
        if self.screen is None:
            return False
        if self.screen.tiles and self._canvas.navigation.step_tile(direction):
            return True
        index = self.index + (direction if self.in_protocol or direction > 0 else 0)
        inside = 0 <= index < len(self.screens)
        self.show(self.screens[index if inside else 0], tile=-(direction < 0))
        return inside

    def toggle_single(self) -> None:
        active, screen = self._session.active, self.screen
        if self.hanging is None or active is None or screen is None:
            return
        if len(screen.slots) > 1:
            self._before_single = screen
            self.show(self.hanging.alone(active.record))
        else:
            offered = filter(None, (self._before_single, *self.screens))
            several = [s for s in offered if len(s.slots) > 1 and s.shows(active.record.id)]
            self.show((several or self.screens)[0], active.record)

    def toggle_prior(self) -> bool:
        """Swap current and prior views at the same zoom and place. False if there are no priors."""
        if self.hanging is None or self.screen is None:
            return False
        screen = self.screen if self.swapped else self.hanging.swapped(self.screen)
        if screen:
            self.swapped = not self.swapped
            self._rehang(screen)
        return screen is not None

    def compare_with(self, prior: int) -> None:
        """Use another prior wherever the protocol hangs one, and show it if none is hung."""
        assert self.hanging and self.screen
        name, has_prior = self.screen.name, any(slot.prior for slot in self.screen.slots)
        self._use(replace(self.hanging, compared=prior))
        self.show(next((s for s in self.screens if s.name == name), self.screens[0]))
        if not (has_prior and self.screen.name == name):
            self.toggle_prior()

    def _use(self, hanging: Hanging | None) -> None:
        self.hanging = hanging
        self.screens = hanging.screens(self.protocol) if hanging else []
        self.index = min(self.index, max(len(self.screens) - 1, 0))
        if hanging:
            shared = hanging.study.standard + hanging.prior_views
            self._canvas.set_study(shared, in_study=len(hanging.images) > 1)

    def _rehang(self, screen: Screen) -> None:
        active = self._canvas.active
        place = self._canvas.viewports.index(active) if active else 0
        self._hang(screen, keep_place=True)
        self._activate(screen, screen.slots[place].record)
        self.hung.emit()

    def _hang(self, screen: Screen, keep_place: bool) -> None:
        session, canvas = self._session, self._canvas
        canvas.gestures.abandon()
        before, active = list(session.documents), session.active
        self._side = active.record.header.side if active else None
        self._closed |= {d.record.id: (d.look, d.selected_id, d.frame) for d in before}
        session.show(screen.records)
        for document in session.documents:
            if document not in before:
                self._restore(document, active.look if active else None)
        canvas.hang(screen.slots, session.documents, keep_place=keep_place)

    def _restore(self, document: Document, shared: Look | None) -> None:
        """Bring a view back as it was left. Linked views take on the window that is in use."""
        session = self._session
        unchanged = document.look, None, document.frame
        look, selected, frame = self._closed.get(document.record.id, unchanged)
        look = shared if shared and self._canvas.navigation.linked else look
        if look != document.look:
            session.set_look(document, look)
        if frame != document.frame:
            session.set_frame(document, frame)
        if document.reading.finding(selected):
            session.select(document, selected)

    def _activate(self, screen: Screen, focus: ImageRecord | None) -> None:
        """Without a focus, the active view stays, or else one of the same breast follows it."""
        session = self._session
        if focus is None or not screen.shows(focus.id):
            if (active := self._canvas.active) and not active.slot.prior:
                return
            filled = [slot for slot in screen.slots if slot.record]
            focus = max(filled, key=lambda s: (not s.prior, s.label[:1] == self._side)).record
        assert focus
        session.activate(next(d for d in session.documents if d.record.id == focus.id))
