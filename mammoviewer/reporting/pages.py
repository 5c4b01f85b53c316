"""A report as blocks of HTML, from resources/templates/report.html.jinja."""

from collections.abc import Iterator
from functools import cache

import jinja2
from markupsafe import Markup, escape

from mammoviewer import __version__
from mammoviewer.domain.lexicon import birads
from mammoviewer.domain.report import Facts, Report
from mammoviewer.domain.wording import SIDES, category, sentence_case
from mammoviewer.exchange.pdf import Pages
from mammoviewer.exchange.templates import templates
from mammoviewer.times import zoned_time

TITLE = "Mammography report"


def pages_of(report: Report, facts: Facts) -> Pages:
    """The report's pages. Whatever a person or a file supplied is escaped."""
    environment = _environment()
    html = environment.get_template("report.html.jinja").render(
        report=report,
        facts=facts,
        breasts=list(_breasts(report)),
        revised=any(addendum.assessment or addendum.management for addendum in report.addenda),
    )
    *blocks, footer = (block.strip() for block in html.split("<!-- block -->"))
    return Pages(TITLE, environment.get_template("report.css").render(), blocks, footer)


@cache
def _environment() -> jinja2.Environment:
    environment = templates(html=True, finalize=_as_html)
    environment.globals.update(title=TITLE, version=__version__, sides=SIDES)
    environment.globals.update(
        category=category, sentence_case=sentence_case, zoned_time=zoned_time
    )
    return environment


def _as_html(value: object) -> Markup:
    """Keep a text's line breaks, and escape its braces, which mark the footer's page numbers."""
    if isinstance(value, Markup):
        return value
    return escape(value).replace("{", Markup("&#123;")).replace("\n", Markup("<br>"))


def _breasts(report: Report) -> Iterator[tuple[str, str, str]]:
    """The name, composition and assessment of each breast that has either."""
    words = birads().descriptors["composition"].words
    for side, name in SIDES.items():
        composition, assessment = report[f"{side} composition"], report[f"{side} assessment"]
        if composition:
            yield name, f"Composition {composition}: {words(composition)}", assessment
        elif assessment:
            yield name, "", assessment
