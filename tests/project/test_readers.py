"""The names that a person may take."""

import pytest

from mammoviewer.domain.reading import Reader
from mammoviewer.errors import UserError
from mammoviewer.project.store import Project
from tests.project.samples import TRUTH


@pytest.mark.parametrize(
    ("name", "owner"),
    [
        ("Imported truth", "imported findings"),
        ("imported  TRUTH 2", "imported findings"),
        ("Imported truth (Bob)", "imported findings"),
        ("truth", "imported findings"),
        ("consensus", "the readers' consensus"),
    ],
)
def test_a_new_person_cannot_take_a_reserved_name(tmp_path, name, owner):
    with Project(tmp_path / "p.mvproj", create=True) as project:
        project.readers.add(TRUTH)
        with pytest.raises(UserError, match=f"is reserved for {owner}; choose another"):
            project.readers.person(name)
        project.readers.put(earlier := Reader("earlier", " ".join(name.split())))
        assert project.readers.person(name) == earlier
