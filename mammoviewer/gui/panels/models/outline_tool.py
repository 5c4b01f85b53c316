"""The tool that outlines a mass from a click or a box, and corrects it by further clicks."""

from collections import deque
from collections.abc import Callable
from functools import partial

from PySide6.QtGui import QPainter

from mammoviewer.domain.finding import Finding, Kind, Origin
from mammoviewer.domain.outline import Outline
from mammoviewer.domain.taken_marks import holds
from mammoviewer.gui.app.window import MainWindow
from mammoviewer.gui.canvas.grid import ViewportGrid
from mammoviewer.gui.canvas.painting import draw_outline
from mammoviewer.gui.canvas.tool import Pointer, Tool
from mammoviewer.gui.canvas.viewport import Viewport
from mammoviewer.gui.state.catalogue import MODEL_JOBS, ModelCatalogue, Purpose
from mammoviewer.gui.state.document import Document
from mammoviewer.gui.state.editor import Editor
from mammoviewer.gui.state.jobs import Job
from mammoviewer.gui.state.predictions import PredictionService
from mammoviewer.gui.state.session import Session
from mammoviewer.gui.widgets import theme
from mammoviewer.models.model_file import Card
from mammoviewer.models.tasks import task_named

_LEAST_DRAG = 5
_NEAR = 0.5
"""A click within this share of a fresh outline's size from it corrects that outline."""


class OutlineTool(Tool):
    """Asks the chosen outliner at each click, and all through a drag."""

    name, title, icon, key = "mass", "Outline a mass", "cursor-default-click-outline", "S"
    hint = "Click a mass or drag a box. Then click beside the outline to add, or inside to cut."

    def __init__(
        self,
        session: Session,
        editor: Editor,
        canvas: ViewportGrid,
        window: MainWindow,
        catalogue: ModelCatalogue,
        predictions: PredictionService,
    ) -> None:
        self._session, self._editor, self._canvas, self._window = session, editor, canvas, window
        self._catalogue, self._predictions = catalogue, predictions
        self._pressed: Pointer | None = None
        self._box: Outline | None = None
        self._fresh: str | None = None
        """The finding that this tool made last."""
        self._waiting: deque[Callable[[], None]] = deque()
        self._job: Job | None = None
        self._asked: tuple[Document, Outline] | None = None
        canvas.tool_changed.connect(self._warm_up)
        session.active_changed.connect(self._warm_up)

    def press(self, pointer: Pointer) -> bool:
        if not self._predictions.may_run(pointer.document):
            self._window.notify(self._session.visibility.why_withheld())
            return False
        self._pressed, self._box = pointer, None
        self._canvas.show_marks(True)
        return True

    def double_click(self, pointer: Pointer) -> bool:
        """Its second click would cut a hole where the first made an outline."""
        return True

    def drag(self, pointer: Pointer) -> None:
        start, session = self._pressed, self._session
        if start is None:
            return
        moved = pointer.position - start.position
        if self._box is None and min(abs(moved.x()), abs(moved.y())) < _LEAST_DRAG:
            return
        document = pointer.document
        if self._box is None:
            session.select(document, None)
        self._box = Outline.box(*start.point, *pointer.point)
        pointer.viewport.update()

        def show(outline: Outline | None) -> None:
            if document.selected is None:
                session.set_draft(document, outline)

        self._session.jobs.start(
            self.title,
            MODEL_JOBS + "outline",
            *self._subject(document),
            self._box,
            done=show,
            failed=lambda _: show(None),
            key="assist/preview",
            follow=True,
            owner=self,
            quiet=True,
        )

    def release(self, pointer: Pointer) -> None:
        start, box = self._pressed, self._box
        self._pressed = self._box = None
        self._session.jobs.cancel_owned(self)
        if start is not None:
            step = partial(self._make, start.document, box) if box else partial(self._click, start)
            self._waiting.append(step)
            self._go_on()

    @property
    def busy(self) -> bool:
        return self._pressed is not None

    def accept(self) -> bool:
        """After Enter, a click beside the outline starts another mass."""
        fresh, self._fresh = self._fresh, None
        return fresh is not None

    def cancel(self) -> bool:
        """A prompt that has been given is still answered."""
        pressed, self._pressed, self._box, self._fresh = self._pressed, None, None, None
        self._session.jobs.cancel_owned(self)
        if pressed:
            self._session.set_draft(pressed.document, None)
        return pressed is not None

    def paint(self, painter: QPainter, viewport: Viewport) -> None:
        dragged = (self._pressed.document, self._box) if self._pressed and self._box else None
        if (shown := dragged or self._asked) and shown[0] is viewport.document:
            draw_outline(painter, viewport.transform, shown[1], theme.MODEL, dashed=True, width=1)

    def _click(self, pointer: Pointer) -> None:
        document, (x, y) = pointer.document, pointer.point
        finding = document.selected_area
        if finding and finding.outline:
            box = finding.outline.bounds
            near = box.grown(_NEAR * max(box.width, box.height))
            is_near = near.x0 <= x <= near.x1 and near.y0 <= y <= near.y1
            if pointer.shift or pointer.control:
                return self._correct(document, finding, (x, y), adding=pointer.shift)
            if finding.id == self._fresh and is_near:
                inside = holds(finding.outline, x, y)
                return self._correct(document, finding, (x, y), adding=not inside)
        return self._make(document, Outline.point(x, y))

    def _make(self, document: Document, prompt: Outline) -> None:
        add, card = self._editor.adder(document, "Outline mass"), self._outliner
        kind = next(iter(task_named(card.task).kinds), Kind.UNSPECIFIED)

        def done(outline: Outline) -> None:
            self._window.banner.clear("outliner")
            finding = Finding(outline, kind, origin=Origin.MODEL, method=card.name, saw_model=True)
            add(finding)
            self._fresh = finding.id

        self._start(document, prompt, "outline", prompt, done=done)

    def _correct(
        self, document: Document, finding: Finding, click: tuple[float, float], *, adding: bool
    ) -> None:
        def done(outline: Outline) -> None:
            now = document.reading.finding(finding.id)
            if now and now.outline == finding.outline:
                action = "Add to outline" if adding else "Cut from outline"
                self._editor.change(document, now, action, outline=outline, saw_model=True)

        prompt = Outline.point(*click)
        self._start(document, prompt, "correct", finding.outline, click, adding, done=done)

    def _start(
        self,
        document: Document,
        prompt: Outline,
        work: str,
        *arguments: object,
        done: Callable[[Outline], None],
    ) -> None:
        if document not in self._session.documents:
            return

        def failed(error: Exception) -> None:
            self._session.set_draft(document, None)
            self._window.warn(f"No outline was made. {error}", "outliner")

        def ended() -> None:
            self._job = self._asked = None
            self._canvas.redraw()
            self._go_on()

        self._job = self._session.jobs.start(
            "Outlining",
            MODEL_JOBS + work,
            *self._subject(document),
            *arguments,
            done=done,
            failed=failed,
            ended=ended,
            owner=document if work == "correct" else None,
        )
        self._asked = (document, prompt)

    def _go_on(self) -> None:
        """One at a time, since each click works on what the one before it left."""
        while self._waiting and self._job is None:
            self._waiting.popleft()()

    @property
    def _outliner(self) -> Card:
        return self._catalogue.require(Purpose.OUTLINE)

    def _subject(self, document: Document) -> tuple[object, ...]:
        return self._outliner.path, document.record, document.shown_frame

    def _warm_up(self) -> None:
        if self._canvas.tool is self and (document := self._session.loaded):
            self._session.jobs.start(
                "Loading the outliner",
                MODEL_JOBS + "warm_up",
                *self._subject(document),
                failed=lambda _: None,
                key="assist/warm",
                owner=document,
            )
