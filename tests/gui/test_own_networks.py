"""A user's network in the window: consent, its overlay, an occlusion map and a stale result."""

import sys

import pytest

from mammoviewer.gui.widgets import controls
from mammoviewer.imaging.dicom.phantom import phantom_dataset
from mammoviewer.models.library import user_recipes_folder
from mammoviewer.models.trust import distrust
from tests.gui.models_panel import classification, overlay, pick
from tests.gui.models_panel import no_device_search as no_device_search
from tests.models.own_files import known_recipe, spotted


@pytest.mark.slow
def test_consent_a_score_an_occlusion_map_and_a_change(ui, tmp_path, monkeypatch):
    code = known_recipe(user_recipes_folder(), "torch", "Share", "abnormality", "image")
    distrust(code := code.with_name("net.py"))
    phantom_dataset(spotted()[0]).save_as(tmp_path / "a.dcm", enforce_file_format=True)
    ui.open(tmp_path / "a.dcm")
    section, answers, questions = classification(ui), [False, True, False], []
    monkeypatch.setattr(
        controls, "confirm", lambda _, text, yes: questions.append(text) or answers.pop(0)
    )
    modules = set(sys.modules)
    pick(section.models, "own")
    ui.key("K")
    ui.settle()
    assert str(code) in questions[0] and "was not run" in section.problem.text()
    ui.key("K")
    ui.settle()
    score = section.view.score.text()
    assert score.startswith("Score for abnormal") and len(questions) == 2
    assert not [name for name in set(sys.modules) - modules if "mammoviewer_own" in name]

    ui.press("Occlusion map", section)
    overlay(ui).cancel.click()
    ui.settle()
    assert not ui.app.predictions.current(ui.document).prediction.maps
    plain = ui.screen()
    ui.press("Occlusion map", section)
    ui.settle()
    assert "Occlusion" in section.view.legend.text() and not section.view.occlude.isVisible()
    assert section.view.score.text() == score and (ui.screen() != plain).any()

    code.write_text(code.read_text() + "# Changed.\n")
    ui.app.predictions.networks.read_again()
    ui.settle()
    assert "network or its recipe has changed" in section.view.stale.text()
    ui.key("K")
    ui.settle()
    assert "has changed since you agreed" in questions[2]
