import shutil
from functools import partial

import pytest

from mammoviewer.teaching import demo
from tests.teaching.test_demo import STORED_DEMO

pytestmark = pytest.mark.slow


def test_a_user_of_an_earlier_demo_gets_the_new_one_and_keeps_the_old(ui, monkeypatch):
    monkeypatch.setattr(demo, "add_demo", partial(demo.add_demo, shape=(192, 156)))
    earlier = demo.earlier_demo_project()
    earlier.parent.mkdir(parents=True)
    shutil.copy(STORED_DEMO, earlier)
    ui.run("file.demo")
    ui.settle()
    assert ui.document.record.name.startswith("PHANTOM-")
    assert ui.session.project.images.count() == 20
    assert earlier.read_bytes() == STORED_DEMO.read_bytes()

    ui.press("Open the earlier demo")
    assert ui.session.project.path == earlier
    assert ui.session.project.readings.of_image(1)[1].findings[0].note == "größer"
    ui.run("file.demo")
    ui.settle()
    assert not any("earlier demo" in message for message in ui.messages)
