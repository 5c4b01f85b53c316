"""Storing the cells of tables' own columns with their images and findings."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from mammoviewer.domain.own_columns import OwnCells
from mammoviewer.exchange.incoming import memos
from mammoviewer.exchange.incoming.staged import Entry, RowCells, Staged
from mammoviewer.project.store import Project
from mammoviewer.words import listed


def note_cells(staged: Staged) -> None:
    """Say which own columns are kept, and which have cells that cannot be."""
    kept: dict[str, bool] = {}
    lost: dict[str, None] = {}
    for entry in staged.entries.values():
        for name, rows in _by_column(entry.rows).items():
            kept[name] = kept.get(name, False) or any(row.cells[name] for row in rows)
            if len({row.cells[name] for row in rows if not row.findings} - {""}) > 1:
                lost[name] = None
    if names := [name for name, filled in kept.items() if filled]:
        staged.note(f"Kept as own columns: {listed(names, 60)}")
    for name in (name for name, filled in kept.items() if not filled):
        staged.skipped.setdefault("column", {})[f"{name} (empty)"] = None
    if lost:
        staged.note(
            "Of cells that differ between an image's rows and belong to no finding, "
            f"the first is kept: {listed(list(lost))}"
        )


def store_cells(
    project: Project, image_id: int, copies: Sequence[Entry], sources: memos.Sources
) -> None:
    """Replace what the same tables gave before. Other tables' columns stay."""
    rows = [row for entry in copies for row in entry.rows]
    if not rows:
        return
    key, held = f"{image_id}/cells", project.own_columns.of(image_id)
    before: dict[str, list[str]] = project.records.get(memos.KIND, key, {})
    now: dict[str, set[str]] = defaultdict(set)
    for row in rows:
        now[sources.key(row.source)].update(name.casefold() for name, c in row.cells.items() if c)
    replaced = set().union(*now.values())
    if not any(entry.incomplete for entry in copies):
        replaced.update(name for source in now for name in before.get(source, ()))

    def others(cells: Mapping[str, str]) -> dict[str, str]:
        return {name: cell for name, cell in cells.items() if name.casefold() not in replaced}

    image = others(held.image)
    findings = {finding: others(cells) for finding, cells in held.findings.items()}
    for finding, name, cell in _placed(rows):
        (findings.setdefault(finding, {}) if finding else image).setdefault(name, cell)
    cells = OwnCells(image, {finding: own for finding, own in findings.items() if own})
    if cells != held:
        project.own_columns.put(image_id, cells)
    memo = {source: sorted(set(names) - replaced) for source, names in before.items()}
    memo |= {source: sorted({*memo.get(source, ()), *names}) for source, names in now.items()}
    if (memo := {source: names for source, names in memo.items() if names}) != before:
        project.records.put(memos.KIND, key, memo, image_id=image_id)


def _by_column(rows: Sequence[RowCells]) -> dict[str, list[RowCells]]:
    found = defaultdict(list)
    for row in rows:
        for name in row.cells:
            found[name].append(row)
    return found


def _placed(rows: Sequence[RowCells]) -> Iterator[tuple[str, str, str]]:
    """Each cell with its column, after its finding's id, which is empty for the image's cells."""
    for name, own in _by_column(rows).items():
        alike = len({row.cells[name] for row in own}) == 1
        for row in own:
            if cell := row.cells[name]:
                yield from ((id, name, cell) for id in (() if alike else row.findings) or [""])
