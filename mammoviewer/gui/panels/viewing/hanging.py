"""Stepping through hangings and cases, and the bar from which any view of a case is reached."""

from collections import Counter
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QToolBar

from mammoviewer.domain.image import ImageRecord
from mammoviewer.gui.application import Application
from mammoviewer.gui.widgets import theme
from mammoviewer.gui.widgets.controls import label
from mammoviewer.reading.hanging import Layout


def install(bench: Application) -> None:
    add, navigator = bench.commands.add, bench.navigator

    def go(direction: int) -> None:
        if not navigator.next_study(direction):
            bench.window.notify(f"This is the {'last' if direction > 0 else 'first'} case")

    def offers(step: Layout) -> bool:
        return navigator.hanging is not None and step in navigator.hanging.layouts()

    def several() -> bool:
        return navigator.hanging is not None and len(navigator.hanging.layouts()) > 1

    add(
        "case.previous",
        "Previous case",
        partial(go, -1),
        menu="View",
        order=0,
        key="PgUp",
        icon="chevron-up",
        toolbar=True,
    )
    add(
        "case.next",
        "Next case",
        partial(go, 1),
        menu="View",
        order=1,
        key="PgDown",
        icon="chevron-down",
        toolbar=True,
    )
    add(
        "hanging.next",
        "Next hanging",
        navigator.next_hanging,
        menu="View",
        order=10,
        key="N",
        icon="view-grid-outline",
        toolbar=True,
        enabled=several,
    )
    add(
        "hanging.previous",
        "Previous hanging",
        partial(navigator.next_hanging, -1),
        menu="View",
        order=11,
        key="Shift+N",
        enabled=several,
    )
    for order, step in enumerate(Layout, 20):
        add(
            f"hanging.{step.name.lower()}",
            step.value,
            partial(navigator.choose, step),
            menu="View/Hanging",
            order=order,
            enabled=partial(offers, step),
        )
    bench.window.above_canvas.insertWidget(1, bar := ViewBar(bench))
    bench.parts["views"] = bar
    bar.refill()


class ViewBar(QToolBar):
    def __init__(self, bench: Application) -> None:
        super().__init__()
        self._bench = bench
        self.setStyleSheet(
            f"QToolBar {{ background: {theme.BACKGROUND}; padding: 1px 4px; }}"
            "QToolButton { padding: 2px 1px; }"
        )
        bench.navigator.hung.connect(self.refill, Qt.ConnectionType.QueuedConnection)
        bench.session.visibility_changed.connect(self.refill)

    def refill(self) -> None:
        for action in self.actions():
            self.removeAction(action)
            action.deleteLater()
        navigator = self._bench.navigator
        case = navigator.hanging
        self.setVisible(case is not None and len(case.images) > 1)
        if case is None or len(case.images) < 2:
            return
        for step in case.layouts():
            if step is not Layout.SINGLE:
                title = step.value.replace(" against ", " + ").removesuffix(" pair")
                self._add(
                    title, step.value, step is navigator.layout, partial(navigator.choose, step)
                )
        seen: Counter[tuple[str, str]] = Counter()
        study = None
        for record in case.images:
            if record.header.study_uid != study:
                study = record.header.study_uid
                self.addSeparator()
                if record.id not in case.study.image_ids:
                    year = "" if self._bench.session.presenting else record.header.study_date[:4]
                    self.addWidget(label(f"Prior {year} ", "muted", wrap=False))
            name = _name(record)
            seen[study, name] += 1
            title = name if seen[study, name] == 1 else f"{name} ({seen[study, name]})"
            active = self._bench.session.active
            alone = (
                navigator.layout is Layout.SINGLE and active is not None and active.record == record
            )
            self._add(
                title, f"Show {title} alone", alone, partial(navigator.hang, Layout.SINGLE, record)
            )

    def _add(self, title: str, tip: str, chosen: bool, run: partial[None]) -> None:
        action = self.addAction(title)
        action.setToolTip(tip)
        action.setCheckable(True)
        action.setChecked(chosen)
        action.triggered.connect(lambda: run())


def _name(record: ImageRecord) -> str:
    header = record.header
    kind = " raw" if header.for_processing else " tomo" if header.frames > 1 else ""
    return (header.label or "Image") + kind
