"""The Edit menu: undo and redo, Enter and Esc, and the commands on findings."""

from mammoviewer.domain.reading import Edit
from mammoviewer.gui.app.commands import Commands
from mammoviewer.gui.app.navigator import StudyNavigator
from mammoviewer.gui.app.window import MainWindow
from mammoviewer.gui.canvas.grid import ViewportGrid
from mammoviewer.gui.state.editor import Editor


class EditCommands:
    """Adds the Edit menu's commands. A gesture in progress gets each of them first."""

    def __init__(
        self,
        commands: Commands,
        canvas: ViewportGrid,
        editor: Editor,
        navigator: StudyNavigator,
        window: MainWindow,
    ) -> None:
        self._canvas, self._editor, self._navigator = canvas, editor, navigator
        session = self._session = canvas.session
        self._notify = window.notify

        def can_undo() -> object:
            return session.active and (editor.last_step() or canvas.tool.busy)

        def can_redo() -> object:
            return session.active and editor.last_step(undone=True)

        add = commands.section("Edit", 0)
        add("edit.undo", "Undo", self._undo, "Ctrl+Z", toolbar="undo", enabled=can_undo)
        keys = ("Ctrl+Shift+Z", "Ctrl+Y")
        add("edit.redo", "Redo", self._redo, keys, toolbar="redo", enabled=can_redo)
        add = commands.section("Edit", 100)
        add("edit.accept", "Accept", self._accept, ("Return", "Enter"))
        add("edit.cancel", "Reject or deselect", self._cancel, "Esc")
        add = commands.section(
            "Edit", 200, enabled=lambda: session.active and session.active.selected
        )
        add(
            "edit.delete",
            "Delete finding",
            self._delete,
            ("Del", "Backspace"),
            icon="delete-outline",
        )
        add = commands.section("Edit", 201, enabled=self._finding_ids)
        add("edit.next", "Select next finding", self._select_next, "/")
        add = commands.section(
            "Edit", 202, enabled=lambda: session.active and not session.active.reading.lesions
        )
        add("edit.clear", "Mark as read, with no findings", self._toggle_clear, "Ctrl+0")

    def _finding_ids(self) -> list[str]:
        document = self._session.active
        return [finding.id for finding in document.reading.findings] if document else []

    def _undo(self) -> None:
        canvas = self._canvas
        if canvas.tool.step_back():
            canvas.redraw()
        elif self._session.active and not canvas.gestures.abandon():
            self._editor.undo(self._session.active)
            if step := self._editor.last_step(undone=True):
                self._notify(f"Undone: {step.action}")  # Its field may be out of sight.

    def _redo(self) -> None:
        self._canvas.gestures.abandon()
        if self._session.active:
            self._editor.redo(self._session.active)

    def _accept(self) -> None:
        any(handle() for handle in (self._canvas.tool.accept, *self._canvas.accepts))

    def _cancel(self) -> None:
        canvas = self._canvas
        if any(handle() for handle in (canvas.gestures.abandon, *canvas.cancels)):
            return
        if canvas.tool is not canvas.default_tool:
            canvas.use_tool()
        elif self._session.active:
            self._session.select(self._session.active, None)

    def _delete(self) -> None:
        document = self._session.active
        if document and document.selected and not self._canvas.gestures.abandon():
            self._editor.apply(document, Edit("Delete finding", remove=(document.selected.id,)))

    def _select_next(self) -> None:
        document = self._session.active
        if document and (ids := self._finding_ids()):
            self._canvas.gestures.abandon()
            place = ids.index(document.selected_id) + 1 if document.selected_id in ids else 0
            self._navigator.reveal(ids[place % len(ids)])

    def _toggle_clear(self) -> None:
        if document := self._session.active:
            clear = not document.reading.summary.clear
            self._editor.summarise(document, "Mark clear" if clear else "Mark unread", clear=clear)
