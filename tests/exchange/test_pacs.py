import contextlib
import datetime
import json
import os
import socket
import ssl
import threading
import time
from dataclasses import replace
from urllib.parse import parse_qs, urlsplit

import pytest
import trustme
from pydicom import dcmread

from mammoviewer.cli.run import run_command
from mammoviewer.domain.finding import Finding, Kind
from mammoviewer.domain.outline import Outline
from mammoviewer.domain.reading import Edit, Reader
from mammoviewer.errors import Cancelled, UserError
from mammoviewer.exchange.pacs import client, dimse, servers
from mammoviewer.exchange.pacs import transfer as pacs
from mammoviewer.exchange.pacs.link import PacsError
from mammoviewer.exchange.pacs.servers import Server
from mammoviewer.exchange.pacs.studies import Outgoing, StudyQuery
from mammoviewer.project.store import Project
from tests.archive import (
    PASSWORD,
    USER,
    Orthanc,
    free_port,
    orthanc,  # noqa: F401
    relayed,
    web_service,
    write_study,
)

both = pytest.mark.parametrize("protocol", ["dimse", "web"])


@pytest.fixture(scope="module")
def archive(orthanc, tmp_path_factory):  # noqa: F811
    folder = tmp_path_factory.mktemp("studies")
    orthanc.put(write_study(folder, "ONE", "20260312", PatientName="Müller^Zoë"))
    orthanc.put(write_study(folder, "ONE", "20240305", PatientName="Müller^Zoë")[:1])
    orthanc.put(write_study(folder, "TWO 2", "20260101", PatientName="山田^花子")[:1])
    return orthanc


@pytest.fixture
def study(archive):
    return client.find(archive.web, StudyQuery(patient_id="ONE")).studies[0]


def command(*arguments):
    return run_command("pacs", [str(argument) for argument in arguments])


@pytest.mark.slow
@pytest.mark.parametrize("protocol", ["dimse", "move", "web"])
def test_find_retrieve_annotate_send_and_retrieve_the_annotations(
    archive, protocol, tmp_path, monkeypatch, capsys
):
    patient, server = f"TRIP-{protocol}", getattr(archive, protocol)
    archive.put(write_study(tmp_path / "source", patient))
    monkeypatch.setenv(servers.PASSWORD_VARIABLE, PASSWORD)
    login = ("--user", USER) if server.web else ("--ae-title", "ARCHIVE")
    assert command("add", "a", server.address, *login, "--move-port", server.move_port) == 0
    assert command("echo", "A") == 0
    capsys.readouterr()
    assert command("find", "a", "--patient-id", patient, "--json") == 0
    assert [s["instances"] for s in json.loads(capsys.readouterr().out)] == [4]

    first, second = tmp_path / "first.mvproj", tmp_path / "second.mvproj"
    assert command("retrieve", "a", "--patient-id", patient, "--project", first) == 0
    outline = Outline.polygon([(20.25, 30), (90, 35.5), (60, 99)])
    finding = Finding(outline, Kind.MASS, descriptors={"margin": "spiculated"})
    with Project(first) as project:
        record = next(r for r in project.images.all() if r.header.label == "LMLO")
        reading = project.readings.get(record.id, Reader("r1", "Ann"))
        project.readings.apply(reading, Edit("Draw", (finding,)))

    assert command("send", "a", "--project", first) == 1
    shown = capsys.readouterr().out
    assert server.address in shown and patient in shown and "Segmentation" in shown
    assert archive.modalities(patient) == ["MG"] * 4
    assert command("send", "a", "--project", first, "--yes") == 0
    assert archive.modalities(patient) == ["MG"] * 4 + ["PR", "SEG", "SR"]

    for path in (first, second, second):
        assert command("retrieve", "a", "--patient-id", patient, "--project", path) == 0
        with Project(path) as project:
            found = [
                (record.header.label, reading.findings)
                for record in project.images.all()
                for reading in project.readings.of_image(record.id)
            ]
            assert (project.images.count(), found) == (4, [("LMLO", (finding,))])
    assert PASSWORD not in servers.servers_file().read_text()


@pytest.mark.slow
@both
def test_search_keys(archive, protocol):
    def found(**keys):
        studies = client.find(getattr(archive, protocol), StudyQuery(**keys)).studies
        return [(study.patient_name, study.date) for study in studies]

    new, old = ("Müller Zoë", "2026-03-12"), ("Müller Zoë", "2024-03-05")
    assert found(name="mül") == found(name="Mü, Zo", modality="mg") == [new, old]
    assert found(patient_id="TWO 2") == [("山田 花子", "2026-01-01")]
    if protocol == "web":  # This Orthanc could find the name only by listing every patient.
        with pytest.raises(PacsError, match="cannot search for these letters"):
            found(name="山田")
    else:
        assert found(name="山田") == [("山田 花子", "2026-01-01")]
    assert found(patient_id=" ONE ", since=datetime.date(2025, 1, 1)) == [new]
    assert found(patient_id="ONE", until=datetime.date(2025, 1, 1)) == [old]
    assert found(name="Möl") == []
    empty = client.find(getattr(archive, protocol), StudyQuery(patient_id="NOBODY"))
    assert (empty.studies, empty.message) == ([], "No study matches.")


@pytest.mark.slow
@pytest.mark.parametrize("protocol", ["dimse", "move", "web"])
def test_a_compressed_mammogram_travels_unchanged(archive, protocol, data, tmp_path):
    server, path = getattr(archive, protocol), data / "dicom/mg/ge_essential_rmlo.dcm"
    original = dcmread(path)
    client.send(server, [Outgoing.of_file(path)])
    (study,) = client.find(server, StudyQuery(study_uid=original.StudyInstanceUID)).studies
    (back,) = map(dcmread, client.retrieve(server, study, tmp_path).values())
    assert back.file_meta.TransferSyntaxUID == original.file_meta.TransferSyntaxUID
    assert back.PixelData == original.PixelData


@pytest.mark.slow
def test_refusals_name_their_cause(archive, study, tmp_path):
    cases = {
        "refused the association: called ae title not recognised": replace(
            archive.dimse, ae_title="OTHER"
        ),
        "cannot be reached.*refused": replace(archive.dimse, address=f"127.0.0.1:{free_port()}"),
        "refused the login": replace(archive.web, password="wrong"),
        "needs a user": replace(archive.web, user=""),
        "DICOMweb root": replace(archive.web, address=archive.web.address + "/wrong"),
        "may not know us as STRANGER": replace(archive.dimse, own_ae_title="STRANGER"),
    }
    for message, server in cases.items():
        with pytest.raises(PacsError, match=f"archive: .*{message}.*Nothing was imported"):
            pacs.retrieve(server, study, tmp_path / "p.mvproj")
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
@both
@pytest.mark.parametrize(("stall", "message"), [(False, "broke off"), (True, "timed out")])
def test_a_transfer_that_ends_halfway_imports_nothing(
    archive, study, protocol, stall, message, tmp_path
):
    path, texts = tmp_path / "p.mvproj", set()
    Project(path, create=True).close()
    with relayed(getattr(archive, protocol), after=600_000, stall=stall) as server:
        server = replace(server, timeout=3 if stall else 30)
        with pytest.raises(PacsError, match=f"{message}.*Nothing was imported"):
            pacs.retrieve(server, study, path, lambda _, text: texts.add(text))
    assert not stall or texts & {"Received 2 of 4 files", "Receiving 3 of 4 files"}
    with Project(path) as project:
        assert project.images.count() == 0
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.slow
@both
def test_cancel_ends_a_stalled_transfer_and_its_threads(archive, study, protocol, tmp_path):
    def progress(done, text):
        if done > 0.3:
            raise Cancelled

    with relayed(getattr(archive, protocol), after=600_000, stall=True) as server:
        with pytest.raises(Cancelled):
            pacs.retrieve(replace(server, timeout=3000), study, tmp_path / "p.mvproj", progress)
        deadline = time.monotonic() + 30
        while any(
            t.name == "PACS" or "pynetdicom" in type(t).__module__ for t in threading.enumerate()
        ):
            assert time.monotonic() < deadline
            time.sleep(0.05)
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
@both
def test_a_send_that_is_cut_says_how_far_it_came(archive, protocol, tmp_path):
    files = [Outgoing.of_file(path) for path in write_study(tmp_path, f"CUT-{protocol}")]
    with (
        relayed(getattr(archive, protocol), after=600_000, upstream=True) as server,
        pytest.raises(PacsError, match=r"broke off.*confirmed 2 of 4 files.*2 files of .*CUT-"),
    ):
        client.send(server, files)
    assert archive.modalities(f"CUT-{protocol}") == ["MG"] * 2


@pytest.mark.parametrize("address", ["127.0.0.1:{}", "http://127.0.0.1:{}"])
def test_a_silent_server_times_out(address):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        server = Server("mute", address.format(silent.getsockname()[1]), "X", timeout=0.3)
        with pytest.raises(PacsError, match=r"mute: timed out: no answer for 0\.3 seconds"):
            client.find(server, StudyQuery())


@pytest.mark.slow
def test_a_long_list_is_cut_and_says_so(archive, monkeypatch):
    monkeypatch.setattr(dimse, "MAX_STUDIES", 1)
    found = client.find(archive.dimse, StudyQuery(patient_id="ONE"))
    assert len(found.studies) == 1 and "Only the first 1" in found.message


@pytest.mark.slow
def test_a_study_with_a_file_missing_is_not_imported(archive, study, tmp_path):
    with pytest.raises(PacsError, match="sent 4 of the study's 5 files"):
        pacs.retrieve(archive.web, replace(study, instances=5), tmp_path / "p.mvproj")
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
def test_retrieve_refuses_to_guess_among_studies(archive, tmp_path, capsys):
    servers.save_servers({"archive": archive.dimse})
    arguments = ("retrieve", "archive", "--project", tmp_path / "p.mvproj", "--patient-id")
    assert command(*arguments, "ONE") == command(*arguments, "NOBODY") == 1
    first, second = capsys.readouterr().err.splitlines()
    assert "2 studies match" in first and "No study matches" in second
    assert command(*arguments, "ONE", "--all") == 0
    with Project(tmp_path / "p.mvproj") as project:
        assert project.images.count() == 5


@pytest.mark.parametrize(
    ("total", "page", "obeys_offset", "listed", "complete"),
    [
        (0, 100, True, 0, True),
        (100, 100, True, 100, True),
        (250, 100, True, 250, True),
        (95, 30, True, 95, True),
        (1200, 100, True, 1000, False),
        (20, 100, False, 20, True),
        (95, 30, False, 30, False),
    ],
)
def test_pages_are_followed(total, page, obeys_offset, listed, complete):
    def answer(path, _):
        start = int(parse_qs(urlsplit(path).query)["offset"][0]) * obeys_offset
        numbers = range(start, min(start + page, total))
        rows = [{"0020000D": {"vr": "UI", "Value": [f"1.2.{n}"]}} for n in numbers]
        more = {"Warning": "299 x: There are 9 additional results that can be requested"}
        headers = more if start + page < total else {}
        return (200, headers, json.dumps(rows).encode()) if rows else (204, {}, b"")

    with web_service(answer) as server:
        found = client.find(server, StudyQuery())
    assert (len({study.uid for study in found.studies}), found.complete) == (listed, complete)


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        ((200, {}, b"<html>Log in</html>"), "does not answer in DICOM JSON"),
        ((302, {"Location": "/elsewhere"}, b""), "redirects elsewhere"),
        ((503, {}, b""), "HTTP 503"),
        ((200, {"Content-Length": "99"}, b"[]"), "broke off"),
    ],
)
def test_odd_answers_to_a_search(reply, message):
    with web_service(lambda *_: reply) as server, pytest.raises(PacsError, match=message):
        client.find(server, StudyQuery())


def test_a_file_that_the_service_rejects_is_not_called_sent(tmp_path):
    failed = {"00081198": {"vr": "SQ", "Value": [{"00081197": {"vr": "US", "Value": [0xA700]}}]}}
    files = [Outgoing.of_file(write_study(tmp_path)[0])]
    with (
        web_service(lambda *_: (202, {}, json.dumps(failed).encode())) as server,
        pytest.raises(PacsError, match=r"A700.*confirmed 0 of 1"),
    ):
        client.send(server, files)


def test_a_cut_file_is_never_sent(data, tmp_path):
    for whole in (write_study(tmp_path)[0], data / "dicom/mg/ge_essential_rmlo.dcm"):
        (tmp_path / "cut.dcm").write_bytes(whole.read_bytes()[:-9000])
        with pytest.raises(UserError, match=r"cut\.dcm: .*cut off"):
            Outgoing.of_file(tmp_path / "cut.dcm")


def test_a_token_is_sent_as_a_bearer():
    def answer(_, headers):
        return (204 if headers["Authorization"] == "Bearer a.b-c_d=" else 401), {}, b""

    with web_service(answer) as server:
        client.echo(replace(server, token=True, password="a.b-c_d="))
        with pytest.raises(PacsError, match="refused the login"):
            client.echo(replace(server, token=True, password="other"))


@pytest.mark.slow
def test_tls_is_verified(tmp_path):
    authority, names = trustme.CA(key_type=trustme.KeyType.RSA), ("ca", "other", "theirs", "ours")
    ca, other, theirs, ours = (str(tmp_path / f"{name}.pem") for name in names)
    authority.cert_pem.write_to_path(ca)
    trustme.CA().cert_pem.write_to_path(other)
    for path in (theirs, ours):
        issued = authority.issue_cert("127.0.0.1", key_type=trustme.KeyType.RSA)
        issued.private_key_and_cert_chain_pem.write_to_path(path)
    secured = Orthanc(
        tmp_path,
        DicomTlsEnabled=True,
        DicomTlsCertificate=theirs,
        DicomTlsPrivateKey=theirs,
        DicomTlsTrustedCertificates=ca,
    )
    # With HTTPS of its own, Debian's Orthanc crashes on any DICOMweb request.
    front = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    front.load_cert_chain(theirs)
    with contextlib.closing(secured), relayed(secured.web, tls=front) as web:
        web = replace(web, address=web.address.replace("http", "https"), ca_file=ca)
        get = replace(secured.dimse, tls=True, ca_file=ca, certificate=ours)
        move = replace(get, move_port=secured.move_port)
        files = [Outgoing.of_file(path) for path in write_study(tmp_path / "study")]
        client.send(web, files[:2])
        client.send(get, files[2:])
        for index, server in enumerate((web, get, move)):
            (study,) = client.find(server, StudyQuery()).studies
            assert len(pacs.retrieve(server, study, tmp_path / f"{index}.mvproj").image_ids) == 4
        for server in (web, get):
            misnamed = server.address.replace("127.0.0.1", "localhost")
            for change in ({"ca_file": ""}, {"ca_file": other}, {"address": misnamed}):
                with pytest.raises(PacsError, match="certificate is not trusted"):
                    client.echo(replace(server, **change))
        with pytest.raises(PacsError, match="certificate"):
            client.echo(replace(get, certificate=""))
        with pytest.raises(PacsError, match="TLS"):
            client.echo(secured.dimse)


@pytest.mark.parametrize(
    ("address", "settings", "message"),
    [
        ("https://ann:pw@pacs.invalid/dw", {}, "must not hold a user or a password"),
        ("https://pacs.invalid/dw?token=pw", {}, "must be host:port"),
        ("http://pacs.invalid/dw", {"user": "ann"}, "would travel unencrypted"),
        ("ftp://pacs.invalid", {}, "must start with"),
        ("pacs.invalid", {"ae_title": "A"}, "must be host:port"),
        ("pacs.invalid:99999", {"ae_title": "A"}, "must be host:port"),
        ("pacs.invalid:104", {}, "AE title"),
        ("pacs.invalid:104", {"ae_title": "A" * 17}, "AE title"),
        ("pacs.invalid:104", {"ae_title": "A", "ca_file": "ca.pem"}, "need TLS"),
    ],
)
def test_unsound_settings_are_refused(address, settings, message):
    with pytest.raises(UserError, match=message) as raised:
        Server("x", address, **settings)
    assert "pw" not in str(raised.value)


def test_settings_come_back_without_the_password():
    server = Server("Süd 1", "https://pacs.invalid/dw", user="ann", password="hush", timeout=5)
    servers.save_servers({server.name: server})
    path = servers.servers_file()
    assert servers.load_servers() == {server.name: server}
    assert "hush" not in path.read_text("utf-8") + repr(server)
    for line, message in (
        ("password = 'x'", "remove it"),
        ("tls = 'no'", "type"),
        ("[", "not a"),
        ("[servers.B]\naddress = 'b'", "pacs.toml: B: the address must"),
    ):
        servers.save_servers({server.name: server})
        path.write_text(path.read_text("utf-8") + line + os.linesep, "utf-8")
        with pytest.raises(UserError, match=message):
            servers.load_servers()
