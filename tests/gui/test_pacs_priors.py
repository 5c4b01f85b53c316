import pytest

from mammoviewer.exchange.pacs.servers import save_servers
from mammoviewer.gui.panels.pacs.search import SearchDialog
from tests.archive import orthanc, write_study  # noqa: F401


@pytest.mark.slow
def test_a_retrieved_study_opens_and_offers_its_priors(ui, orthanc, tmp_path):  # noqa: F811
    for date in ("20260312", "20240305", "20220101"):
        orthanc.put(write_study(tmp_path / "source", "OFFER", date, AccessionNumber=f"A{date}")[:2])
    save_servers({"archive": orthanc.dimse})
    ui.key("Ctrl+L")
    search, navigator = ui.find(SearchDialog), ui.app.navigator
    search.accession.setText("A20260312")
    for text in ("Search", "Retrieve"):
        ui.press(text, search)
        ui.settle()
    assert navigator.study.date == "2026-03-12" and not navigator.hanging.priors
    assert search.isVisible() and "2 priors" in search.status.text()
    assert [study.date for study in search.selected] == ["2024-03-05", "2022-01-01"]
    ui.press("Retrieve priors", search)
    ui.settle()
    assert navigator.study.date == "2026-03-12" and not search.isVisible()
    assert [prior.date for prior in navigator.hanging.priors] == ["2024-03-05", "2022-01-01"]
    assert search.retrieve.text() == "Retrieve"
