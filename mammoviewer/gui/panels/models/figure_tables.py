"""A comparison or a breakdown as a widget."""

from PySide6.QtWidgets import QWidget

from mammoviewer.gui.widgets.controls import column, group, label, show_text
from mammoviewer.gui.widgets.table import Table
from mammoviewer.models.evaluation.wording import FigureTable


def figure_table(content: FigureTable, *, whole: bool = False) -> QWidget:
    """The table over its note. With `whole` it is exactly as high as its rows."""
    table, note = Table(*content.header), label(role="heading" if whole else "muted")
    table.fill(content.rows)
    if whole:
        height = table.horizontalHeader().sizeHint().height() + table.verticalHeader().length()
        table.setFixedHeight(height + 2 * table.frameWidth())
        table.setMinimumWidth(table.whole_width())
    widget = group(column(table, note))
    show_text(note, content.note)
    return widget
