"""Reading the rows of mapped tables: each row's images, labels, places and own cells."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from mammoviewer.domain.assessment import is_abnormal
from mammoviewer.exchange import terms
from mammoviewer.exchange.columns import (
    FINDING_DETAILS,
    IMAGE_KEY,
    LABEL_FIELDS,
    image_of,
    spacing_in,
)
from mammoviewer.exchange.dates import DateColumn
from mammoviewer.exchange.incoming.context import ImportContext
from mammoviewer.exchange.incoming.finder import NotFound
from mammoviewer.exchange.incoming.staged import Entry, RowCells
from mammoviewer.exchange.incoming.tables import places
from mammoviewer.exchange.incoming.tables.labels import RowLabels, labels_of
from mammoviewer.exchange.incoming.tables.mapped import MappedTable
from mammoviewer.exchange.incoming.tables.own_cells import OwnCellReader
from mammoviewer.exchange.incoming.tables.owners import Owners, is_both_sides
from mammoviewer.exchange.table import TableRow
from mammoviewer.exchange.text import RowError, quoted
from mammoviewer.files import absolute
from mammoviewer.words import counted

_BOOKKEEPING = (
    *("rows", "columns", "read_by", "origin", "method", "saw_model"),
    *("crop", "crop_x0", "crop_y0", "crop_x1", "crop_y1"),
)
"""Columns of our exports that say nothing which an import could keep."""


class TableReader:
    """Reads one table. Tables that name files must be read before those that name patients."""

    def __init__(
        self,
        context: ImportContext,
        mapped: MappedTable,
        owners: Owners,
        outlines: Mapping[str, Any] | None = None,
    ) -> None:
        """`outlines` are those of our export, by finding id."""
        self._context, self._mapped, self._owners = context, mapped, owners
        self._outlines, self._table = outlines or {}, mapped.table
        self._dates = DateColumn(row.text("date") for row in mapped.rows())
        self._own = self._own_columns()
        labels = {at for f, at in mapped.fields.items() if f in (*LABEL_FIELDS, *FINDING_DETAILS)}
        self._cells = OwnCellReader(self._table, sorted({*self._own, *labels}))
        self._absent: list[str] = []
        self._undecided = 0

    def read(self) -> None:
        context, table = self._context, self._table
        if not self._mapped.names_files:
            self._owners.expect(self._mapped.rows())
        for row in context.each(self._mapped.rows(), "rows", table.size):
            with context.row(row.place):
                self._row(row)
        if self._absent:
            rows = f"{len(self._absent):,} of its {counted(table.size, 'row')}"
            with context.row(table.name):
                context.warn(f"no image was found for {rows}; the first: {self._absent[0]}")
        if self._undecided:
            context.note(
                f"{table.name}: in {counted(self._undecided, 'row')} a finding or an abnormal "
                "assessment could be of either breast or of several studies, so it is kept only "
                "as an own column; add the column side or date"
            )
        if self._dates.has_months:
            context.note("A date that gives only a month counts as its first day")

    def _own_columns(self) -> list[int]:
        columns, others = self._table.columns, self._mapped.other_columns()
        if "reason" in self._mapped.fields:  # A model's scores are not the user's data.
            self._context.skip("column", *(columns[at] for at in others))
            return []
        return [at for at in others if not (self._mapped.is_ours and columns[at] in _BOOKKEEPING)]

    def _row(self, row: TableRow) -> None:
        entries = self._images(row)
        row.check()
        if row.text("reason"):
            raise RowError(f"the model gave no result: {row.text('reason')}")
        cells = self._cells.cells(row, self._own)
        found: list[list[str]] = [[] for _ in entries]
        for entry, ids in zip(entries, found, strict=True):
            entry.rows.append(RowCells(self._context.source, cells, ids))
        if not entries:
            return
        where = places.places_of(
            self._context, entries[0], row, self._outlines.get(row.text("finding_id"))
        )
        if where.outlines and len(entries) > 1:
            raise RowError(f"gives a place, and fits {len(entries)} images")
        try:
            labels = labels_of(self._context, row, has_place=bool(where.outlines))
        except RowError:
            cells |= self._filled(row, LABEL_FIELDS)
            raise
        if (labels.findings or is_abnormal(labels.assessment)) and self._is_vague(row, entries):
            self._undecided += 1
            cells |= self._filled(row, LABEL_FIELDS)
            labels = RowLabels(density=labels.density)
        if not labels.findings:
            cells |= self._filled(row, FINDING_DETAILS)
        for entry, ids in zip(entries, found, strict=True):
            ids += self._label(entry, row, labels, where)

    def _filled(self, row: TableRow, fields: Iterable[str]) -> dict[str, str]:
        """Cells of fields that could not be stored as such, to be kept as own cells."""
        given = (row.fields[f] for f in fields if f in row.fields and row.text(f))
        return self._cells.cells(row, given)

    def _images(self, row: TableRow) -> list[Entry]:
        """Empty if the row is of a part of a published set that the user does not hold."""
        context, mapped = self._context, self._mapped
        if not mapped.names_files:
            return self._reached(row)
        folder, name = self._table.path.parent, image_of(row)
        if mapped.published:
            name = self._published_name(row)
            if not name:
                return []
        mask = absolute(folder / row.text("mask")) if row.text("mask") else None
        patient, key = row.text("patient_id"), row.text(IMAGE_KEY)
        entry = context.images.named(name, folder, patient=patient, key=key, other_than=mask)
        row.check()
        self._owners.learn(entry, row)
        if "patient_id" not in row.fields and entry.record.header.patient_id:
            patient = ""  # A set's stand-in replaces no id.
        context.identify(entry, patient, row.text("study"))
        self._describe(entry, row, ("side", "view", "date", "spacing_mm"))
        return [entry]

    def _published_name(self, row: TableRow) -> str:
        """The first of the row's names that a file has. An original comes before its copies."""
        names = self._mapped.file_names(row) or [image_of(row)]
        for name in names:
            if files := self._context.resolver.called(name):
                originals = [file for file in files if file.suffix.lower() in (".dcm", ".dicom")]
                copied = len(originals) == 1 < len(files) and "/" in name
                return str(originals[0]) if copied else name
        self._miss(f"row {row.line}, {quoted(names[0])}")
        return ""

    def _reached(self, row: TableRow) -> list[Entry]:
        row.check()
        try:
            entries = self._owners.reached(row, self._dates.iso(row.text("date")))
        except NotFound as error:
            if not self._mapped.published:
                raise
            self._miss(f"row {row.line}, {error}")
            return []
        for entry in entries:
            if not entry.record.header.patient_id:
                self._context.identify(entry, row.text("patient_id"), row.text("study"))
            self._describe(entry, row, ("date", "spacing_mm"))
        return entries

    def _miss(self, what: str) -> None:
        self._absent.append(what)
        self._context.staged.unplaced.add("")

    def _describe(self, entry: Entry, row: TableRow, fields: Sequence[str]) -> None:
        context = self._context
        context.correct(entry, split=terms.split_of(row.text("split")))
        for field in fields:
            try:
                if field == "side":
                    context.correct(entry, side=terms.side_of(row.text(field)))
                elif field == "view":
                    context.correct(entry, view=terms.view_of(row.text(field)))
                elif field == "date":
                    context.set_date(entry, row.text(field), self._dates)
                else:
                    context.correct(entry, spacing_mm=spacing_in(row))
            except RowError as error:
                context.warn(f"{error}; the rest of the row is used")

    @staticmethod
    def _is_vague(row: TableRow, entries: Sequence[Entry]) -> bool:
        """Whether the images are of two breasts or several days, and the row does not say so."""
        if len(entries) < 2:
            return False
        headers = [entry.corrected(entry.record).header for entry in entries]
        sides, days = {h.side for h in headers}, {h.study_date for h in headers} - {""}
        one_breast = len(sides) == 1 and None not in sides
        return not (one_breast or is_both_sides(row)) or (len(days) > 1 and not row.text("study"))

    def _label(
        self, entry: Entry, row: TableRow, labels: RowLabels, where: places.RowPlaces
    ) -> list[str]:
        context, mapped = self._context, self._mapped
        reader = ("" if context.options.reader else row.text("reader")) or mapped.reader
        context.say(
            entry,
            clear=labels.clear and not labels.findings,
            negative=labels.negative,
            density=labels.density,
            assessment=labels.assessment,
            reader=reader,
        )
        findings = places.in_place(context, entry, row, labels.findings, where)
        if mapped.turned_to_side:
            side = terms.side_of(row.text("side"))
            findings = [places.turned_to_side(context, entry, f, side) for f in findings]
        general = (
            "" if mapped.has_places or mapped.is_ours else f"{context.source} {self._table.sheet}"
        )
        return [context.add(entry, f, reader=reader, general=general) for f in findings]
