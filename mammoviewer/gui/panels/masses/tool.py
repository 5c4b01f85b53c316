"""The tool that outlines a mass from a click or a box, and corrects it by further clicks."""

from collections import deque
from collections.abc import Callable
from functools import partial
from typing import Any

import shapely
from PySide6.QtGui import QPainter

from mammoviewer.domain.finding import Finding, Kind, Origin
from mammoviewer.domain.geometry import to_geometry
from mammoviewer.domain.outline import Outline
from mammoviewer.gui.application import Application
from mammoviewer.gui.canvas.painting import draw_outline
from mammoviewer.gui.canvas.tool import Pointer, Tool
from mammoviewer.gui.canvas.viewport import Viewport
from mammoviewer.gui.panels.drawing.base import selected_area
from mammoviewer.gui.panels.masses.staff import JOBS, Staff
from mammoviewer.gui.state.document import Document
from mammoviewer.gui.state.jobs import Job
from mammoviewer.gui.widgets import theme
from mammoviewer.models.assist.steps import OUTLINER

_LEAST_DRAG = 5
_NEAR = 0.5
"""A click within this share of a fresh outline's size from it corrects that outline."""


def holds(outline: Outline, x: float, y: float) -> bool:
    return bool(shapely.contains_xy(to_geometry(outline), x, y))


class MassTool(Tool):
    name, title, icon, key = "mass", "Outline a mass", "cursor-default-click-outline", "S"
    hint = "Click a mass or drag a box. Then click beside the outline to add, or inside to cut."

    def __init__(self, bench: Application, staff: Staff) -> None:
        self._bench, self._staff = bench, staff
        self._pressed: Pointer | None = None
        self._box: Outline | None = None
        self._fresh: str | None = None
        """The finding that this tool made last."""
        self._waiting: deque[Callable[[], None]] = deque()
        self._job: Job | None = None
        self._asked: tuple[Document, Outline] | None = None
        bench.canvas.tool_changed.connect(self._warm_up)
        bench.session.active_changed.connect(self._warm_up)

    def press(self, pointer: Pointer) -> bool:
        if self._bench.session.withholds(pointer.document):
            self._bench.window.notify("Blind reading: models are withheld until the image is done.")
            return False
        self._pressed, self._box = pointer, None
        if not self._bench.canvas.marks_shown:
            self._bench.commands["view.marks"].trigger()
        return True

    def double_click(self, pointer: Pointer) -> bool:
        """Its second click would cut a hole where the first made an outline."""
        return True

    def drag(self, pointer: Pointer) -> None:
        start, session = self._pressed, self._bench.session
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

        self._bench.jobs.start(
            self.title,
            JOBS + "outline",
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
        self._bench.jobs.cancel_owned(self)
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
        self._bench.jobs.cancel_owned(self)
        if pressed:
            self._bench.session.set_draft(pressed.document, None)
        return pressed is not None

    def paint(self, painter: QPainter, viewport: Viewport) -> None:
        dragged = (self._pressed.document, self._box) if self._pressed and self._box else None
        if (shown := dragged or self._asked) and shown[0] is viewport.document:
            draw_outline(painter, viewport.transform, shown[1], theme.MODEL, dashed=True, width=1)

    def _click(self, pointer: Pointer) -> None:
        document, (x, y) = pointer.document, pointer.point
        finding = selected_area(document)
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
        add, made = self._bench.editor.adder(document, "Outline mass"), self._provenance()

        def done(outline: Outline) -> None:
            self._bench.window.banner.clear("outliner")
            add(finding := Finding(outline, Kind.MASS, **made))
            self._fresh = finding.id

        self._start(document, prompt, "outline", prompt, done=done)

    def _correct(
        self, document: Document, finding: Finding, click: tuple[float, float], *, adding: bool
    ) -> None:
        def done(outline: Outline) -> None:
            now = document.reading.finding(finding.id)
            if now and now.outline == finding.outline:
                action = "Add to outline" if adding else "Cut from outline"
                self._bench.editor.change(document, now, action, outline=outline, saw_model=True)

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
        bench = self._bench
        if document not in bench.session.documents:
            return

        def failed(error: Exception) -> None:
            bench.session.set_draft(document, None)
            bench.window.warn(f"No outline was made. {error}", "outliner")

        def ended() -> None:
            self._job = self._asked = None
            bench.canvas.redraw()
            self._go_on()

        self._job = bench.jobs.start(
            "Outlining",
            JOBS + work,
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

    def _provenance(self) -> dict[str, Any]:
        return {"origin": Origin.MODEL, "method": self._staff.name(OUTLINER), "saw_model": True}

    def _subject(self, document: Document) -> tuple[object, ...]:
        return self._staff.card(OUTLINER).path, document.record, document.shown_frame

    def _warm_up(self) -> None:
        bench = self._bench
        if bench.canvas.tool is self and (document := bench.session.loaded):
            bench.jobs.start(
                "Loading the outliner",
                JOBS + "warm_up",
                *self._subject(document),
                failed=lambda _: None,
                key="assist/warm",
                owner=document,
            )
