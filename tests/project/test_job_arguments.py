import pickle
import sqlite3

import pytest

from mammoviewer.jobs.arguments import received, sent
from mammoviewer.project.store import Project


def test_a_job_gets_its_own_connection_which_is_closed_afterwards(tmp_path):
    with Project(tmp_path / "p.mvproj", create=True) as project:
        with received(pickle.loads(pickle.dumps(sent([project, tmp_path])))) as (own, folder):
            assert own is not project and own.path == project.path and folder == tmp_path
            assert own.images.count() == 0
        with pytest.raises(sqlite3.ProgrammingError):
            own.database.connection.execute("SELECT 1")
        assert project.images.count() == 0
