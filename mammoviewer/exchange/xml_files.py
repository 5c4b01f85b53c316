"""XML files from other people, read with no entities and a limit on their size."""

from pathlib import Path
from xml.etree.ElementTree import Element, ParseError

from defusedxml import ElementTree

from mammoviewer.exchange.text import FormatError, read_bytes

MAX_XML_BYTES = 100_000_000


def read_xml(path: Path) -> Element:
    try:
        return ElementTree.fromstring(read_bytes(path, MAX_XML_BYTES))
    except (ParseError, ValueError, LookupError) as error:
        raise FormatError(f"{path}: is not sound XML: {str(error)[:200]}") from error


def text_of(element: Element, child: str) -> str:
    """A child's text; empty if there is no such child."""
    return (element.findtext(child) or "").strip()
