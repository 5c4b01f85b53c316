"""Several readers: who reads, blind mode, comparing, settling, history and packs."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QFileDialog

from mammoviewer.curation.merging import merge_all
from mammoviewer.curation.repeating import start_rounds
from mammoviewer.gui.application import Application
from mammoviewer.gui.panels.readers.bar import ReaderBar
from mammoviewer.gui.panels.readers.comparison import Comparison
from mammoviewer.gui.panels.readers.panel import ReadersPanel
from mammoviewer.gui.panels.readers.picking import Picker
from mammoviewer.gui.widgets.controls import confirm
from mammoviewer.words import counted

if TYPE_CHECKING:
    from mammoviewer.gui.panels.readers.history import HistoryDialog


def install(bench: Application) -> None:
    session, desk = bench.session, bench.readers
    comparison = bench.parts["comparison"] = Comparison(bench)
    bench.canvas.handles.append(Picker(bench, comparison))
    tasks = bench.parts["readers"] = Tasks(bench)

    def free() -> bool:
        return not desk.in_pack and not desk.in_quiz

    def sighted() -> bool:
        return not session.blind and not session.presenting

    def finished() -> bool:
        return not desk.in_quiz and any(d.reading.summary.finished for d in session.documents)

    rows = (
        ("name", "Who is reading…", tasks.ask_name, 200, free),
        ("again", "Read again", tasks.repeat_shown, 202, finished),
        ("all_again", "Read all listed images again…", tasks.repeat_listed, 203, free),
        ("history", "History of this reading…", tasks.show_history, 302, lambda: session.active),
        ("propose", "Propose a consensus", lambda: panel.propose(), 303, lambda: not session.blind),
        ("agreement", "Agreement between readers…", tasks.show_agreement, 400, sighted),
        ("settle", "Settle many images…", tasks.ask_settle, 401, sighted),
        ("pack", "Make a reader pack…", tasks.ask_pack, 402, sighted),
        ("merge", "Merge returned packs…", tasks.ask_merge, 403, sighted),
    )
    add = bench.commands.add
    for name, text, run, order, enabled in rows:
        add(f"readers.{name}", text, run, menu="Curate", order=order, enabled=enabled)
    blind = add(
        "readers.blind",
        "Blind mode",
        desk.set_blind,
        menu="Curate",
        order=201,
        checked=session.blind,
        enabled=free,
    )
    session.visibility_changed.connect(lambda: blind.setChecked(session.blind))
    add(
        "readers.others",
        "Other readers' outlines",
        lambda shown: comparison.show(outlines=shown),
        menu="Curate",
        order=300,
        key="Shift+O",
        checked=True,
    )
    add(
        "readers.map",
        "Disagreement map",
        lambda shown: comparison.show(mapped=shown),
        menu="Curate",
        order=301,
        checked=False,
    )
    panel: ReadersPanel = ReadersPanel(bench, comparison)
    bench.window.add_panel("readers", "Readers", "account-multiple-outline", panel, 60)
    bar = bench.parts["reader bar"] = ReaderBar(bench)
    bench.window.above_canvas.insertWidget(1, bar)
    bar.follow()


def _dialogs() -> ModuleType:
    from mammoviewer.gui.panels.readers import dialogs  # Spares launch shapely.

    return dialogs


class Tasks:
    def __init__(self, bench: Application) -> None:
        self._bench, self._session = bench, bench.session

    @cached_property
    def history(self) -> "HistoryDialog":
        from mammoviewer.gui.panels.readers.history import HistoryDialog

        return HistoryDialog(self._bench)

    def show_history(self) -> None:
        self.history.show()
        self.history.raise_()
        self.history.follow()

    def ask_name(self) -> None:
        self._bench.window.show_dialog(_dialogs().NameDialog(self._bench))

    def ask_settle(self) -> None:
        self._bench.window.show_dialog(_dialogs().SettleDialog(self._bench))

    def ask_pack(self) -> None:
        self._bench.window.show_dialog(_dialogs().PackDialog(self._bench, self._listed()))

    def show_agreement(self) -> None:
        from mammoviewer.curation.agreement import Agreement, agreement

        bench, project = self._bench, self._session.project

        def done(result: Agreement) -> None:
            if bench.commands["readers.agreement"].isEnabled():
                bench.window.show_dialog(_dialogs().AgreementDialog(bench, result))

        bench.jobs.start(
            "Comparing readers", agreement, project.path, done=done, key="agreement", owner=project
        )

    def ask_merge(self) -> None:
        bench = self._bench
        names, _ = QFileDialog.getOpenFileNames(
            bench.window,
            "Merge returned packs",
            str(bench.file_dialogs.folder()),
            "Reader packs (*.mvproj)",
        )
        if names:
            self.merge([Path(name) for name in names])

    def merge(self, packs: Sequence[Path]) -> None:
        bench, session = self._bench, self._session
        bench.jobs.start(
            "Merging packs",
            merge_all,
            session.project.path,
            packs,
            done=lambda words: bench.window.warn(words, "merge"),
            ended=lambda: session.refresh(force=True),
        )

    def repeat_shown(self) -> None:
        self._repeat([document.record.id for document in self._session.documents])

    def repeat_listed(self) -> None:
        ids = self._listed()
        question = (
            f"Start a new round on those of the {counted(len(ids), 'listed image')} that you have"
            " finished? Your earlier readings are kept, and blind mode hides them."
        )
        if confirm(self._bench.window, question, "Read again"):
            self._repeat(ids)

    def _repeat(self, image_ids: list[int]) -> None:
        bench, desk = self._bench, self._bench.readers
        desk.edit(desk.me)

        def done(count: int) -> None:
            self._session.refresh(force=True)
            bench.window.notify(f"A new round has begun on {counted(count, 'image')}")

        path = self._session.project.path
        bench.jobs.start("Starting a round", start_rounds, path, image_ids, desk.me, done=done)

    def _listed(self) -> list[int]:

        return self._bench.navigator.listed
