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
from mammoviewer.reporting.composition import composition_in, overall_composition
from mammoviewer.reporting.conclusion import conclusion_words
from mammoviewer.times import zoned_time

TITLE = "Mammography report"


def pages_of(report: Report, facts: Facts) -> Pages:
    """The report's pages. Whatever a person or a file supplied is escaped."""
    environment = _environment()
    html = environment.get_template("report.html.jinja").render(
        report=report,
        facts=facts,
        breasts=list(_breasts(report)),
        overall=overall_composition(report[f"{side} composition"] for side in SIDES),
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
    environment.globals.update(conclusion_words=conclusion_words)
    return environment


def _as_html(value: object) -> Markup:
    """Keep a text's line breaks, and escape its braces, which mark the footer's page numbers."""
    if isinstance(value, Markup):
        return value
    return escape(value).replace("{", Markup("&#123;")).replace("\n", Markup("<br>"))


def _breasts(report: Report) -> Iterator[tuple[str, str, str, str]]:
    """The name, composition, its source and the assessment of each breast that has any."""
    words = birads().descriptors["composition"].words
    for side, name in SIDES.items():
        composition, assessment = composition_in(report, side), report[f"{side} assessment"]
        if composition:
            stated = f"Composition {composition.value}: {words(composition.value)}"
            yield name, stated, composition.sentence, assessment
        elif assessment:
            yield name, "Composition not stated", "", assessment
