"""QIDO-RS, WADO-RS and STOW-RS. Bodies are streamed, and redirects are never followed.

dicomweb-client is not used: it holds about five copies of a file in memory, accepts a multipart
body that was cut off, and escapes the `*` of a search, which some servers do not undo.
"""

import base64
import http.client
import json
import mmap
import re
import ssl
import tempfile
import unicodedata
import uuid
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from fnmatch import fnmatchcase
from pathlib import Path
from urllib.parse import quote, urlencode

from pydicom.dataset import Dataset

from mammoviewer.exchange.pacs.link import Link, LoginRefused, PacsError
from mammoviewer.exchange.pacs.studies import (
    MAX_STUDIES,
    Found,
    Outgoing,
    RemoteStudy,
    StudyQuery,
    refusal_in_words,
)
from mammoviewer.imaging.dicom.dataset import items, number, text

_PAGE = 100
_MAX_INSTANCES = 20_000
_MAX_JSON = 64_000_000
_CHUNK = 1 << 18
_PARTLY, _CONFLICT = 202, 409
_ESCAPED = re.compile(r"[^A-Za-z0-9_.~*-]+")
_JSON = "application/dicom+json"
_DICOM = 'multipart/related; type="application/dicom"'


def echo(link: Link) -> None:
    with _request(link, "GET", "studies?limit=1", {"Accept": _JSON}) as response:
        _datasets(link, response)


def find(link: Link, query: StudyQuery) -> Found:
    # The rest comes unasked. Asked for the count, Orthanc would copy a stale one from a file.
    asked, further = query.keys(), {"includefield": "StudyDescription,IssuerOfPatientID"}
    answers, complete = _search(link, "studies", asked | further, "StudyInstanceUID", MAX_STUDIES)
    escaped = {key: value for key, value in asked.items() if _ESCAPED.search(value)}
    if escaped and not answers and not _undoes_escapes(link, asked):
        if not all(map(_is_mostly_plain, escaped.values())):
            raise link.error(
                "cannot search for these letters over DICOMweb; search by patient ID, or use DIMSE"
            )
        keys = asked | {key: _ESCAPED.sub("*", value) for key, value in escaped.items()} | further
        answers, complete = _search(link, "studies", keys, "StudyInstanceUID", MAX_STUDIES)
        answers = [one for one in answers if all(_matches(one, *key) for key in escaped.items())]
    return Found([RemoteStudy.of(answer) for answer in answers], complete)


def _undoes_escapes(link: Link, keys: dict[str, str]) -> bool:
    """Repeat a search with its limit escaped, which Debian's Orthanc then cannot read as a number.

    Such a server would never find Müller or `A 1` as they are written.
    """
    path = f"studies?{_query(keys)}&limit=%31"
    with _request(link, "GET", path, {"Accept": _JSON}, also=400) as response:
        return response.status != 400


def _is_mostly_plain(value: str) -> bool:
    """Whether wildcards for its accents and spaces would leave a search for much the same."""
    letters = [letter for letter in value if letter.isalnum()]
    plain = sum(letter.isascii() for letter in letters)
    latin = all(c.isascii() or unicodedata.name(c, "").startswith("LATIN") for c in letters)
    return latin and plain >= max(2, len(letters) / 2)


def _query(keys: Mapping[str, object]) -> str:
    return urlencode(keys, quote_via=quote, safe="*,")


def _matches(answer: Dataset, keyword: str, pattern: str) -> bool:
    spellings = text(answer, keyword).casefold().split("=")
    return any(fnmatchcase(one, pattern.casefold().replace("[", "[[]")) for one in spellings)


def retrieve(link: Link, study: RemoteStudy, folder: Path) -> None:
    root = f"studies/{quote(study.uid, safe='')}"
    instances, complete = _search(link, f"{root}/instances", {}, "SOPInstanceUID", _MAX_INSTANCES)
    if not complete and len(instances) != study.instances:
        raise link.error(f"lists only the first {len(instances)} files of the study")
    for index, instance in enumerate(instances):
        link.report(index / len(instances), f"Receiving {index + 1} of {len(instances)} files")
        series, own = (
            quote(text(instance, key), safe="") for key in ("SeriesInstanceUID", "SOPInstanceUID")
        )
        accept = {"Accept": f"{_DICOM}; transfer-syntax=*"}
        with _request(link, "GET", f"{root}/series/{series}/instances/{own}", accept) as response:
            _save_part(link, response, folder / f"{index + 1}.dcm")


def send(link: Link, files: Sequence[Outgoing], stored: list[Outgoing]) -> None:
    for index, file in enumerate(files):
        link.report(index / len(files), f"Sending {index + 1} of {len(files)} files")
        boundary = uuid.uuid4().hex
        head = f"--{boundary}\r\nContent-Type: application/dicom\r\n\r\n".encode()
        tail = f"\r\n--{boundary}--\r\n".encode()
        headers = {
            "Accept": _JSON,
            "Content-Type": f"{_DICOM}; boundary={boundary}",
            "Content-Length": str(len(head) + file.size + len(tail)),
        }
        body = _upload(link, head, file, tail)
        with _request(link, "POST", "studies", headers, body, also=_CONFLICT) as response:
            _require_stored(link, response, file)
        stored.append(file)


def _require_stored(link: Link, response: http.client.HTTPResponse, file: Outgoing) -> None:
    """409 and 202 give their reasons in the body (PS3.18 10.5.3). 202 may be only a warning."""
    status, answers = response.status, []
    try:
        answers = _datasets(link, response)
    except PacsError:
        if status != _CONFLICT:
            raise
    reasons = [
        refusal_in_words(code) if (code := int(number(failed, "FailureReason"))) else "no reason"
        for answer in answers
        for failed in (*items(answer, "FailedSOPSequence"), *items(answer, "OtherFailuresSequence"))
    ]
    if reasons:
        raise link.error(f"refused {file.description} with {'; '.join(dict.fromkeys(reasons))}")
    if status == _CONFLICT:
        raise link.error(f"refused {file.description} with HTTP 409, and gave no reason")
    if status == _PARTLY and not any(items(a, "ReferencedSOPSequence") for a in answers):
        raise link.error(f"did not say that it stored {file.description} (HTTP 202)")


def _upload(link: Link, head: bytes, file: Outgoing, tail: bytes) -> Iterator[bytes]:
    yield head
    with file.path.open("rb") as source:
        while chunk := source.read(_CHUNK):
            link.touch()
            yield chunk
    yield tail


def _search(
    link: Link, resource: str, keys: dict[str, str], identity: str, most: int
) -> tuple[list[Dataset], bool]:
    """Every page, and whether that was all. A server may make its pages shorter than asked."""
    answers: dict[str, Dataset] = {}
    offset = 0
    while len(answers) <= most:
        query = _query(keys | {"limit": _PAGE, "offset": offset})
        with _request(link, "GET", f"{resource}?{query}", {"Accept": _JSON}) as response:
            page = _datasets(link, response)
            more = "additional results" in response.headers.get("Warning", "").lower()
        known = len(answers)
        answers |= {text(answer, identity): answer for answer in page}
        if len(answers) == known:
            # The end, or a server that ignores the offset.
            return list(answers.values()), not more and len(page) != _PAGE
        offset += len(page)
        link.report(0, f"Listed {len(answers)}")
    return list(answers.values())[:most], False


@contextmanager
def _request(
    link: Link,
    method: str,
    path: str,
    headers: dict[str, str],
    body: Iterable[bytes] | None = None,
    also: int = 200,
) -> Iterator[http.client.HTTPResponse]:
    """`also` is a status of failure that the caller reads itself."""
    server = link.server
    headers = headers | {"Host": server.url.netloc, "User-Agent": "MammoViewer"}
    if server.needs_password:
        login = base64.b64encode(f"{server.user}:{server.password}".encode()).decode()
        token = quote(server.password.strip(), safe="+/=")
        headers["Authorization"] = f"Bearer {token}" if server.token else f"Basic {login}"
    connection = http.client.HTTPConnection(*server.endpoint)
    connection.sock = link.connect()
    try:
        connection.request(method, f"{server.url.path.rstrip('/')}/{path}", body, headers)
        with connection.getresponse() as response:
            link.touch()
            if response.status != also:
                _require(link, response)
            yield response
    except TimeoutError as error:
        raise link.timed_out() from error
    except (http.client.HTTPException, ConnectionError, ssl.SSLError) as error:
        raise link.error("the connection broke off during the transfer") from error
    except OSError as error:  # The network is down, or the disk full.
        raise link.error(f"the transfer failed: {error.strerror}") from error
    finally:
        connection.close()


def _require(link: Link, response: http.client.HTTPResponse) -> None:
    status = response.status
    if status in (401, 403):
        cause = "refused the login" if link.server.needs_password else "needs a user or a token"
        raise LoginRefused(f"{link.server.name}: {cause} (HTTP {status})")
    if status // 100 == 3:
        raise link.error(f"redirects elsewhere (HTTP {status}); give its final address")
    if status == 404:
        raise link.error("has no such thing (HTTP 404); is the address its DICOMweb root?")
    if status // 100 != 2:
        raise link.error(f"refused the request: HTTP {status} {response.reason}")


def _chunks(link: Link, response: http.client.HTTPResponse) -> Iterator[bytes]:
    while chunk := response.read1(_CHUNK):
        link.touch()
        yield chunk
    if response.length:
        raise http.client.IncompleteRead(b"")


def _datasets(link: Link, response: http.client.HTTPResponse) -> list[Dataset]:
    body = bytearray()
    for chunk in _chunks(link, response):
        body += chunk
        if len(body) > _MAX_JSON:
            raise link.error(f"gave an answer of over {_MAX_JSON // 10**6} MB")
    try:
        data = json.loads(body) if body.strip() else []
        return [Dataset.from_json(item) for item in (data if isinstance(data, list) else [data])]
    except (ValueError, TypeError, KeyError, AttributeError) as error:
        raise link.error(
            "does not answer in DICOM JSON; is the address its DICOMweb root?"
        ) from error


def _save_part(link: Link, response: http.client.HTTPResponse, target: Path) -> None:
    """Keep the one part of a multipart body, if its closing boundary has arrived."""
    boundary = b"--" + (response.headers.get_boundary() or "").encode("latin-1")
    if boundary == b"--":
        raise link.error("answered without a DICOM file")
    with tempfile.TemporaryFile(dir=target.parent) as whole:
        whole.write(b"\r\n")
        for chunk in _chunks(link, response):
            whole.write(chunk)
        whole.flush()
        with mmap.mmap(whole.fileno(), 0, access=mmap.ACCESS_READ) as body:
            opening = body.find(b"\r\n" + boundary)
            start = body.find(b"\r\n\r\n", max(opening, 0) + 2) + 4
            end = body.find(b"\r\n" + boundary, start)
            if opening < 0 or start < 4 or end < 0:
                raise http.client.IncompleteRead(b"")
            with target.open("wb") as file:
                for at in range(start, end, _CHUNK):
                    link.touch()
                    file.write(body[at : min(at + _CHUNK, end)])
