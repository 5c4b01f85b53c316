import socket
from dataclasses import replace

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from mammoviewer.__main__ import main
from mammoviewer.domain.finding import Finding
from mammoviewer.domain.outline import Outline
from mammoviewer.exchange.pacs import client
from mammoviewer.exchange.pacs.servers import Server, save_servers, servers_file
from mammoviewer.gui.panels.pacs.search import SearchDialog
from mammoviewer.gui.panels.pacs.send import SendDialog
from mammoviewer.gui.panels.pacs.servers import ServersDialog
from mammoviewer.reporting.facts import gather
from tests.archive import PASSWORD, USER, orthanc, relayed, write_study  # noqa: F401

pytestmark = pytest.mark.slow


def test_set_up_search_retrieve_and_send(ui, orthanc, tmp_path, home, monkeypatch):  # noqa: F811
    orthanc.put(write_study(tmp_path / "source", "WINDOW"))
    ui.key("Ctrl+L")
    search = ui.find(SearchDialog)
    assert not search.search.isEnabled()
    ui.press("Servers…", search)
    servers = search.findChild(ServersDialog)
    servers.save.click()
    assert "needs a name" in servers.status.text()
    for name, text in {"name": "Ours", "address": orthanc.web.address, "user": USER}.items():
        QTest.keyClicks(servers.lines[name], text)
    servers.password.setText(PASSWORD)
    servers.test.click()
    ui.settle()
    assert servers.status.text().endswith("answers.")
    servers.save.click()

    QTest.keyClicks(search.patient_id, "WINDOW")
    QTest.keyClick(search.patient_id, Qt.Key_Return)
    assert "Password of reader" in search.status.text()
    search.chooser.password.setText(PASSWORD)
    search.search.click()
    ui.settle()
    assert search.results.model().index(0, 1).data() == "WINDOW"
    search.retrieve.click()
    ui.settle()
    assert len(ui.app.navigator.study.images) == 4 and not search.isVisible()

    ui.app.editor.add(ui.document, Finding(Outline.box(20, 30, 60, 80)))
    report = ui.app.report
    report.reports.finish(gather(ui.session.project, report.readings()), "Ann")
    ui.run("report.unlock")
    ui.run("pacs.send")
    send = ui.find(SendDialog)
    ui.settle()
    send.contents["gsps"].click()
    ui.settle()
    assert len(send.list.items) == 3 and orthanc.web.address in send.summary.text()
    assert orthanc.modalities("WINDOW") == ["MG"] * 4
    monkeypatch.setattr(ui.app.file_dialogs, "ask_folder", lambda _: tmp_path / "disc")
    ui.press("Save to a folder…", send)
    ui.settle()
    assert len(list((tmp_path / "disc").glob("*.dcm"))) == 3
    ui.app.editor.add(ui.document, Finding(Outline.point(90, 90)))
    send.send.click()
    ui.settle()
    assert "study has changed" in send.status.text() and orthanc.modalities("WINDOW") == ["MG"] * 4
    scratch = send.files[0].path
    send.send.click()
    send.close()
    ui.settle()
    assert orthanc.modalities("WINDOW") == ["DOC"] + ["MG"] * 4 + ["SEG", "SR"]
    assert not scratch.exists()
    ui.app.settings.sync()
    settings = [path.read_bytes() for path in servers_file().parent.iterdir() if path.is_file()]
    assert len(settings) >= 2 and not any(b"s3cret" in text for text in settings)


def test_nothing_connects_until_asked_and_a_search_can_be_cancelled(ui, tmp_path, qtbot):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        silent.settimeout(0.2)
        address = f"127.0.0.1:{silent.getsockname()[1]}"
        save_servers({"mute": Server("mute", address, "MUTE", timeout=3000)})
        ui.open(*write_study(tmp_path / "study"))
        for command in ("pacs.send", "pacs.search"):
            ui.run(command)
            ui.settle()
        with pytest.raises(TimeoutError):
            silent.accept()
        search = ui.find(SearchDialog)
        search.search.click()
        silent.settimeout(60)
        with silent.accept()[0]:
            search.stop.click()
            ui.settle()
    assert search.status.text() == "Searching was cancelled." and search.search.isEnabled()


def test_a_cut_retrieval_says_so_and_lists_no_image(ui, orthanc, tmp_path):  # noqa: F811
    orthanc.put(write_study(tmp_path / "source", "WINDOW-CUT"))
    with relayed(orthanc.dimse, after=600_000) as server:
        save_servers({server.name: server})
        ui.run("pacs.search")
        search = ui.find(SearchDialog)
        search.patient_id.setText("WINDOW-CUT")
        for button in (search.search, search.retrieve):
            button.click()
            ui.settle()
    assert "Nothing was imported" in search.status.text()
    assert ui.session.project.images.count() == 0


@pytest.fixture
def one_bad_study(orthanc, tmp_path, monkeypatch):  # noqa: F811
    """Of the patient's three studies, the middle one arrives with a file too few."""
    for date in ("20220101", "20240101", "20260101"):
        orthanc.put(write_study(tmp_path / date, "PARTLY", date))
    save_servers({orthanc.dimse.name: orthanc.dimse})
    retrieve = client.retrieve

    def short(server, study, *rest):
        return retrieve(server, replace(study, instances=4 + (study.date == "2024-01-01")), *rest)

    monkeypatch.setattr(client, "retrieve", short)
    return orthanc.dimse.name


def test_a_failed_study_is_named_and_stops_no_other(ui, one_bad_study):
    ui.run("pacs.search")
    search = ui.find(SearchDialog)
    search.patient_id.setText("PARTLY")
    search.search.click()
    ui.settle()
    search.results.selectAll()
    search.retrieve.click()
    ui.settle()
    status = search.status.text()
    assert status.startswith("Retrieved 2 of 3 studies") and "(PARTLY), 2024-01-01" in status
    assert "Nothing" not in status and ui.session.project.images.count() == 8
    assert [study.date for study in search.selected] == ["2024-01-01"]


def test_the_command_names_a_failed_study_too(one_bad_study, tmp_path, capsys):
    options = ["--patient-id", "PARTLY", "--all", "--project", str(tmp_path / "p.mvproj")]
    assert main(["pacs", "retrieve", one_bad_study, *options]) == 1
    out, error = capsys.readouterr()
    assert out.count("4 images (4 new)") == 2
    assert "Retrieved 2 of 3 studies" in error and "(PARTLY), 2024-01-01" in error
    assert "Nothing" not in error
