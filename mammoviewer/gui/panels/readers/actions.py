"""The commands that work on many images' readings: agreement, settling, packs and new rounds."""

from dataclasses import dataclass
from functools import partial

from mammoviewer.curation.agreement import Agreement, agreement
from mammoviewer.curation.merging import merge_all
from mammoviewer.curation.packs import Pack, write_pack
from mammoviewer.curation.repeating import start_rounds
from mammoviewer.domain.pack_rules import PackRules
from mammoviewer.domain.visibility import Content
from mammoviewer.gui.app.file_dialogs import FileDialogs
from mammoviewer.gui.app.navigator import StudyNavigator
from mammoviewer.gui.app.readers import ReaderSession
from mammoviewer.gui.app.window import MainWindow
from mammoviewer.gui.panels.readers.dialogs import AgreementDialog, SettleDialog
from mammoviewer.gui.panels.readers.packs import InstructionsDialog, PackDialog
from mammoviewer.gui.state.session import Session
from mammoviewer.gui.widgets.controls import confirm
from mammoviewer.words import counted


@dataclass(eq=False)
class ReaderActions:
    """Each method is one command."""

    session: Session
    window: MainWindow
    navigator: StudyNavigator
    readers: ReaderSession
    file_dialogs: FileDialogs

    def ask_settle(self) -> None:
        self.window.show_dialog(SettleDialog(self.session, self.window, self.readers))

    def ask_pack(self) -> None:
        ids = self.navigator.listed

        def write(name: str, rules: PackRules) -> bool:
            folder = self.file_dialogs.ask_new_path("A new folder for the pack", "reader-pack")
            if folder:
                arguments = self.session.project, ids, name, folder
                work = partial(write_pack, rules=rules)
                self.session.jobs.start("Making the pack", work, *arguments, done=self._packed)
            return bool(folder)

        self.window.show_dialog(PackDialog(self.session, self.readers, len(ids), write))

    def show_instructions(self) -> None:
        self.window.show_dialog(InstructionsDialog(self.session))

    def greet(self) -> None:
        """A pack that has instructions, or rules of its own, says so when it is opened."""
        if self.session.visibility.rules != PackRules():
            self.show_instructions()

    def show_agreement(self) -> None:
        session, project = self.session, self.session.project

        def show(result: Agreement) -> None:
            if tables := session.visibility.items(
                Content.TRUTH | Content.IDENTITY, result.tables()
            ):
                self.window.show_dialog(AgreementDialog(session, tables))

        session.jobs.start(
            "Comparing readers", agreement, project, done=show, key="agreement", owner=project
        )

    def ask_merge(self) -> None:
        if packs := self.file_dialogs.ask_files("Merge returned packs", "Reader packs (*.mvproj)"):
            self.session.jobs.start(
                "Merging packs",
                merge_all,
                self.session.project,
                packs,
                done=lambda words: self.window.warn(words, "merge"),
                ended=lambda: self.session.refresh(force=True),
            )

    def repeat_shown(self) -> None:
        self._repeat([document.record.id for document in self.session.documents])

    def repeat_listed(self) -> None:
        ids = self.navigator.listed
        question = (
            f"Start a new round on those of the {counted(len(ids), 'listed image')} that you have"
            " finished? Your earlier readings are kept, and blind mode hides them."
        )
        if confirm(self.window, question, "Read again"):
            self._repeat(ids)

    def _repeat(self, image_ids: list[int]) -> None:
        def done(count: int) -> None:
            self.session.refresh(force=True)
            self.window.notify(f"A new round has begun on {counted(count, 'image')}")

        self.readers.edit(self.readers.me)
        arguments = self.session.project, image_ids, self.readers.me
        self.session.jobs.start("Starting a round", start_rounds, *arguments, done=done)

    def _packed(self, pack: Pack) -> None:
        self.session.refresh()
        self.window.notify("The pack is ready to be sent")
        if pack.left_out:
            lines = [f"{image.path}: {cause}" for image, cause in pack.left_out]
            first = f"{counted(len(lines), 'image')} could not go into the pack."
            self.window.warn("\n".join([first, *lines]), "project:pack")
