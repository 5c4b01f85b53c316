"""Calling a function of the API with a command's options."""

import argparse
import inspect
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")


def call(function: Callable[..., T], args: argparse.Namespace, **further: object) -> T:
    """Pass each given option that is a parameter of the function. Messages keep naming options."""
    names = inspect.signature(function).parameters.keys() & vars(args)
    options = {name: value for name in names if (value := getattr(args, name)) is not None}
    return inspect.unwrap(function)(**options | further)
