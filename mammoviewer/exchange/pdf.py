"""Blocks of HTML typeset as a PDF. Qt does it, as it shapes any script with the system's fonts."""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from PySide6.QtCore import QBuffer, QLocale, QLoggingCategory, QMarginsF, QRectF, QSizeF
from PySide6.QtGui import (
    QFont,
    QGuiApplication,
    QPageLayout,
    QPageSize,
    QPainter,
    QPdfWriter,
    QTextDocument,
)

_MARGINS_MM = QMarginsF(18, 16, 18, 10)
_FOOTER_HEIGHT = 52
_FAMILIES = ["Noto Sans", "Segoe UI", "Helvetica Neue", "Arial", "DejaVu Sans"]


@dataclass(frozen=True)
class Pages:
    """A document to typeset: blocks of HTML, their style sheet and a footer."""

    title: str
    style: str
    blocks: Sequence[str]
    """Each is kept on one page, if it fits on one."""
    footer: str
    """With `{page}` and `{pages}` where the numbers go."""


@dataclass(frozen=True)
class Pdf:
    """A typeset document."""

    data: bytes
    missing_letters: bool

    @property
    def warning(self) -> str:
        cause = "No installed font has some of the report's letters, which are shown as boxes."
        return f"{cause} Install a font for their script." if self.missing_letters else ""


def typeset(first: Pages, *further: Pages) -> Pdf:
    """Lay out documents in one file, each with its own page numbers. Call it on the main thread."""
    if QGuiApplication.instance() is None:
        headless = ["-platform", "offscreen"] if sys.platform == "linux" else []
        QGuiApplication(["mammoviewer", *headless])
        QLoggingCategory.setFilterRules("qt.text.font.db=false")  # It lists each font it tries.
    output = QBuffer()
    output.open(QBuffer.OpenModeFlag.WriteOnly)
    writer = _writer(output, first.title)
    painter = QPainter(writer)
    try:
        missing_letters = _paint(painter, writer, first)
        for pages in further:
            writer.newPage()
            missing_letters |= _paint(painter, writer, pages)
    finally:
        painter.end()
    return Pdf(bytes(output.data().data()), missing_letters)


def _paint(painter: QPainter, writer: QPdfWriter, pages: Pages) -> bool:
    """Paint one document, and say whether any of its letters is in no font."""
    width, height = writer.width(), writer.height() - _FOOTER_HEIGHT
    documents = [_document(block, pages.style, width) for block in pages.blocks]
    placed = list(_flow(documents, height))
    count = placed[-1][0] + 1
    for page in range(count):
        if page:
            writer.newPage()
        for _, top, document, part in (place for place in placed if place[0] == page):
            _draw(painter, document, top, part)
        numbered = pages.footer.replace("{page}", f"{page + 1}").replace("{pages}", f"{count}")
        footer = _document(numbered, pages.style, width)
        _draw(painter, footer, height + 8, QRectF(0, 0, width, _FOOTER_HEIGHT))
    return any(map(_lacks_glyphs, documents))


def _writer(output: QBuffer, title: str) -> QPdfWriter:
    writer = QPdfWriter(output)
    american = QLocale().territory() in (QLocale.Country.UnitedStates, QLocale.Country.Canada)
    writer.setPageSize(QPageSize.PageSizeId.Letter if american else QPageSize.PageSizeId.A4)
    writer.setPageMargins(_MARGINS_MM, QPageLayout.Unit.Millimeter)
    writer.setResolution(96)
    writer.setTitle(title)
    writer.setCreator("MammoViewer")
    return writer


def _document(html: str, style: str, width: int) -> QTextDocument:
    font = QFont(_FAMILIES)
    font.setPixelSize(13)
    font.setHintingPreference(QFont.HintingPreference.PreferNoHinting)
    font.setFeature(QFont.Tag("liga"), 0)  # With an fi ligature a name could not be searched for.
    document = QTextDocument()
    document.setDefaultFont(font)
    document.setDocumentMargin(0)
    document.setUseDesignMetrics(True)
    document.setDefaultStyleSheet(style)
    document.setHtml(f"<body>{html}</body>")
    document.setTextWidth(width)
    return document


def _flow(
    documents: list[QTextDocument], height: int
) -> Iterator[tuple[int, float, QTextDocument, QRectF]]:
    """The page, the top on it, the document and the part of it that goes there."""
    page, top = 0, 0.0
    for document in documents:
        size = document.size()
        if top and top + size.height() > height:
            page, top = page + 1, 0.0
        if size.height() <= height:
            yield page, top, document, QRectF(0, 0, size.width() + 1, size.height() + 1)
            top += size.height() + 10
            continue
        document.setPageSize(QSizeF(document.textWidth(), height))
        for part in range(document.pageCount()):
            yield page + part, 0, document, QRectF(0, part * height, size.width(), height)
        page, top = page + document.pageCount() - 1, height


def _draw(painter: QPainter, document: QTextDocument, top: float, part: QRectF) -> None:
    painter.save()
    painter.translate(0, top - part.top())
    document.drawContents(painter, part)
    painter.restore()


def _lacks_glyphs(document: QTextDocument) -> bool:
    blocks = (document.findBlockByNumber(number) for number in range(document.blockCount()))
    runs = (run for block in blocks for run in block.layout().glyphRuns(0, block.length()))
    return any(0 in run.glyphIndexes() for run in runs)
