"""Stored JSON back into objects. A project may come from anyone, so types are checked."""

import json
from dataclasses import fields
from typing import Any, TypeVar

from mammoviewer.domain.finding import Finding
from mammoviewer.domain.reading import Summary

T = TypeVar("T", Finding, Summary)
_FARTHEST = 1e9
_PLAIN = {
    kind: [(item.name, item.type) for item in fields(kind) if item.type in (str, bool, int)]
    for kind in (Finding, Summary)
}


def finding_of(text: str) -> Finding:
    finding = _checked(Finding.from_json(json.loads(text)))
    if not all(type(value) is str for value in finding.descriptors.values()):
        raise TypeError("descriptors")
    outline: Any = finding.outline
    if outline is not None and not all(abs(edge) < _FARTHEST for edge in outline.bounds):
        raise ValueError("outline")
    return finding


def summary_of(text: str) -> Summary:
    return _checked(Summary(**json.loads(text)))


def _checked(value: T) -> T:
    for name, kind in _PLAIN[type(value)]:
        if not isinstance(getattr(value, name), kind):
            raise TypeError(name)
    return value
