"""The dialogs offer the study's result as a CAD report, but not to a blind reader."""

import pytest
from pydicom import uid

from mammoviewer.exchange.listed_images import read_record
from mammoviewer.gui.panels.pacs.send import SendDialog
from mammoviewer.models.request import assess_study
from mammoviewer.models.run import Run
from mammoviewer.project.predictions import store_assessment
from tests.archive import write_study
from tests.stand_ins import stand_ins  # noqa: F401

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("stand_ins")]


@pytest.fixture
def assessed(ui, tmp_path):
    ui.open(*write_study(tmp_path / "study"))
    results = assess_study(ui.app.navigator.study.images, read_record, Run())
    store_assessment(ui.session.project, results)
    return ui


def test_it_goes_only_when_it_is_ticked(assessed):
    assessed.run("pacs.send")
    send = assessed.find(SendDialog)
    assessed.settle()
    send.contents["maps"].click()
    assessed.settle()
    assert send.files == []
    send.contents["cad"].click()
    assessed.settle()
    assert [file.sop_class for file in send.files] == [uid.MammographyCADSRStorage]


def test_a_blind_reader_cannot_send_it(assessed):
    assessed.run("readers.blind")
    assessed.run("pacs.send")
    assessed.settle()
    assert not assessed.find(SendDialog).contents["cad"].isEnabled()
