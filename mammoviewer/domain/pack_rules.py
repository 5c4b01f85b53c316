"""What the maker of a reader pack tells its reader, and allows them."""

from dataclasses import dataclass
from enum import StrEnum

from mammoviewer.domain.reading import Reading


class ModelUse(StrEnum):
    """When a pack's reader may see models' results and use their outlining tools."""

    AFTER = "after"
    """On an image that the reader has marked as done."""
    NEVER = "never"
    ALWAYS = "always"


MODEL_USES = {
    ModelUse.AFTER: "Only once an image is done",
    ModelUse.NEVER: "Never",
    ModelUse.ALWAYS: "At any time",
}


@dataclass(frozen=True)
class PackRules:
    """A pack's instructions and limits. The defaults are also those of blind mode."""

    instructions: str = ""
    models: ModelUse = ModelUse.AFTER
    tools: bool = True
    """The enhancers, the thresholds and the view of particles."""
    rereading: bool = True
    """Whether an image that is done may be changed, or read in a new round."""

    def why_locked(self, reading: Reading) -> str:
        """Empty if the reading may be changed, or read again."""
        locked = reading.summary.finished and not self.rereading
        return "this pack allows no re-reading of an image that is done" * locked

    def in_words(self) -> dict[str, str]:
        return {
            "Models' results and tools": MODEL_USES[self.models],
            "Enhancers and thresholds": "Allowed" if self.tools else "Not allowed",
            "Changing an image that is done": "Allowed" if self.rereading else "Not allowed",
        }
