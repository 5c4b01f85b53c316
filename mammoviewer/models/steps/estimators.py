"""The parameters of our scikit-learn estimators, for a process that must not import them.

The estimators declare their parameters. After changing one, run this module to copy them into
resources/estimators.json; a test fails while that file is out of date.
"""

import functools
import json
from dataclasses import asdict
from typing import Any

from mammoviewer import locations
from mammoviewer.methods.parameters import Parameter
from mammoviewer.models.steps.step import Step

FILE = locations.resources() / "estimators.json"
_SET_FOR_THE_USER = ("seed", "paired")


def estimator_step(stage: str, name: str, title: str, *further: Parameter) -> Step:
    parameters = (*parameters_of(stage, name), *further)
    return Step(stage, name, title, _stored()[stage][name]["target"], parameters)


def parameters_of(stage: str, name: str) -> tuple[Parameter, ...]:
    listed = _stored()[stage][name]["parameters"]
    return tuple(Parameter(**each | {"choices": tuple(each["choices"])}) for each in listed)


@functools.cache
def _stored() -> dict[str, Any]:
    return json.loads(FILE.read_text("utf-8"))


def declared() -> str:
    from mammoviewer.methods.classify.catalogue import CLASSIFIERS
    from mammoviewer.methods.networks.pixel_classifiers import PIXEL_CLASSIFIERS
    from mammoviewer.methods.select.selectors import SELECTORS

    def entry(estimator: Any) -> dict[str, Any]:
        own = [asdict(p) for p in estimator.PARAMETERS if p.name not in _SET_FOR_THE_USER]
        return {"target": f"{estimator.__module__}:{estimator.__name__}", "parameters": own}

    stages: dict[str, Any] = {
        "select": SELECTORS,
        "classify": CLASSIFIERS,
        "network": PIXEL_CLASSIFIERS,
    }
    blocks = (
        f'"{stage}": {{\n'
        + ",\n".join(f' "{name}": {json.dumps(entry(each))}' for name, each in found.items())
        + "\n}"
        for stage, found in stages.items()
    )
    return "{" + ",\n".join(blocks) + "}\n"


if __name__ == "__main__":
    FILE.write_text(declared(), "utf-8")
