"""What the audit, or an import, has found wrong with images."""

from collections.abc import Collection, Iterable
from dataclasses import astuple, dataclass, field

from mammoviewer.project.database import Database


@dataclass(frozen=True)
class Problem:
    """Something that is wrong with an image, or with one of its findings."""

    image_id: int
    rule: str
    text: str
    reader_id: str = ""
    finding_id: str = ""
    other_id: int | None = field(default=None, compare=False)
    """Another image that the text names. The problem goes when that image goes."""


class Problems:
    """Stores, dismisses and lists problems."""

    def __init__(self, database: Database) -> None:
        self._db = database

    def add(self, problem: Problem) -> None:
        """Store a problem, unless it is known: a dismissed one stays dismissed."""
        with self._db.changing(problem.image_id):
            self._db.run(
                "INSERT OR IGNORE INTO problems SELECT id, ?2, ?3, ?4, ?5, ?6, 0"
                " FROM images WHERE id = ?1",
                astuple(problem),
            )

    def replace(self, rules: Collection[str], problems: Iterable[Problem]) -> None:
        """Store what these rules find now, and forget what they no longer find."""
        found = dict.fromkeys(problems)
        with self._db.transaction():
            for old in self.all() + self.all(dismissed=True):
                if old.rule in rules and old not in found:
                    self._change("DELETE FROM problems", old)
            for problem in found:
                self.add(problem)

    def dismiss(self, problem: Problem, dismissed: bool = True) -> None:
        self._change(f"UPDATE problems SET dismissed = {int(dismissed)}", problem)

    def all(self, *, dismissed: bool = False, image_id: int | None = None) -> list[Problem]:
        where, values = ("", ()) if image_id is None else ("AND image_id = ?", (image_id,))
        rows = self._db.run(
            "SELECT image_id, rule, text, reader_id, finding_id, other_id FROM problems"
            f" WHERE dismissed = ? {where} ORDER BY image_id, rule",
            (dismissed, *values),
        )
        return [Problem(*row) for row in rows]

    def _change(self, statement: str, problem: Problem) -> None:
        with self._db.changing(problem.image_id):
            self._db.run(
                f"{statement} WHERE (image_id, rule, text, reader_id, finding_id)"
                " = (?, ?, ?, ?, ?)",
                astuple(problem)[:5],
            )
