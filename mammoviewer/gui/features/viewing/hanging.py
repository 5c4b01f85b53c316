"""Stepping through hangings and cases, and the bar from which any view of a case is reached."""

from collections import Counter
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QToolBar

from mammoviewer.gui import theme
from mammoviewer.gui.bench import Bench
from mammoviewer.gui.widgets import label
from mammoviewer.project.images import ImageRecord
from mammoviewer.workflows.hanging import Step


def install(bench: Bench) -> None:
    add, browser = bench.commands.add, bench.browser

    def go(direction: int) -> None:
        if not browser.next_case(direction):
            bench.notify(f"This is the {'last' if direction > 0 else 'first'} case")

    def offers(step: Step) -> bool:
        return browser.case is not None and step in browser.case.steps()

    def several() -> bool:
        return browser.case is not None and len(browser.case.steps()) > 1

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
        browser.next_hanging,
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
        partial(browser.next_hanging, -1),
        menu="View",
        order=11,
        key="Shift+N",
        enabled=several,
    )
    for order, step in enumerate(Step, 20):
        add(
            f"hanging.{step.name.lower()}",
            step.value,
            partial(browser.choose, step),
            menu="View/Hanging",
            order=order,
            enabled=partial(offers, step),
        )
    bench.window.above_stage.insertWidget(1, bar := ViewBar(bench))
    bench.parts["views"] = bar
    bar.refill()


class ViewBar(QToolBar):
    def __init__(self, bench: Bench) -> None:
        super().__init__()
        self._bench = bench
        self.setStyleSheet(
            f"QToolBar {{ background: {theme.BACKGROUND}; padding: 1px 4px; }}"
            "QToolButton { padding: 2px 1px; }"
        )
        bench.browser.hung.connect(self.refill, Qt.ConnectionType.QueuedConnection)
        bench.session.mode_changed.connect(self.refill)

    def refill(self) -> None:
        for action in self.actions():
            self.removeAction(action)
            action.deleteLater()
        browser = self._bench.browser
        case = browser.case
        self.setVisible(case is not None and len(case.images) > 1)
        if case is None or len(case.images) < 2:
            return
        for step in case.steps():
            if step is not Step.SINGLE:
                title = step.value.replace(" against ", " + ").removesuffix(" pair")
                self._add(title, step.value, step is browser.step, partial(browser.choose, step))
        seen: Counter[tuple[str, str]] = Counter()
        study = None
        for record in case.images:
            if record.header.study_uid != study:
                study = record.header.study_uid
                self.addSeparator()
                if record in case.priors:
                    year = "" if self._bench.session.presenting else record.header.study_date[:4]
                    self.addWidget(label(f"Prior {year} ", "muted", wrap=False))
            name = _name(record)
            seen[study, name] += 1
            title = name if seen[study, name] == 1 else f"{name} ({seen[study, name]})"
            active = self._bench.session.active
            alone = browser.step is Step.SINGLE and active is not None and active.record == record
            self._add(
                title, f"Show {title} alone", alone, partial(browser.hang, Step.SINGLE, record)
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
