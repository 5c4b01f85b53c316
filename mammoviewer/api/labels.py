"""A project's label scheme, as a script reads and sets it."""

import os
from collections.abc import Iterable
from typing import Any

from mammoviewer.api.arguments import AnyPath, as_path
from mammoviewer.domain.scheme_rules import SchemeError, scheme_of
from mammoviewer.errors import UserError
from mammoviewer.exchange.scheme_file import class_from, read_scheme
from mammoviewer.project.store import Project


def store_labels(project: Project, classes: AnyPath | Iterable[Any]) -> None:
    try:
        if isinstance(classes, str | os.PathLike):
            project.labels.put(read_scheme(as_path(classes)))
        else:
            project.labels.put(scheme_of(map(class_from, classes)))
    except SchemeError as error:
        raise UserError(f"{project.path}: {error}") from error
