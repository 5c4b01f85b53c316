import pytest

from mammoviewer.gui.application import user_settings
from mammoviewer.gui.state.stored_numbers import stored_number


@pytest.mark.parametrize(
    ("stored", "used"), [("0.25", 0.25), ("0,5", 0.8), ("", 0.8), ("nan", 0.8), ("80", 0.8)]
)
def test_a_setting_that_is_no_fitting_number_gives_the_default(stored, used):
    user_settings().setValue("opacity", stored)
    assert stored_number(user_settings(), "opacity", 0.8, 0.0, 1.0) == used


def test_the_window_opens_with_words_in_place_of_numbers(launch):
    for key in ("models/opacity", "cases/narrow", "stack/speed"):
        user_settings().setValue(key, "half")
    ui = launch()
    for _ in range(2):
        ui.run("cases.wide")
    assert ui.app.predictions.opacity == 0.8
