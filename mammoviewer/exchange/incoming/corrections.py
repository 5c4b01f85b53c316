"""Keeping a curator's corrections to an imported finding when its source changes."""

from collections.abc import Sequence

from mammoviewer.domain.finding import Finding
from mammoviewer.project.history import Revision

IMPORT = "Import"
"""The action of an import's revisions."""


class Corrections:
    """What the source last said of each finding of a reading, beside what now stands."""

    def __init__(self, revisions: Sequence[Revision]) -> None:
        self._said: dict[str, Finding | None] = {}
        self._stands: dict[str, Finding | None] = {}
        for revision in (each for each in revisions if each.finding_id):
            key = str(revision.finding_id)
            new = revision.state if isinstance(revision.state, Finding) else None
            said, old = self._said.get(key), self._stands.get(key)
            if revision.action == IMPORT:
                self._said[key] = said.changed_like(old, new) if said and old and new else new
            self._stands[key] = new

    def kept_in(self, given: Finding) -> Finding | None:
        """What stands, with only the source's changes. None if the curator has deleted it."""
        said, stands = self._said.get(given.id), self._stands.get(given.id)
        return given if said is None else stands and stands.changed_like(said, given)

    def were_made_to(self, finding_id: str) -> bool:
        return self._stands.get(finding_id) not in (None, self._said.get(finding_id))
