"""C-ECHO, C-FIND, C-GET, C-MOVE and C-STORE, through pynetdicom."""

import itertools
import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

from pydicom import uid
from pydicom.dataset import Dataset
from pynetdicom import AE, AllStoragePresentationContexts, _config, build_context, build_role, evt
from pynetdicom.association import Association
from pynetdicom.presentation import PresentationContext

from mammoviewer.exchange.pacs.link import Link, PacsError
from mammoviewer.exchange.pacs.studies import (
    MAX_STUDIES,
    RETURNED,
    Found,
    Outgoing,
    RemoteStudy,
    StudyQuery,
    refusal_in_words,
)

# Its log would quote names, and what goes wrong reaches the user as a PacsError.
_config.LOG_HANDLER_LEVEL = "none"
_config.LOG_REQUEST_IDENTIFIERS = _config.LOG_RESPONSE_IDENTIFIERS = False
logging.getLogger("pynetdicom").setLevel(logging.CRITICAL)

_VERIFY = "1.2.840.10008.1.1"
_FIND, _MOVE, _GET = (f"1.2.840.10008.5.1.4.1.2.2.{n}" for n in (1, 2, 3))
_PENDING = (0xFF00, 0xFF01)
_STORED = (0x0000, 0xB000, 0xB006, 0xB007)
_PLAIN = [uid.ExplicitVRLittleEndian, uid.ImplicitVRLittleEndian]
_DECODABLE = (
    *_PLAIN,
    uid.DeflatedExplicitVRLittleEndian,
    uid.ExplicitVRBigEndian,
    uid.JPEGLosslessSV1,
    uid.JPEGLossless,
    uid.JPEGLSLossless,
    uid.JPEG2000Lossless,
    uid.JPEG2000MCLossless,
    uid.HTJ2KLossless,
    uid.HTJ2KLosslessRPCL,
    uid.RLELossless,
    uid.JPEGLSNearLossless,
    uid.JPEG2000,
    uid.JPEG2000MC,
    uid.HTJ2K,
    uid.JPEGExtended12Bit,
    uid.JPEGBaseline8Bit,
)
"""For C-MOVE. Of those that a server offers together the first is taken, so the lossy come last."""
# C-GET needs a context for each, so that the server can send every image as it is stored. The limit
# of 128 leaves room for the rarer ones in breast images only.
_RARER = (uid.JPEGLSNearLossless, uid.ExplicitVRBigEndian)
_COMPRESSED = (
    uid.JPEGLosslessSV1,
    uid.JPEGLossless,
    uid.JPEGLSLossless,
    uid.JPEG2000Lossless,
    uid.HTJ2KLossless,
    uid.RLELossless,
    uid.JPEG2000,
    uid.JPEGExtended12Bit,
    uid.JPEGBaseline8Bit,
)
_BREAST_IMAGES = (
    uid.DigitalMammographyXRayImageStorageForPresentation,
    uid.DigitalMammographyXRayImageStorageForProcessing,
    uid.BreastTomosynthesisImageStorage,
    uid.BreastProjectionXRayImageStorageForPresentation,
    uid.BreastProjectionXRayImageStorageForProcessing,
)
_IMAGES = (
    *_BREAST_IMAGES,
    uid.SecondaryCaptureImageStorage,
    uid.ComputedRadiographyImageStorage,
    uid.UltrasoundImageStorage,
    uid.UltrasoundMultiFrameImageStorage,
    uid.SegmentationStorage,
)
_OTHERS = (
    uid.DigitalXRayImageStorageForPresentation,
    uid.DigitalXRayImageStorageForProcessing,
    uid.MultiFrameGrayscaleWordSecondaryCaptureImageStorage,
    uid.MultiFrameTrueColorSecondaryCaptureImageStorage,
    uid.CTImageStorage,
    uid.MRImageStorage,
    uid.BasicTextSRStorage,
    uid.EnhancedSRStorage,
    uid.ComprehensiveSRStorage,
    uid.Comprehensive3DSRStorage,
    uid.MammographyCADSRStorage,
    uid.XRayRadiationDoseSRStorage,
    uid.KeyObjectSelectionDocumentStorage,
    uid.GrayscaleSoftcopyPresentationStateStorage,
    uid.EncapsulatedPDFStorage,
    uid.RawDataStorage,
    uid.UID("1.2.840.10008.5.1.4.1.1.66.7"),  # Label Map Segmentation
)


def echo(link: Link) -> None:
    with _association(link, [build_context(_VERIFY)], "C-ECHO") as association:
        _require(link, association.send_c_echo(), "the echo")


def find(link: Link, query: StudyQuery) -> Found:
    keys = query.keys()
    identifier = Dataset()
    if not "".join(keys.values()).isascii():
        identifier.SpecificCharacterSet = "ISO_IR 192"
    identifier.QueryRetrieveLevel = "STUDY"
    for keyword in RETURNED:
        setattr(identifier, keyword, keys.get(keyword))
    found = Found()
    with _association(link, [build_context(_FIND)], "searches") as association:
        for status, answer in association.send_c_find(identifier, _FIND):
            code = status.get("Status")
            if code in _PENDING and len(found.studies) < MAX_STUDIES:
                if answer is None:
                    raise link.error("gave an answer that cannot be read")
                found.studies.append(RemoteStudy.of(answer))
                link.report(0, f"Found {len(found.studies)} studies")
            elif found.studies and code in (*_PENDING, 0xFE00, 0xA700):
                # Servers end a list at their own limit with Cancel or Out of Resources.
                found.complete = False
                association.abort()
                break
            else:
                _require(link, status, "the search")
    return found


def retrieve(link: Link, study: RemoteStudy, folder: Path) -> None:
    identifier = Dataset()
    identifier.QueryRetrieveLevel, identifier.StudyInstanceUID = "STUDY", study.uid
    numbers, received = itertools.count(1), []
    failures: list[OSError] = []

    def store(event: evt.Event) -> int:
        path = folder / f"{next(numbers)}.dcm"
        try:
            path.write_bytes(event.encoded_dataset())
        except OSError as error:
            failures.append(error)
            return 0xA700
        received.append(path)
        share = min(len(received) / (study.instances or len(received) + 1), 1)
        link.report(share, f"Received {len(received)} of {study.instances or 'the'} files")
        return 0

    move = bool(link.server.move_port)
    storage = [build_context(kind, [*_PLAIN]) for kind in _IMAGES + _OTHERS]
    storage += [build_context(kind, syntax) for kind in _IMAGES for syntax in _COMPRESSED]
    storage += [build_context(kind, syntax) for kind in _BREAST_IMAGES for syntax in _RARER]
    roles = [build_role(kind, scp_role=True) for kind in _IMAGES + _OTHERS]
    opening = (
        _association(link, [build_context(_MOVE)], "C-MOVE")
        if move
        else _association(link, [build_context(_GET), *storage], "C-GET (try C-MOVE)", store, roles)
    )
    with opening as association, _listening(link, association, store) if move else nullcontext():
        *_, (status, _) = (
            association.send_c_move(identifier, link.server.own_ae_title, _MOVE)
            if move
            else association.send_c_get(identifier, _GET)
        )
        if failures:
            raise PacsError(f"{folder.parent}: cannot be written: {failures[0].strerror}")
        if status.get("Status") == 0xA801:
            raise link.error(f"does not know {link.server.own_ae_title} as a C-MOVE destination")
        if failed := status.get("NumberOfFailedSuboperations"):
            raise link.error(f"could not send {failed} of the study's files")
        _require(link, status, "the transfer", (0x0000, 0xB000))
        if len(received) < (status.get("NumberOfCompletedSuboperations") or 0):
            raise link.error("says that it sent more files than arrived here")


def send(link: Link, files: Sequence[Outgoing], stored: list[Outgoing]) -> None:
    needed = dict.fromkeys((file.sop_class, _syntaxes(file)) for file in files)
    if len(needed) > 128:
        raise link.error("one transfer can hold at most 128 kinds of file")
    contexts = [build_context(kind, list(syntaxes)) for kind, syntaxes in needed]
    with _association(link, contexts, "") as association:
        accepted = {
            (c.abstract_syntax, c.transfer_syntax[0]) for c in association.accepted_contexts
        }
        for file in files:
            if not any((file.sop_class, syntax) in accepted for syntax in _syntaxes(file)):
                raise link.error(f"does not accept {file.kind} in {file.syntax.name}")
        for index, file in enumerate(files):
            link.report(index / len(files), f"Sending {index + 1} of {len(files)} files")
            if not association.is_established:
                raise link.error("broke off the transfer")
            try:
                status = association.send_c_store(file.path)
            except (ValueError, AttributeError) as error:
                raise link.error(f"{file.path.name} cannot be encoded for sending") from error
            _require(link, status, file.description, _STORED, refusal_in_words)
            stored.append(file)


def _syntaxes(file: Outgoing) -> tuple[uid.UID, ...]:
    """The syntaxes to offer. Implicit VR stays, as a value may be too long for explicit VR."""
    return tuple(_PLAIN) if file.syntax == uid.ExplicitVRLittleEndian else (file.syntax,)


@contextmanager
def _association(
    link: Link,
    contexts: list[PresentationContext],
    service: str,
    store: Callable[[evt.Event], int] | None = None,
    roles: Sequence[Any] = (),
) -> Iterator[Association]:
    """Open an association. With a `service`, the first context must be accepted."""
    server, (host, port) = link.server, link.server.endpoint
    opened: list[evt.Event] = []
    try:
        association = _entity(link).associate(
            host,
            port,
            contexts,
            server.ae_title,
            ext_neg=list(roles),
            tls_args=(link.tls_context(), host) if server.tls else None,
            evt_handlers=[*_handlers(link, store), (evt.EVT_CONN_OPEN, opened.append)],
        )
    except (OSError, UnicodeError):
        association = None
    if association is None or not opened:
        link.connect().close()  # pynetdicom only logs why it could not connect. This raises it.
        raise link.error(f"cannot be reached at {server.address}")
    answer = association.acceptor.primitive
    if association.is_rejected and answer is not None:
        raise link.error(
            f"refused the association: {answer.reason_str.lower()}"
            f" (we called {server.ae_title} as {server.own_ae_title})"
        )
    if not association.is_established and not association.rejected_contexts:
        hint = "does it need our certificate?" if server.tls else "is it DICOM, and without TLS?"
        raise link.error(f"closed the connection at once; {hint}")
    try:
        offered = [context.abstract_syntax for context in association.accepted_contexts]
        if service and contexts[0].abstract_syntax not in offered:
            raise link.error(f"does not offer {service} to {server.own_ae_title}")
        yield association
        association.release()
    finally:
        if association.is_established:
            association.abort()


@contextmanager
def _listening(
    link: Link, association: Association, store: Callable[[evt.Event], int]
) -> Iterator[None]:
    """Takes files for as long as a C-MOVE lasts, on the interface that reaches the server."""
    entity, port = _entity(link), link.server.move_port
    entity.require_called_aet = True
    kinds = {
        *(str(context.abstract_syntax) for context in AllStoragePresentationContexts),
        *_OTHERS,
    }
    try:
        entity.start_server(
            (association.requestor.address, port),
            block=False,
            ssl_context=link.tls_context(listening=True) if link.server.tls else None,
            evt_handlers=_handlers(link, store),
            contexts=[build_context(kind, [*_DECODABLE]) for kind in kinds],
        )
    except OSError as error:
        raise link.error(f"cannot listen on port {port} for C-MOVE: {error.strerror}") from error
    try:
        yield
    finally:
        entity.shutdown()


def _entity(link: Link) -> AE:
    entity = AE(link.server.own_ae_title)
    entity.connection_timeout = entity.acse_timeout = link.server.timeout + 1
    # These two would count a whole file's transfer. The link times silence instead.
    entity.dimse_timeout = entity.network_timeout = None
    entity.maximum_pdu_size = 131_072
    return entity


def _handlers(link: Link, store: Callable[[evt.Event], int] | None) -> list[Any]:
    return [
        (evt.EVT_CONN_OPEN, lambda event: link.hold(event.assoc.dul.socket.socket)),
        (evt.EVT_DATA_RECV, link.touch),
        (evt.EVT_DATA_SENT, link.touch),
        *([(evt.EVT_C_STORE, store)] if store else []),
    ]


def _require(
    link: Link,
    status: Dataset,
    what: str,
    good: tuple[int, ...] = (0,),
    in_words: Callable[[int], str] = "status {:04X}".format,
) -> None:
    code = status.get("Status")
    if code is None:
        # Some servers accept any association, and hang up on a stranger's first request.
        hint = "" if link.state[0] else f"; it may not know us as {link.server.own_ae_title}"
        raise link.error(f"the connection broke off during {what}{hint}")
    if code not in good:
        comment = f": {status.ErrorComment}" if status.get("ErrorComment") else ""
        raise link.error(f"refused {what} with {in_words(code)}{comment}")
