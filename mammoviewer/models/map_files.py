"""The maps of a run over many images, as PNG files with a table that says where each lies."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from mammoviewer.exchange.own_files import MASK, is_our_png, is_our_table
from mammoviewer.exchange.png import write_png
from mammoviewer.exchange.table import write_table
from mammoviewer.models.result_tables import Answer, Rows
from mammoviewer.output import OutputFolder, Replacing

_TABLE = Path("maps.csv")
_COLUMNS = ("image", "row", "map", "name", "x0", "y0", "x1", "y1", "classes")


def writing_maps(answers: Iterable[Answer], folder: Path, *, overwrite: bool) -> Iterator[Answer]:
    """Pass the answers on, and write their maps. `row` counts the answers from 1."""
    allowed = Replacing(_is_ours, overwrite=overwrite)
    allowed.check(folder / _TABLE)
    output, rows = OutputFolder(folder, allowed), Rows()
    with output.staged() as scratch:
        for row, answer in enumerate(answers, 1):
            for number, shown in enumerate(answer.prediction.maps if answer.prediction else (), 1):
                file = f"map-{row}-{number}.png"
                write_png(scratch / file, shown.codes, MASK)
                box = {edge: round(float(x), 2) for edge, x in shown.box._asdict().items()}
                about = {"image": answer.names["image"], "row": row, "map": file}
                rows.append(about | {"name": shown.name, "classes": "; ".join(shown.classes)} | box)
            yield answer
        write_table(scratch / _TABLE, _COLUMNS, rows)
        earlier = [Path(file.name) for file in folder.glob("map-*.png") if _is_ours(file)]
        output.move_in(_TABLE, earlier)


def _is_ours(path: Path) -> bool:
    return (is_our_table(_COLUMNS) if path.name == _TABLE.name else is_our_png(MASK))(path)
