"""A report as blocks of HTML. Whatever a person or a file supplied is escaped."""

import datetime
import html
from collections.abc import Iterable, Iterator, Sequence

from mammoviewer import __version__
from mammoviewer.domain.lexicon import birads
from mammoviewer.domain.report import Addendum, Facts, Lesion, Report, Sighting
from mammoviewer.domain.wording import SIDES, category, sentence_case
from mammoviewer.exchange.pdf import Pages

TITLE = "Mammography report"
_STYLE = """
body, td, p { color: #1b1f24; }
p { margin: 0 0 3px 0; }
td { padding: 2px 8px 2px 0; }
.title { font-size: 24px; font-weight: 600; color: #17405c; }
.heading { font-size: 11px; font-weight: 600; color: #17405c; padding: 6px 0 2px 0;
    border-bottom: 1px solid #b9c6d0; }
.name { color: #5b6570; }
.small { font-size: 10px; color: #5b6570; }
.picture { padding: 0; }
.verdict { background-color: #eaf1f6; padding: 8px 12px; }
.caution { background-color: #fdf2dc; padding: 8px 12px; }
.flag { color: #9a5b00; font-weight: 600; }
"""


def pages_of(report: Report, facts: Facts) -> Pages:
    blocks = [_head(report, facts), *map(_addendum, reversed(report.addenda)), _verdict(report)]
    blocks += _section("Impression", _paragraphs(report["impression"]))
    background = {name: report[name.lower()] for name in ("Indication", "Comparison")}
    blocks += _section("Examination", [_pairs(background | {"Views": facts.views})])
    blocks += _section("Each breast", _breasts(report))
    blocks += _section("Key images", _overviews(facts.overviews))
    blocks += _section("Findings", [*map(_lesion, facts.lesions)] or ["<p>None is marked.</p>"])
    blocks += _section("Model results", _models(facts))
    blocks[-1] += _signature(report, facts)
    return Pages(TITLE, _STYLE, blocks, _footer(report, facts))


def _text(words: str) -> str:
    """Braces too, which mark the footer's page numbers."""
    return html.escape(words).replace("{", "&#123;").replace("\n", "<br>")


def _isolated(words: str) -> str:
    """A name in a right-to-left script then leaves its neighbours in their order."""
    return f"\u200e{_text(words)}\u200e"


def _when(time: str) -> str:
    return f"{datetime.datetime.fromisoformat(time):%Y-%m-%d %H:%M UTC%z}"


def _table(rows: Iterable[str], *, wide: bool = True, above: int = 0) -> str:
    body = "".join(f"<tr>{row}</tr>" for row in rows)
    style = f"border-collapse: collapse; margin-top: {above}px"
    width = 'width="100%"' if wide else ""
    return f'<table cellspacing="0" style="{style}" {width}>{body}</table>'


def _pairs(pairs: dict[str, str]) -> str:
    return _table(
        f'<td class="name" width="92">{_text(name)}</td><td>{_isolated(words)}</td>'
        for name, words in pairs.items()
        if words.strip()
    )


def _paragraphs(words: str) -> list[str]:
    return [f'<p style="margin-top: 4px">{_text(line)}</p>' for line in words.splitlines() if line]


def _section(title: str, blocks: Iterable[str]) -> list[str]:
    """The heading stays with the first block."""
    heading = _table([f'<td class="heading">{title.upper()}</td>'])
    return [heading * (not index) + block for index, block in enumerate(blocks)]


def _head(report: Report, facts: Facts) -> str:
    flags = ["DRAFT, not finished"] * (not report.finished)
    flags += ["Amended"] * bool(report.addenda) + ["Synthetic images"] * facts.synthetic
    title = (
        f'<td class="title">{TITLE}</td>'
        f'<td class="flag" align="right" valign="middle">{" · ".join(flags)}</td>'
    )
    known = [pair for pair in facts.identity.items() if pair[1]]
    columns = "".join(
        f'<td width="{width}%">{_pairs(dict(part)) if part else ""}</td>'
        for width, part in ((58, known[::2]), (42, known[1::2]))
    )
    return _table([title]) + _table([columns])


def _conclusion(assessment: str, management: str) -> str:
    lines = [f'<b style="font-size: 16px">{_text(category(assessment))}</b>'] * bool(assessment)
    lines += [f"Management: {_text(management)}"] * bool(management)
    return "".join(f"<p>{line}</p>" for line in lines)


def _verdict(report: Report) -> str:
    revised = any(addendum.assessment or addendum.management for addendum in report.addenda)
    caption = "Original assessment, revised above" if revised else "Overall assessment"
    words = _conclusion(report["assessment"], report["management"]) or "<p>Not given yet</p>"
    return _table([f'<td class="verdict"><p class="small">{caption.upper()}</p>{words}</td>'])


def _addendum(addendum: Addendum) -> str:
    caption = f"ADDENDUM, {_when(addendum.time)}, by {_isolated(addendum.author)}"
    words = _conclusion(addendum.assessment, addendum.management) + f"<p>{_text(addendum.text)}</p>"
    return _table([f'<td class="caution"><p class="small">{caption}</p>{words}</td>'])


def _breasts(report: Report) -> list[str]:
    words = birads().descriptors["composition"].words
    rows = [
        f'<td class="name" width="92">{name}</td>'
        f"<td>{_text(composition and f'Composition {composition}: {words(composition)}')}</td>"
        f"<td>{_text(category(report[f'{side} assessment']))}</td>"
        for side, name in SIDES.items()
        if (composition := report[f"{side} composition"]) or report[f"{side} assessment"]
    ]
    return [_table(rows)] if rows else []


def _picture(jpeg: str, width: int, height: int) -> str:
    return f'<img src="data:image/jpeg;base64,{jpeg}" width="{width}" height="{height}">'


def _overviews(overviews: Sequence[tuple[str, str]]) -> Iterator[str]:
    width, height = (161, 207) if len(overviews) > 2 else (238, 306)
    for start in range(0, len(overviews), 4):
        row = overviews[start : start + 4]
        pictures = "".join(
            f'<td class="picture" width="{width + 2}">{_picture(jpeg, width, height)}</td>'
            for _, jpeg in row
        )
        captions = "".join(f'<td class="small" align="center">{_text(c)}</td>' for c, _ in row)
        yield _table([pictures, captions], wide=False, above=6)


def _lesion(lesion: Lesion) -> str:
    breast = f", {SIDES[lesion.side].lower()} breast" if lesion.side else ""
    title = f'<p style="margin-top: 6px"><b>{lesion.number}. {_text(lesion.title)}{breast}</b></p>'
    pictured = [sighting for sighting in lesion.sightings if sighting.picture][:2]
    pictures = "".join(
        f'<td class="picture" width="128" style="padding-top: 8px">{_picture(s.picture, 124, 124)}'
        f'<p class="small" align="center">{_text(s.view)}</p></td>'
        for s in pictured
    )
    lines = _pairs(dict(lesion.lines)) if lesion.lines else ""
    return _table([f"<td>{title}{lines}{_table(map(_measures, lesion.sightings))}</td>{pictures}"])


def _measures(sighting: Sighting) -> str:
    notes = [sentence_case(sighting.basis), sighting.mean and f"mean value {sighting.mean}"]
    words = _text(sighting.size or "Marked, with no size")
    if any(notes):
        words += f'<br><span class="small">{_text("; ".join(filter(None, notes)))}</span>'
    if sighting.model:
        origin = f"Outline proposed by a model ({_text(sighting.model)}), accepted by the reader"
        words += f'<br><span class="flag" style="font-size: 10px">{origin}</span>'
    return f'<td class="name" width="92">{_text(sighting.view)}</td><td>{words}</td>'


def _models(facts: Facts) -> Iterator[str]:
    if facts.saw_model:
        caution = (
            "The reader saw a model's output for this study. It is not a person's finding, and no"
            " assessment in this report is derived from it."
        )
        yield _table([f'<td class="caution">{caution}</td>'], above=6)
    for view, model, result, performance in facts.model_results:
        yield _table(
            [
                f'<td class="name" width="92">{_text(view)}</td>'
                f'<td><span class="flag">Model {_text(model)}:</span> {_text(result)}'
                f'<br><span class="small">{_text(performance)}</span></td>'
            ]
        )


def _signature(report: Report, facts: Facts) -> str:
    author = _isolated(report.author)
    state = (
        f"Finished by <b>{author}</b> on {_when(report.finished)}."
        if report.finished
        else f"Draft by <b>{author}</b>."
    )
    return (
        f'<p style="margin-top: 16px">{state} <span class="name">Terms: {facts.edition}.</span></p>'
    )


def _footer(report: Report, facts: Facts) -> str:
    names = ("Patient", "Patient ID", "Study date")
    parts = [_isolated(facts.identity[name][:60]) for name in names if facts.identity.get(name)]
    who = " · ".join(["DRAFT"] * (not report.finished) + parts)
    made = (
        f"MammoViewer {__version__} is for research and teaching, not a certified medical device."
    )
    return _table(
        [
            f'<td class="small">{who}<br>{made}</td>'
            '<td class="small" align="right">Page {page} of {pages}</td>'
        ]
    )
