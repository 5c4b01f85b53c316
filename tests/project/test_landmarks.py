import pytest

from mammoviewer.curation.merging import merge
from mammoviewer.curation.packs import pack_reader, write_pack
from mammoviewer.domain.landmarks import Correction
from mammoviewer.project.landmarks import correction_of, store_correction
from mammoviewer.project.purge import purge
from mammoviewer.project.rescue.edits import WaitingEdit
from mammoviewer.project.store import Project
from tests.project.samples import ANN, BOB, add_picture, add_record, breast

MOVED = Correction((123.4567, 80.0), ((1.0, 2.0), (3.0, 200.0)))


@pytest.fixture
def project(tmp_path):
    with Project(tmp_path / "test.mvproj", create=True) as project:
        yield project


def test_a_correction_is_its_reader_s_and_is_purged_with_its_image(project):
    image_id = add_record(project, "a", patient_id="7")
    store_correction(project, image_id, ANN.id, MOVED)
    assert [correction_of(project, image_id, r.id) for r in (ANN, BOB)] == [MOVED, Correction()]
    assert b"123.4567" in project.path.read_bytes()
    purge(project.path, "7")
    assert b"123.4567" not in project.path.read_bytes()


def test_a_rescued_correction_does_not_replace_a_later_one(project):
    record = project.images.get(add_record(project, "a"))
    edit = WaitingEdit(record.digest, ANN, 1, MOVED, time="2020-01-01T00:00:00.000+00:00")
    assert WaitingEdit.from_json(edit.to_json()) == edit
    edit.store(project)
    assert correction_of(project, record.id, ANN.id) == MOVED
    store_correction(project, record.id, ANN.id, Correction((5, 5)))
    edit.store(project)
    assert correction_of(project, record.id, ANN.id) == Correction((5, 5))


@pytest.mark.slow
def test_a_correction_made_in_a_pack_is_merged(project, tmp_path):
    record = add_picture(project, tmp_path / "a.png", breast(0))
    with Project(write_pack(project, [record.id], "Ann", tmp_path / "pack").file) as pack:
        reader = pack_reader(pack)
        store_correction(pack, pack.images.all()[0].id, reader.id, MOVED)
    merge(project, pack.path)
    assert correction_of(project, record.id, reader.id) == MOVED
