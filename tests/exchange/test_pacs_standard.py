"""What other archives than Orthanc may do, from servers on loopback that follow the standard."""

import contextlib
import datetime
import ipaddress
import json
import ssl
from dataclasses import replace
from urllib.parse import parse_qs, urlsplit

import imagecodecs
import numpy as np
import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from pydicom import dcmread, dcmwrite, uid
from pydicom.encaps import encapsulate
from pynetdicom import AE, build_context, evt, sop_class

from mammoviewer.cli.run import run_command
from mammoviewer.exchange.pacs import client, dimse, servers
from mammoviewer.exchange.pacs.link import Link, PacsError
from mammoviewer.exchange.pacs.priors import missing_priors
from mammoviewer.exchange.pacs.servers import Server
from mammoviewer.exchange.pacs.studies import Outgoing, RemoteStudy, StudyQuery
from mammoviewer.imaging.dicom.pixels import check_pixels
from mammoviewer.imaging.errors import ImageError
from mammoviewer.imaging.read import read_mammogram
from mammoviewer.project.store import Project
from tests.archive import PASSWORD, free_port, orthanc, relayed, web_service, write_study  # noqa: F401


def in_syntax(path, syntax):
    dataset = dcmread(path)
    pixels = dataset.pixel_array
    dataset.file_meta.TransferSyntaxUID = syntax
    if syntax == uid.JPEGLSNearLossless:
        dataset.PixelData = encapsulate([imagecodecs.jpegls_encode(pixels, level=2)])
        dataset["PixelData"].VR, dataset["PixelData"].is_undefined_length = "OB", True
    elif syntax == uid.ExplicitVRBigEndian:
        dataset.PixelData = pixels.astype(">u2").tobytes()
    dcmwrite(path, dataset, enforce_file_format=True)
    return dcmread(path)


@contextlib.contextmanager
def archive_of(dataset, move):
    """Sends its one file as it is stored, or not at all."""
    port, stored = free_port(), (dataset.SOPClassUID, dataset.file_meta.TransferSyntaxUID)

    def send(event):
        if move:
            yield "127.0.0.1", port, {"contexts": [build_context(*stored)]}
        yield 1
        yield 0xFF00, dataset

    entity = AE("ARCHIVE")
    entity.add_supported_context(sop_class.StudyRootQueryRetrieveInformationModelMove)
    entity.add_supported_context(sop_class.StudyRootQueryRetrieveInformationModelGet)
    entity.add_supported_context(*stored, scu_role=False, scp_role=True)
    handlers = [(evt.EVT_C_MOVE, send), (evt.EVT_C_GET, send)]
    listening = entity.start_server(("127.0.0.1", 0), block=False, evt_handlers=handlers)
    try:
        address = f"127.0.0.1:{listening.server_address[1]}"
        yield Server("archive", address, "ARCHIVE", move_port=port * move)
    finally:
        entity.shutdown()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("syntax", "move", "error"),
    [
        (uid.JPEGLSNearLossless, True, 2),
        (uid.ExplicitVRBigEndian, True, 0),
        (uid.DeflatedExplicitVRLittleEndian, True, 0),
        (uid.JPEGLSNearLossless, False, 2),
        (uid.ExplicitVRBigEndian, False, 0),
    ],
)
def test_rarer_syntaxes_arrive_as_they_are_stored(syntax, move, error, tmp_path):
    source = write_study(tmp_path / "source")[0]
    plain = read_mammogram(source).pixels.astype(int)
    dataset = in_syntax(source, syntax)
    with archive_of(dataset, move) as server:
        (path,) = client.retrieve(server, RemoteStudy.of(dataset), tmp_path).values()
    assert dcmread(path).file_meta.TransferSyntaxUID == syntax
    assert np.abs(read_mammogram(path).pixels - plain).max() == error


def test_c_move_takes_just_the_syntaxes_that_are_decoded(tmp_path):
    path = write_study(tmp_path)[0]
    dataset, refused = dcmread(path), set()
    for syntax in uid.AllTransferSyntaxes:
        dataset.file_meta.TransferSyntaxUID = syntax
        try:
            check_pixels(path, dataset)
        except ImageError as error:
            refused |= {syntax} if "transfer syntax" in str(error) else set()
    assert set(dimse._DECODABLE) == set(uid.AllTransferSyntaxes) - refused


@pytest.mark.parametrize("decodes", [True, False])
@pytest.mark.parametrize("name", ["山田", "Иванова, Анна", "Παπά", "محمد", "山田, Hanako", "Ö"])
def test_a_search_for_a_name_never_asks_for_other_patients(name, decodes):
    asked = []

    def answer(path, _):
        asked.append(parse_qs(urlsplit(path).query).get("PatientName"))
        return (400 if "limit=%" in path and not decodes else 204), {}, b""

    with web_service(answer) as server:
        if decodes:
            assert client.find(server, StudyQuery(name)).studies == []
        else:
            with pytest.raises(PacsError, match="cannot search for these letters"):
                client.find(server, StudyQuery(name))
    assert asked and all(names == [name.replace(", ", "*^") + "*"] for names in asked)


def stow_answer(tag, *reasons, reason_tag="00081197"):
    entries = [{reason_tag: {"vr": "US", "Value": [reason]}} for reason in reasons]
    return json.dumps({tag: {"vr": "SQ", "Value": entries}}).encode()


@pytest.mark.parametrize(
    ("status", "body", "message"),
    [
        (409, stow_answer("00081198", 0xC122), "C122, it does not take this transfer syntax"),
        (409, stow_answer("00081198", 0x0122), "0122, it does not take this kind of object"),
        (409, stow_answer("0008119A", 0xA710, 0xC001), "out of space.*C001, it cannot understand"),
        (409, stow_answer("00081198", 0x1234), r"status 1234\. "),
        (409, b"<html>Conflict</html>", "HTTP 409, and gave no reason"),
        (409, b"", "HTTP 409, and gave no reason"),
        (202, stow_answer("00081198", 0xA900), "A900, the content does not match"),
        (202, b"{}", "did not say that it stored"),
    ],
)
def test_a_refused_file_comes_with_its_reason(status, body, message, tmp_path):
    files = [Outgoing.of_file(write_study(tmp_path)[0])]
    with (
        web_service(lambda *_: (status, {}, body)) as server,
        pytest.raises(PacsError, match=f"{message}.*confirmed 0 of 1"),
    ):
        client.send(server, files)


def test_a_file_that_is_stored_with_a_warning_counts_as_sent(tmp_path):
    files, confirmed = [Outgoing.of_file(write_study(tmp_path)[0])], []
    body = stow_answer("00081199", 0xB000, reason_tag="00081196")
    with web_service(lambda *_: (202, {}, body)) as server:
        client.send(server, files, confirmed=confirmed)
    assert confirmed == files


def certificate(path, issuer=None, *, days=1):
    """As a plain `openssl req` makes it: without key usage or key identifiers."""
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, path.stem)])
    issuer_name, issuer_key = issuer or (name, key)
    now, day = datetime.datetime.now(datetime.UTC), datetime.timedelta(1)
    host = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))])
    made = (
        x509.CertificateBuilder(
            issuer_name, name, key.public_key(), 1, now - 9 * day, now + days * day
        )
        .add_extension(host if issuer else x509.BasicConstraints(True, None), critical=False)
        .sign(issuer_key, hashes.SHA256())
    )
    pem, plain = serialization.Encoding.PEM, serialization.NoEncryption()
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, plain)
    path.write_bytes(made.public_bytes(pem) + (private if issuer else b""))
    return name, key


def test_a_hospitals_own_authority_passes_python_3_13(tmp_path, monkeypatch):
    usual = ssl.create_default_context

    def as_in_3_13(*arguments, **options):
        context = usual(*arguments, **options)
        context.verify_flags |= ssl.VERIFY_X509_STRICT | ssl.VERIFY_X509_PARTIAL_CHAIN
        return context

    def echo(own, host="127.0.0.1", ca_file=""):
        front = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        front.load_cert_chain(tmp_path / own)
        with web_service(lambda *_: (204, {}, b"")) as plain, relayed(plain, tls=front) as server:
            address = f"https://{host}:{server.endpoint[1]}"
            client.echo(replace(server, address=address, ca_file=ca_file))

    monkeypatch.setattr(ssl, "create_default_context", as_in_3_13)
    ca = str(tmp_path / "ca.pem")
    authority = certificate(tmp_path / "ca.pem")
    certificate(tmp_path / "good.pem", authority)
    certificate(tmp_path / "expired.pem", authority, days=-1)
    certificate(tmp_path / "foreign.pem", certificate(tmp_path / "other.pem"))
    echo("good.pem", ca_file=ca)
    for own, host, cause in (
        ("expired.pem", "127.0.0.1", "expired"),
        ("foreign.pem", "127.0.0.1", "issuer"),
        ("good.pem", "localhost", "mismatch"),
    ):
        with pytest.raises(PacsError, match=f"not trusted.*{cause}"):
            echo(own, host, ca)
    monkeypatch.setenv("SSL_CERT_FILE", ca)  # Among the system's authorities, the check stays.
    with pytest.raises(PacsError, match=r"not trusted: (Missing|Basic|CA cert).*needs its CA file"):
        echo("good.pem")
    link = Link(Server("move", "127.0.0.1:104", "A", tls=True, ca_file=ca))
    listening = link.tls_context(listening=True)
    assert listening.verify_mode == ssl.CERT_REQUIRED
    assert not listening.verify_flags & ssl.VERIFY_X509_STRICT


def listed(number, date, patient="P1", issuer="H", modalities="MG"):
    values = {
        "0020000D": ("UI", [f"1.2.{number}"]),
        "00100020": ("LO", [patient]),
        "00100021": ("LO", [issuer]),
        "00080020": ("DA", [date]),
        "00080061": ("CS", modalities.split()),
    }
    return {tag: {"vr": vr, "Value": value} for tag, (vr, value) in values.items()}


def test_priors_are_the_same_patients_earlier_mammograms(tmp_path):
    rows = [
        listed(0, "20260312"),
        listed(1, "20240305", modalities="MG SR"),
        listed(2, "20220101"),
        listed(3, "20270101"),
        listed(4, "20240305", issuer="ELSEWHERE"),
        listed(5, "20240305", issuer=""),  # It could be either patient's.
        listed(6, "20240305", patient="p1"),
        listed(7, "20240305", modalities="US"),
        listed(8, ""),
    ]
    with web_service(lambda *_: (200, {}, json.dumps(rows).encode())) as server:
        study = next(s for s in client.find(server, StudyQuery()).studies if s.uid == "1.2.0")
        priors = missing_priors(server, [study], tmp_path / "p.mvproj")
    assert [prior.uid for prior in priors] == ["1.2.2", "1.2.1"]
    for patient_id in ("", "ANONYMOUS", "P*"):  # The server is gone, so none is searched for.
        assert missing_priors(server, [replace(study, patient_id=patient_id)], tmp_path) == []


@pytest.mark.slow
@pytest.mark.parametrize("protocol", ["dimse", "web"])
def test_the_command_offers_priors_and_retrieves_them(
    orthanc,  # noqa: F811
    protocol,
    tmp_path,
    capsys,
    monkeypatch,
):
    patient, project = f"PRIORS-{protocol}", tmp_path / "p.mvproj"
    for date, issuer in (("20260312", "H"), ("20240305", "H"), ("20220101", "ELSEWHERE")):
        orthanc.put(write_study(tmp_path, patient, date, IssuerOfPatientID=issuer)[:1])
    servers.save_servers({"archive": getattr(orthanc, protocol)})
    monkeypatch.setenv(servers.PASSWORD_VARIABLE, PASSWORD)

    def retrieve(*more):
        query = ("--patient-id", patient, "--since", "2026-01-01", "--project", str(project))
        assert run_command("pacs", ["retrieve", "archive", *query, *more]) == 0
        with Project(project) as opened:
            dates = sorted(record.header.study_date for record in opened.images.all())
        return dates, capsys.readouterr().err

    dates, notes = retrieve()
    assert dates == ["2026-03-12"]
    assert "1 prior" in notes and "--priors" in notes and "2024-03-05" in notes
    assert retrieve("--priors")[0] == ["2024-03-05", "2026-03-12"]
    assert "prior" not in retrieve()[1].replace(patient, "")
