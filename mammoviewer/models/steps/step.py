"""The declaration of one step."""

import pkgutil
from dataclasses import dataclass, replace
from typing import Any

from mammoviewer.errors import UserError
from mammoviewer.methods.parameters import Parameter

STAGES = (
    "input",
    "enhance",
    "segment",
    "features",
    "reduce",
    "select",
    "classify",
    "calibrate",
    "network",
)
"""A recipe's tables, in the order in which they run. `network` stands for all after `input`."""

STEP_SIZE = "step_size"
"""What a recipe calls a parameter named `step`, since that key names the step itself."""
COMPARE_VIEWS = "compare_views"
"""The parameter that turns on a network's `Predictor.in_study`."""


@dataclass(frozen=True)
class Step:
    """A step that recipes can name: where its code is, and its parameters."""

    stage: str
    name: str
    title: str
    target: str = ""
    """`module:attribute`, imported when the step first runs. See docs/own-networks.md."""
    parameters: tuple[Parameter, ...] = ()
    """One called `backbone` names weights to download."""
    needs: tuple[str, ...] = ()
    """Stages that a recipe with this step must have."""
    tasks: tuple[str, ...] = ()
    """The only tasks that this step can learn. Empty for any task with one class a case."""
    open_parameters: bool = False
    """Undeclared parameters are passed on, and checked when the step is built."""
    finds_parameters: bool = False
    """Parameters that the recipe leaves out are searched for, not set to their defaults."""
    paired: bool = False
    """Features whose second half holds the grey values that go with the first."""
    fine_tunes: bool = False
    """A network whose training can start from another model's arrays."""
    pretrained: bool = False
    """A network that runs without training."""
    version: int = 1
    """Raise it when the step's output changes, so that cached features are made again."""
    files: tuple[str, ...] = ("file",)
    """The parameters that name a file to pack."""

    def __post_init__(self) -> None:
        if self.stage not in STAGES:
            raise ValueError(f"stage is {self.stage!r}, but must be one of {', '.join(STAGES)}")
        renamed = (replace(p, name=STEP_SIZE) if p.name == "step" else p for p in self.parameters)
        object.__setattr__(self, "parameters", tuple(renamed))

    def load(self) -> Any:
        try:
            return pkgutil.resolve_name(self.target)
        except (ImportError, AttributeError, ValueError) as error:
            raise UserError(f"the step {self.name} cannot be loaded: {error}") from error
