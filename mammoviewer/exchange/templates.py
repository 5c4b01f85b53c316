"""The Jinja templates of reports and data sheets."""

from collections.abc import Callable

import jinja2

from mammoviewer import locations


def templates(*, html: bool, finalize: Callable[..., object] | None = None) -> jinja2.Environment:
    """`html` escapes every value. `finalize` is applied to each value before it is written."""
    return jinja2.Environment(
        loader=jinja2.FileSystemLoader(locations.resources() / "templates"),
        autoescape=html,
        finalize=finalize,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=html,
    )
