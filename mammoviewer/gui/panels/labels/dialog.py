"""The editor of the project's label scheme."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import count

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QDialog, QInputDialog, QListWidgetItem

from mammoviewer.curation.own_classes import merged
from mammoviewer.domain.finding import Finding, Kind
from mammoviewer.domain.scheme import BUILT_IN, LabelClass, LabelScheme
from mammoviewer.domain.scheme_rules import SchemeError, scheme_of
from mammoviewer.domain.visibility import Content
from mammoviewer.domain.wording import sentence_case
from mammoviewer.errors import UserError
from mammoviewer.exchange.incoming.classes import with_classes_of
from mammoviewer.exchange.scheme_file import FILE_NAME, read_scheme, scheme_text
from mammoviewer.gui.app.commands import Commands
from mammoviewer.gui.app.file_dialogs import FileDialogs
from mammoviewer.gui.panels.labels.class_form import ClassForm
from mammoviewer.gui.panels.labels.class_keys import key_owner
from mammoviewer.gui.state.session import Session
from mammoviewer.gui.widgets.controls import button, column, label, plain_list, row
from mammoviewer.gui.widgets.swatch import swatch
from mammoviewer.progress import Progress
from mammoviewer.project.store import Project


def _usage(project: Project, progress: Progress) -> tuple[Counter[str], list[Finding]]:
    return project.labels.counts(), project.labels.imported_words()


def _store(project: Project, before: LabelScheme, after: LabelScheme, progress: Progress) -> None:
    with project.transaction():
        # An import or another window may have added classes while the editor was open.
        added = (each for each in project.labels.scheme().classes if not before.named(each.name))
        project.labels.put(after.joined(*added))


class SchemeDialog(QDialog):
    """Edits a copy of the scheme. Nothing is stored until Apply."""

    def __init__(self, session: Session, commands: Commands, file_dialogs: FileDialogs) -> None:
        super().__init__()
        self.setWindowTitle("Label scheme")
        self._session, self._commands, self._file_dialogs = session, commands, file_dialogs
        self._stored = session.scheme
        self._classes: list[LabelClass] = []
        self._names: list[str] = []
        """The name that each class had before it was edited; empty for a new one."""
        self._counts: Counter[str] = Counter()
        self._words: list[Finding] = []
        self.list, self.form = plain_list(wrap=False), ClassForm()
        self.list.setFixedWidth(270)
        self.problem = label(role="warning")
        self.problem.setMinimumHeight(2 * self.fontMetrics().lineSpacing())
        self.ok = button("Apply", self._apply, primary=True)
        self._remove = button("Remove", self._remove_chosen)
        self._merge = button("Merge into…", self._ask_merge)
        self._adopt = button("Add imported findings' words", self._adopt_words)
        self._adopt.hide()
        adding = row(
            button("Add a lesion", lambda: self._add(Kind.OTHER)),
            button("Add anatomy", lambda: self._add(Kind.ANATOMY)),
        )
        left = column(self.list, adding, row(self._remove, self._merge), self._adopt)
        buttons = row(
            button("Load…", lambda: self._trying(self._load)),
            button("Save as…", lambda: self._trying(self._save)),
            *(None, self.ok, button("Cancel", self.reject)),
        )
        both = row(left, self.form)
        both.setSpacing(14)
        both.setStretchFactor(self.form, 1)
        self.setLayout(column(both, self.problem, buttons))
        self.resize(760, 500)
        self.list.currentRowChanged.connect(self._show_chosen)
        self.form.edited.connect(self._edited)
        session.project_changed.connect(self.close)
        self.finished.connect(lambda: session.jobs.cancel_owned(self))
        self._use(self._stored, 1)
        session.jobs.start("Counting", _usage, session.project, done=self._counted, owner=self)

    def scheme(self) -> LabelScheme:
        """As it has been edited. Raises SchemeError."""
        scheme = scheme_of(
            replace(each, name=name).renamed(each.name) if name else each
            for each, name in zip(self._classes, self._names, strict=True)
        )
        for each in scheme.classes:
            if owner := key_owner(self._commands, each.key):
                raise SchemeError(f'"{each.name}" cannot have {each.key}, the key of “{owner}”')
        return scheme

    def _use(self, scheme: LabelScheme, chosen: int) -> None:
        self._classes = list(scheme.classes)
        self._names = [each.name if self._stored.named(each.name) else "" for each in self._classes]
        self._fill(chosen)

    def _fill(self, chosen: int) -> None:
        with QSignalBlocker(self.list):
            self.list.clear()
            for place in range(len(self._classes)):
                self.list.addItem(QListWidgetItem())
                self._show_row(place)
            self.list.setCurrentRow(min(chosen, len(self._classes) - 1))
        self._show_chosen()
        self._trying(self.scheme)

    def _show_row(self, place: int) -> None:
        each, item = self._classes[place], self.list.item(place)
        used = self._counts[self._names[place]]
        shown = self._session.visibility.text(f"  ({used:,})" * bool(used), content=Content.TRUTH)
        item.setText(f"{sentence_case(each.name)}{shown}")
        item.setIcon(swatch(each))

    def _show_chosen(self) -> None:
        place = self.list.currentRow()
        own = place >= len(BUILT_IN)
        self.form.show_class(self._classes[place], fixed=not own)
        self._remove.setEnabled(own)
        self._merge.setEnabled(own and bool(self._names[place]))

    def _edited(self, own: LabelClass) -> None:
        self._classes[self.list.currentRow()] = own
        self._show_row(self.list.currentRow())
        self._trying(self.scheme)

    def _trying(self, step: Callable[[], object]) -> None:
        self.problem.clear()
        try:
            step()
        except UserError as error:
            self._complain(error)

    def _complain(self, error: Exception) -> None:
        text = sentence_case(str(error)) if isinstance(error, SchemeError) else str(error)
        safe = text if isinstance(error, SchemeError) else "That did not work"
        self.problem.setText(f"{self._session.visibility.text(text, safe)}.")
        self.setEnabled(True)

    def _counted(self, usage: tuple[Counter[str], Sequence[Finding]]) -> None:
        self._counts = usage[0]
        self._words = self._session.visibility.items(Content.TRUTH | Content.IDENTITY, usage[1])
        self._adopt.setVisible(with_classes_of(self._stored, self._words) != self._stored)
        for place in range(len(self._classes)):
            self._show_row(place)

    def _add(self, kind: Kind) -> None:
        scheme = LabelScheme(tuple(self._classes))
        names = (f"new class {number}" for number in count(1))
        name = next(name for name in names if not scheme.named(name))
        self._classes.append(scheme.joined(LabelClass(name, kind)).classes[-1])
        self._names.append("")
        self._fill(len(self._classes))
        self.form.name.setFocus()
        self.form.name.selectAll()

    def _remove_chosen(self) -> None:
        place = self.list.currentRow()
        if self._counts[self._names[place]]:
            self._complain(SchemeError("findings have this class; merge it into another instead"))
        else:
            del self._classes[place], self._names[place]
            self._fill(place)

    def _ask_merge(self) -> None:
        def merge() -> None:
            scheme = self.scheme()
            own = scheme.classes[self.list.currentRow()]
            others = {each.name: each for each in scheme.classes if each != own}
            question = "Its findings become, for every reader:"
            name, agreed = QInputDialog.getItem(self, "Merge", question, list(others), 1, False)
            if agreed:
                self._use(merged(scheme, own, others[name]), list(others).index(name))

        self._trying(merge)

    def _adopt_words(self) -> None:
        place = len(self._classes)
        self._trying(lambda: self._use(with_classes_of(self.scheme(), self._words), place))

    def _load(self) -> None:
        if path := self._file_dialogs.ask_file("Load a label scheme", "Label schemes (*.json)"):
            self._use(read_scheme(path), len(BUILT_IN))

    def _save(self) -> None:
        text = scheme_text(self.scheme())
        if output := self._file_dialogs.ask_output(FILE_NAME, "Label scheme"):
            with output.staged() as scratch:
                scratch.write_text(text, encoding="utf-8")

    def _apply(self) -> None:
        session = self._session

        def start() -> None:
            session.jobs.start(
                "Storing the label scheme",
                _store,
                *(session.project, self._stored, self.scheme()),
                done=lambda _: self.accept(),
                failed=self._complain,
                ended=lambda: session.refresh(force=True),
                owner=self,
            )
            self.setEnabled(False)

        self.ok.setFocus()  # A cell that is being edited gives its text.
        self._trying(start)
