from PySide6.QtCore import Qt

from mammoviewer.gui.widgets.table import Table


def test_the_chosen_item_stays_chosen_when_the_table_is_sorted(qtbot):
    table = Table("Name", "Score", sortable=True)
    qtbot.addWidget(table)
    table.fill([("a", 0.9), ("b", None), ("c", 0.5)])
    table.selectRow(0)
    table.sortByColumn(1, Qt.SortOrder.AscendingOrder)
    assert [name for name, _ in table.items] == ["b", "c", "a"]
    assert table.chosen == ("a", 0.9)
    assert [index.row() for index in table.selectionModel().selectedRows()] == [2]
