"""The key that links the selected finding with its partner, and then accepts their position."""

from mammoviewer.domain.lexicon import birads
from mammoviewer.domain.wording import position
from mammoviewer.gui.app.commands import Commands
from mammoviewer.gui.app.lesions import LesionEditor
from mammoviewer.gui.app.locating import Located, locate
from mammoviewer.gui.app.window import MainWindow
from mammoviewer.gui.state.document import Document
from mammoviewer.gui.state.editor import Editor
from mammoviewer.gui.state.session import Session
from mammoviewer.reporting.lesions import view_name

_CONFLICT = "lesion conflict"


class Linking:
    """Says what the key would do, and does it."""

    def __init__(
        self,
        session: Session,
        editor: Editor,
        commands: Commands,
        window: MainWindow,
        lesions: LesionEditor,
    ) -> None:
        self._session, self._editor, self._commands = session, editor, commands
        self._window, self._lesions = window, lesions
        session.reading_changed.connect(lambda _: window.banner.clear(_CONFLICT))

    def hint(self, document: Document) -> list[str]:
        """Short lines for the image of the selected finding."""
        located, key = self._locate(document), self._commands.key_of("locate.link")
        own = document.selected.descriptors if document.selected else {}
        measured = {name: v for name, v in located.measured.items() if not own.get(name)}
        distance = (
            birads().descriptors["nipple_distance"].words(measured.get("nipple_distance", ""))
        )
        short = ", ".join(filter(None, (distance, measured.get("depth"))))
        lines = [short if distance else position(measured)]
        if located.acceptable:
            clock = located.position.get("clock")
            suggested = position({"clock": clock}) if clock else located.position["quadrant"]
            lines.append(f"{suggested}? {key}")
        elif located.partner:
            lines.append(f"link to {view_name(located.partner.record)}? {key}")
        return [*filter(None, lines), *["views differ"] * bool(located.conflict)]

    def take_offer(self) -> None:
        document, window = self._session.active, self._window
        if not (document and (finding := document.selected)):
            return
        located = self._locate(document)
        suggested = position(located.position)
        if located.acceptable:
            self._lesions.describe(document, finding, "Accept position", located.position)
            window.notify(f"Entered: {suggested}")
        elif located.partner:
            self._lesions.link(document, finding, located.partner)
            linked, key = self._locate(document), self._commands.key_of("locate.link")
            offer = f". {key} again enters: {position(linked.position)}" * linked.acceptable
            window.notify(f"Linked with the finding on {view_name(located.partner.record)}{offer}")
            if linked.conflict:
                window.warn(linked.conflict, _CONFLICT)
        elif suggested:
            window.notify(f"Your own position stays. The two views suggest: {suggested}")
        else:
            window.notify(
                "No single finding to link is in the band. "
                f"Choose one under Same as ({self._commands.key_of('report.describe')})"
            )

    def _locate(self, document: Document) -> Located:
        if document.selected is None:
            return Located()
        return locate(document, document.selected, self._lesions, self._editor.landmarks)
