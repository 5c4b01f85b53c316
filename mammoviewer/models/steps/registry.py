"""All steps: our own, and those that installed packages offer."""

import functools
from importlib.metadata import entry_points
from typing import Any

from mammoviewer.errors import UserError
from mammoviewer.models.steps import calcifications, classifiers, density, describers, networks, own
from mammoviewer.models.steps.step import Step

GROUP = "mammoviewer.steps"
_BUILT_IN = (
    *describers.STEPS,
    *classifiers.STEPS,
    *networks.STEPS,
    *calcifications.STEPS,
    *density.STEPS,
    *own.STEPS,
)


def steps_of(stage: str) -> dict[str, Step]:
    """A stage's steps by name. A plug-in cannot replace a built-in one."""
    steps: dict[str, Step] = {}
    for step in (*_BUILT_IN, *plug_ins()[0]):
        if step.stage == stage:
            steps.setdefault(step.name, step)
    return steps


def step_named(stage: str, name: Any) -> Step:
    steps = steps_of(stage)
    if isinstance(name, str) and name in steps:
        return steps[name]
    given = "missing" if name is None else repr(name)
    faults = "".join(f"; {fault}" for fault in plug_ins()[1])
    raise UserError(f"step is {given}, but must be one of {', '.join(steps)}{faults}")


@functools.cache
def plug_ins() -> tuple[list[Step], list[str]]:
    """The steps of installed packages, and a line for each package that failed to give its own."""
    steps, faults = [], []
    for point in entry_points(group=GROUP):
        try:
            offered = point.load()
            for step in [offered] if isinstance(offered, Step) else offered:
                if not isinstance(step, Step):
                    raise TypeError("it is not a Step or a list of Steps")
                steps.append(step)
        except Exception as error:  # Someone else's code must not take the other recipes down.
            faults.append(f"the plug-in {point.name} did not load: {error}")
    return steps, faults
