"""The manual builds without a warning, and needs nothing outside its own folder."""

import json
import re
import subprocess
import sys
from html.parser import HTMLParser
from urllib.parse import urlsplit

import pytest

from tests.docs.pages import PAGES, ROOT


class Loaded(HTMLParser):
    """The addresses that a browser fetches to show a page. A link that one may click is not one."""

    def __init__(self, page):
        super().__init__()
        self.addresses = []
        self.feed(page.read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        names = ("src", "srcset", "data", "poster") if tag == "a" else ("src", "srcset", "href")
        self.addresses += [value for name, value in attributes if name in names]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    command = [sys.executable, "-m", "mkdocs", "build", "--strict", "--site-dir", folder]
    built = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert built.returncode == 0, built.stderr
    return folder


def test_a_page_loads_only_files_of_the_site(site):
    for page in PAGES:
        addresses = Loaded(site / f"{page.stem}.html").addresses
        assert addresses
        for address in addresses:
            parts = urlsplit(address)
            assert not parts.scheme and not parts.netloc, address
            assert not parts.path.startswith("/") and (site / parts.path).is_file(), address


def test_the_styles_load_nothing(site):
    styles = "".join(sheet.read_text("utf-8") for sheet in site.rglob("*.css"))
    assert set(re.findall(r"""url\(["']?([^:)]*)""", styles)) == {"data"}
    assert "@import" not in styles


def test_the_search_index_is_a_script_with_every_page(site):
    """A page on disk may load a script, but may not fetch a JSON file."""
    index = json.loads((site / "search/search_index.js").read_text("utf-8").partition("=")[2])
    found = {entry["location"].partition("#")[0] for entry in index["docs"]}
    assert found == {f"{page.stem}.html" for page in PAGES}


def test_every_picture_is_shown():
    text = "".join(page.read_text("utf-8") for page in [*PAGES, ROOT / "README.md"])
    shown = set(re.findall(r"pictures/([\w.-]+)\)", text))
    assert shown == {picture.name for picture in (ROOT / "docs" / "pictures").iterdir()}
