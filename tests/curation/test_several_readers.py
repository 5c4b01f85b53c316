import shutil
from dataclasses import replace

import numpy as np
import pytest

from mammoviewer.curation.agreement import agreement
from mammoviewer.curation.merging import Merged, merge
from mammoviewer.curation.pack_image import write_pack_image
from mammoviewer.curation.packs import pack_reader, write_pack
from mammoviewer.curation.settling import accept_all, propose_all
from mammoviewer.domain.consensus import Rule
from mammoviewer.domain.finding import Pathology
from mammoviewer.domain.image import ImageRecord
from mammoviewer.domain.reading import Edit, Reader, Role
from mammoviewer.errors import Cancelled, UserError
from mammoviewer.exchange.pixels import kept_region
from mammoviewer.imaging.dicom.phantom import phantom_dataset
from mammoviewer.imaging.phantom import draw_phantom
from mammoviewer.imaging.read import ImageFile
from mammoviewer.project.remarks import Remark
from mammoviewer.project.store import Project
from tests.project.samples import ANN, BOB, TRUTH, add_picture, add_record, box, breast, read
from tests.projects import opened


@pytest.fixture
def project(tmp_path):
    with Project(tmp_path / "curator" / "p.mvproj", create=True) as project:
        yield project


@pytest.fixture
def pack(project, tmp_path):
    for seed, date in enumerate(("20240305", "20260312")):
        image = draw_phantom(shape=(320, 260), seed=seed).image
        image.pixels[10:18, 220:250] = 4000
        file = tmp_path / f"Zyxw-{seed}.dcm"
        phantom_dataset(image, patient="Zyxw", date=date).save_as(file, enforce_file_format=True)
        record = project.images.add(replace(ImageRecord.of_file(file), split="Zyxw"))
        read(project, record.id, TRUTH, box(40, pathology=Pathology.MALIGNANT, note="Zyxw"))
        project.remarks.put(record.id, Remark(BOB, True, "Zyxw"))
    with Project(write_pack(project, [1, 2], "Ann", tmp_path / "pack").file) as pack:
        yield pack


def twin(pack, project, image_id):
    sources = {digest: key for key, digest in pack.records.all("source").items()}
    return pack.images.get(int(sources[project.images.get(image_id).digest]))


def test_a_pack_holds_no_identity_and_no_truth(project, pack):
    secret = project.records.get("secret", "pseudonyms")
    uid = project.images.get(1).header.study_uid
    for file in pack.path.parent.rglob("*.*"):
        data = (file.read_bytes() + file.name.encode()).lower()
        for word in ("zyxw", "malignant", "2026-03-12", "20260312", secret, uid, "curator"):
            assert word.encode() not in data, (file, word)
    assert pack.readers.all() == [pack_reader(pack)] == [project.readers.named("ann")]
    assert pack.database.value("SELECT count(*) FROM readings") == 0
    old, new = (twin(pack, project, image_id).header for image_id in (1, 2))
    assert old.patient_id == new.patient_id != ""
    assert np.datetime64(new.study_date) - np.datetime64(old.study_date) == np.timedelta64(737, "D")


@pytest.mark.slow
def test_a_pack_has_the_projects_studies_and_priors(project, tmp_path):
    headers = {
        "a_L_CC": {},
        "a_R_CC": {},
        "new": {"patient_id": "7", "patient_issuer": "North", "study_date": "2026-01-01"},
        "old": {"patient_id": "7", "patient_issuer": "North", "study_date": "2025-01-01"},
        "other": {"patient_id": "7", "patient_issuer": "South", "study_date": "2024-01-01"},
        "adams": {"patient_id": "8", "patient_name": "Adams^Ada", "study_date": "2024-01-01"},
        "baker": {"patient_id": "8", "patient_name": "Baker^Bea", "study_date": "2025-01-01"},
        "one": {"patient_id": "ANONYMOUS", "study_uid": "1.1", "study_date": "2024-01-01"},
        "two": {"patient_id": "ANONYMOUS", "study_uid": "1.2", "study_date": "2025-01-01"},
    }
    for seed, (name, header) in enumerate(headers.items()):
        add_picture(project, tmp_path / f"{name}.png", breast(seed), **header)

    def layout(own):
        return sorted((len(s.images), len(own.studies.priors(s))) for s in own.studies.all())

    with Project(write_pack(project, range(1, 10), "Ann", tmp_path / "pack").file) as pack:
        assert layout(pack) == layout(project) == [(1, 0)] * 6 + [(1, 1), (2, 0)]
    assert b"North" not in pack.path.read_bytes()


@pytest.mark.slow
def test_a_pack_shows_the_breast_as_it_was_without_its_label(project, pack):
    source, packed = project.images.get(1).load(), twin(pack, project, 1).load()
    assert (packed.header.label, packed.header.spacing) == ("LMLO", source.header.spacing)
    tissue = source.tissue()
    assert packed.values()[tissue] == pytest.approx(source.values()[tissue], abs=1e-4)
    assert source.values()[10:18, 220:250].all() and not packed.values()[10:18, 220:250].any()
    assert len(packed.greyscale.presets) == 2


@pytest.mark.slow
def test_packed_real_files_keep_their_look_and_frames(data, tmp_path):
    files = [*data.glob("dicom/derived/crop_*"), data / "dicom/mg/hologic_dbt_4frames.dcm"]
    for file in [*files, data / "mini-mias/mdb001.png"]:
        source = ImageFile(file)
        write_pack_image(source, tmp_path / "packed.dcm")
        packed, kept = ImageFile(tmp_path / "packed.dcm"), kept_region(source.frame())
        for frame in source.header.frame_order:
            difference = packed.frame(frame).values() - source.frame(frame).values() * kept
            assert np.abs(difference).max() < 1e-3, file


def test_a_pack_is_whole_or_absent_and_never_overwrites(project, pack, tmp_path):
    def cancel(done, text):
        if done:
            raise Cancelled

    before = set(tmp_path.iterdir())
    with pytest.raises(Cancelled):
        write_pack(project, [1, 2], "Cem", tmp_path / "other", cancel)
    with pytest.raises(UserError, match="never overwrites"):
        write_pack(project, [1, 2], "Cem", pack.path.parent)
    assert set(tmp_path.iterdir()) == before


def test_merging_never_drops_or_overwrites_a_reading(project, pack, tmp_path):
    ann, packed = pack_reader(pack), twin(pack, project, 1).id
    first, second, third, own = (box(x, size=20) for x in (10, 40, 70, 100))
    read(pack, packed, ann, first)
    pack.remarks.put(packed, Remark(ann, True, "hard"))
    older = shutil.copy(pack.path, tmp_path / "older.mvproj")

    assert merge(project, pack.path.parent) == Merged(added=1)
    assert project.history.of(project.readings.get(1, ann)) == pack.history.of(
        pack.readings.get(packed, ann)
    )
    read(pack, packed, ann, second)
    assert merge(project, pack.path) == Merged(continued=1)
    assert merge(project, pack.path) == merge(project, older) == Merged(known=1)

    project.readings.apply(project.readings.get(1, ann), Edit("Draw", (own,)))
    read(pack, packed, ann, third)
    assert merge(project, pack.path) == Merged(repeated=1)
    assert project.readings.get(1, ann, 1).findings == (first, second, own)
    assert project.readings.get(1, ann, 2).findings == (first, second, third)
    assert project.remarks.get(1, ann) == Remark(ann, True, "hard")
    assert len(project.readings.get(1, TRUTH).findings) == 1


def test_a_namesake_stays_another_reader_and_a_foreign_pack_is_refused(project, pack, tmp_path):
    read(pack, 1, Reader("someone else", "bob"))
    read(pack, 1, Reader("consensus", "Consensus", Role.CONSENSUS))
    merge(project, pack.path)
    assert [(r.name, r.role) for r in project.readers.all()][-2:] == [
        ("bob (2)", Role.PERSON),
        ("Merged consensus", Role.PERSON),
    ]
    Project(tmp_path / "other.mvproj", create=True).close()
    with pytest.raises(UserError, match="none of the images"):
        merge(opened(tmp_path / "other.mvproj"), pack.path)


@pytest.mark.parametrize(
    "harm",
    [
        "UPDATE revisions SET data = json_set(data, '$.note', NULL) WHERE finding_id NOT NULL",
        "UPDATE readings SET summary = json_set(summary, '$.assessment', 3)",
        "UPDATE readers SET role = 'boss'",
        "DELETE FROM revisions WHERE finding_id NOT NULL",
    ],
)
def test_a_damaged_pack_changes_nothing(project, pack, harm):
    read(pack, 1, pack_reader(pack), box(10))
    pack.database.run(harm)
    before = project.path.read_bytes()
    with pytest.raises(UserError, match="damaged"):
        merge(project, pack.path)
    assert project.path.read_bytes() == before


@pytest.fixture
def compared(project):
    for number in range(6):
        add_record(project, f"{number}.png")
    read(project, 1, ANN, box(0), assessment="4B")
    read(project, 1, BOB, box(20, descriptors={"assessment": "4"}))
    read(project, 2, ANN, box(0), box(500), assessment="5")
    read(project, 2, BOB, box(0), assessment="3")
    read(project, 3, ANN, assessment="1")
    read(project, 3, BOB, assessment="1")
    read(project, 4, ANN, box(0), assessment="0")
    read(project, 4, BOB, assessment="1")
    read(project, 5, ANN, box(0))
    read(project, 5, BOB, clear=False, finished=False, saw_model=True)
    return project


def test_agreement_figures(compared):
    (pair,) = agreement(compared).pairs
    assert (pair.images, pair.matched, pair.missed_by_first, pair.missed_by_second) == (4, 2, 0, 2)
    assert pair.mean_dice == pytest.approx((0.8 + 1) / 2)
    assert pair.median_hd95_mm == pytest.approx((2.0 + 0) / 2)
    assert pair.cohen["presence"].value == pytest.approx(0.5)
    assert (pair.cohen["assessment"].n, pair.cohen["assessment"].value) == (
        3,
        pytest.approx(8 / 11),
    )
    assert agreement(compared).fleiss["presence"].value == pytest.approx(7 / 15)


def test_a_repeat_is_compared_with_the_round_before(compared):
    read(compared, 5, ANN, box(50), round=2)
    again = agreement(compared, ["Ann"]).pairs[0]
    assert (again.second, again.images, again.mean_dice) == ("Ann again", 1, 0.5)


def test_only_accepted_proposals_count_and_none_replaces_a_consensus(compared):
    proposal = propose_all(compared, Rule.MAJORITY)
    assert ([reading.image_id for reading, _ in proposal.edits], proposal.left) == ([1, 3], 2)
    assert len(compared.readings.truth(1).readings) == 2
    accept_all(compared, proposal, "Judge")
    (settled,) = compared.readings.truth(1).readings
    assert settled.findings[0].outline.bounds == (20, 100, 100, 200)
    assert {revision.author for revision in compared.history.of(settled)} == {"Judge"}

    accept_all(compared, proposal, "Judge")
    later = propose_all(compared, Rule.UNION, disputed=True)
    assert ([reading.image_id for reading, _ in later.edits], later.settled) == ([2, 4], 2)
    assert compared.readings.truth(1).readings == (settled,)
