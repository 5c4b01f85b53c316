import shutil

import pytest

from tests.models.labelled import make_project


@pytest.fixture(scope="module")
def labelled(tmp_path_factory):
    return make_project(tmp_path_factory.mktemp("labelled"))


@pytest.fixture
def editable(labelled, tmp_path):
    return shutil.copytree(labelled.parent, tmp_path / "copy") / labelled.name
