"""What the script of each shipped model is given."""

from dataclasses import dataclass
from pathlib import Path

from mammoviewer import locations
from mammoviewer.files import writing
from mammoviewer.models.learner import Arrays
from mammoviewer.models.model_file import SUFFIX, Card, read_model, write_model
from mammoviewer.models.run import Run


@dataclass(frozen=True)
class Rebuild:
    """The data and options of one rebuild. It writes into the checkout's `resources`."""

    data: Path
    run: Run
    length: float = 1.0
    """Each network's training, as a share of its full length."""
    keep_networks: bool = False
    """Networks are not trained. Rules and cut-offs are fitted, and all is measured."""
    fonts: Path | None = None

    def steps(self, full: int) -> int:
        return max(round(full * self.length), 20)


def model_path(name: str) -> Path:
    return locations.resources() / "models" / f"{name}{SUFFIX}"


def shipped_arrays(name: str) -> Arrays:
    return read_model(model_path(name))[1]


def ship(card: Card, arrays: Arrays) -> None:
    with writing(model_path(card.recipe.name)) as scratch:
        write_model(scratch, card, arrays)
    print(f"{card.recipe.name}: {card.performance}")
    for title, words in card.figures["by_data_set"]:
        print(f"  {title}: {words}", flush=True)
