"""An evaluation's figures for each value of a column."""

from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from mammoviewer.domain.own_columns import ColumnType
from mammoviewer.errors import UserError
from mammoviewer.models.examples import Example
from mammoviewer.models.metrics import Outcome, figures_of, has_few_patients
from mammoviewer.models.own_values import (
    FEWEST_TO_NAME,
    ColumnValues,
    are_amounts,
    shared_terms,
    term_key,
    term_order,
)
from mammoviewer.project.store import Project

RARE, NO_VALUE = "(rarer values)", "(no single value)"
FEWEST_FOR_INTERVALS = 5
"""Patients. Resampling fewer gives intervals that are far too narrow."""


@dataclass(frozen=True)
class Breakdown:
    """Sorts cases into groups by a column. No group is named after a value that few share."""

    name: str
    groups: tuple[str, ...]
    """In the order in which they are listed."""
    group_of: Callable[[Example], str]

    @staticmethod
    def of(project: Project, name: str, cases: Sequence[Example]) -> "Breakdown":
        """Dates go by year, and amounts by the quarters of `cases`."""
        column = ColumnValues.of(project, name)
        held = [(value, case.patient) for case in cases if (value := column.value(case))]
        coarse: Callable[[str], str] = _year if column.type is ColumnType.DATE else str
        terms = shared_terms((coarse(value), patient) for value, patient in held)
        named = sorted(filter(None, terms.values()), key=term_order)
        if column.type is ColumnType.NUMBER and are_amounts(held):
            named, coarse = _bands([float(value) for value, _ in held])
            terms = {term_key(band): band for band in named}
        if not named:
            raise UserError(
                f"{project.path}: no value of {column.name} is shared by {FEWEST_TO_NAME} "
                "patients with cases, so there are no groups to compare"
            )

        def group_of(case: Example) -> str:
            value = column.value(case)
            return (terms[term_key(coarse(value))] or RARE) if value else NO_VALUE

        return Breakdown(column.name, (*named, RARE, NO_VALUE), group_of)

    def figures(self, outcomes: Sequence[Outcome], seed: int) -> list[dict[str, Any]]:
        """For each group that has cases, its `value`, counts and figures."""
        members = defaultdict(list)
        for outcome in outcomes:
            members[self.group_of(outcome.example)].append(outcome)
        return [_group(name, members[name], seed) for name in self.groups if name in members]


def _group(name: str, outcomes: Sequence[Outcome], seed: int) -> dict[str, Any]:
    cases = {outcome.example.key: outcome.example for outcome in outcomes}.values()
    patients = len({case.patient for case in cases})
    return {
        "value": name,
        "n": len(cases),
        "patients": patients,
        "counts": dict(Counter(case.label for case in cases if case.label)),
        "few_patients": has_few_patients(outcomes),
        **figures_of(outcomes, seed),
        **({"intervals": {}} if patients < FEWEST_FOR_INTERVALS else {}),
    }


def _year(date: str) -> str:
    return date[:4]


def _bands(amounts: Sequence[float]) -> tuple[list[str], Callable[[str], str]]:
    """The bands' names, and a value's band. Edges have two digits, so that none is an id."""
    edges = sorted({float(f"{edge:.2g}") for edge in np.percentile(amounts, (25, 50, 75))})
    inner = (f"{low:g} to under {high:g}" for low, high in pairwise(edges))
    names = [f"under {edges[0]:g}", *inner, f"{edges[-1]:g} or more"]
    return names, lambda value: names[bisect(edges, float(value))]
