import itertools
import random
from dataclasses import replace

import pytest

from mammoviewer.domain.finding import Kind, Pathology
from mammoviewer.domain.reading import Edit, Reader, Role, Status
from mammoviewer.domain.visibility import Visibility
from mammoviewer.project import columns
from mammoviewer.project.problems import Problem
from mammoviewer.project.remarks import Remark
from mammoviewer.project.store import Project
from mammoviewer.project.worklist import Listing, Order, Query, Show, Tally
from tests.project.samples import ANN, BOB, TRUTH, add_record, box, read, score

BENIGN, MALIGNANT = Pathology.BENIGN, Pathology.MALIGNANT


@pytest.fixture
def project(tmp_path):
    with Project(tmp_path / "p.mvproj", create=True) as project:
        for number in range(1, 7):
            add_record(project, f"scan{number}.png", patient_id=f"Müller-{(number + 1) // 2}")
        read(project, 1, TRUTH)
        read(
            project,
            2,
            TRUTH,
            box(0, pathology=BENIGN),
            box(300, 0, 9, Kind.CALCIFICATION, MALIGNANT),
        )
        read(project, 3, TRUTH, box(0, pathology=MALIGNANT, descriptors={"margin": "spiculated"}))
        read(project, 1, ANN, box(0), finished=False)
        read(project, 3, ANN, box(10))
        project.remarks.put(4, Remark(BOB, True, 'ask "Dr X", 100%'))
        project.problems.add(Problem(5, "air", "in air"))
        for image_id, value in {2: 0.4, 3: 0.0, 6: 0.9}.items():
            score(project, image_id, value)
        yield project


def ids(project, blind=None, **query):
    return Listing(project, Query(**query), blind and Visibility(blind, blind=True)).ids.tolist()


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ({"show": Show.UNREAD}, [4, 5, 6]),
        ({"show": Show.UNREAD, "reader": ANN}, [2, 4, 5, 6]),
        ({"show": Show.CLEAR}, []),
        ({"show": Show.CLEAR, "reader": TRUTH}, [1]),
        ({"show": Show.DONE, "reader": ANN}, [3]),
        ({"show": Show.FLAGGED}, [4]),
        ({"show": Show.FLAGGED, "reader": ANN}, []),
        ({"pathology": MALIGNANT}, [2, 3]),
        ({"kind": Kind.MASS, "pathology": MALIGNANT}, [3]),
        ({"disagreeing": True}, [1]),
        ({"audited": True}, [5]),
        ({"model": "m", "least_score": 0.4}, [2, 6]),
        ({"model": "m", "least_score": 0.0}, [2, 3, 6]),
        ({"text": "MÜLLER-2"}, [3, 4]),
        ({"text": "müller-2 n4"}, [4]),
        ({"text": "spicul"}, [3]),
        ({"text": '"dr'}, [4]),
        ({"text": "%"}, [4]),
        ({"text": "scan* OR ' --"}, []),
        ({"model": "m", "order": Order.SCORE}, [6, 2, 3, 1, 4, 5]),
        ({"model": "m", "order": Order.SCORE, "reverse": True}, [3, 2, 6, 1, 4, 5]),
        ({"order": Order.DISAGREEMENT}, [1, 3, 2, 4, 5, 6]),
        ({"order": Order.PATHOLOGY}, [2, 3, 1, 4, 5, 6]),
        ({"order": Order.AUDIT}, [5, 1, 2, 3, 4, 6]),
        ({"order": Order.READER}, [1, 3, 2, 4, 5, 6]),
        ({"order": Order.STATUS, "reader": ANN}, [2, 4, 5, 6, 1, 3]),
        ({"order": Order.KIND, "reader": TRUTH}, [2, 3, 1, 4, 5, 6]),
    ],
)
def test_query(project, query, expected):
    assert ids(project, **query) == expected


def test_rows_and_progress(project):
    listing = Listing(project, Query(model="m"))
    (row,) = listing.rows([3])
    assert (row.status, row.kinds, row.score) == (Status.FINDINGS, (Kind.MASS,), 0.0)
    assert row.disagreement == pytest.approx(0.1)
    assert listing.tally(ANN) == Tally(images=6, read=2, done=1)


def test_a_consensus_settles_and_a_repeat_starts_unread(project):
    read(project, 1, Reader("c", "Consensus", Role.CONSENSUS))
    assert ids(project, disagreeing=True) == []
    read(project, 3, ANN, round=2, clear=False, finished=False)
    assert 3 in ids(project, reader=ANN, show=Show.UNREAD)


def test_a_row_says_that_its_consensus_no_longer_holds(project):
    read(project, 1, Reader("c", "Consensus", Role.CONSENSUS))
    read(project, 1, Reader("late", "Late"), box(500))

    def row(**mode):
        return Listing(project, Query(), Visibility(Reader("new", "New"), **mode)).rows([1])[0]

    assert (row().unsettled, row().settled, row().disagreement) == (True, False, 1)
    assert (row(blind=True).unsettled, row(blind=True).disagreement) == (False, None)


def test_blind_listings_do_not_depend_on_what_others_said(project):
    """Ann has finished image 3 only. Whatever is said of the rest, she must see the same."""

    def seen():
        filters = [{}, {"disagreeing": True}, {"audited": True}, {"least_score": 0.3}]
        filters += [{"show": show} for show in Show] + [{"kind": kind} for kind in Kind]
        filters += [{"pathology": MALIGNANT}, {"text": "secret"}, {"text": "se"}]
        views = []
        for chosen, reader, order in itertools.product(filters, (None, ANN, TRUTH), Order):
            query = Query(model="m", reader=reader, order=order, **chosen)
            listing = Listing(project, query, Visibility(ANN, blind=True))
            views.append((listing.rows(listing.ids.tolist()), listing.tally(reader)))
        return views

    before = seen()
    for image_id in (1, 4, 6):
        read(project, image_id, TRUTH, box(0, pathology=MALIGNANT, note="secret"))
        project.remarks.put(image_id, Remark(BOB, True, "secret"))
        project.problems.add(Problem(image_id, "labels", "secret"))
        score(project, image_id, 0.35)
    assert seen() == before
    assert ids(project, ANN, pathology=MALIGNANT) == [3]
    read(project, 4, ANN)
    assert ids(project, ANN, pathology=MALIGNANT) == [3, 4]


def test_a_blind_reader_finds_their_own_comments(project):
    assert ids(project, BOB, text="ASK") == [4]
    assert ids(project, ANN, text="ASK") == []


@pytest.mark.slow
def test_the_index_follows_edits_removals_and_rollbacks(tmp_path, monkeypatch):
    monkeypatch.setattr(columns, "BLOCK", 4)
    rng = random.Random(0)
    with Project(tmp_path / "p.mvproj", create=True) as project:
        alive = [add_record(project, "first")]
        for step in range(150):
            image_id, reader = rng.choice(alive), rng.choice((ANN, BOB))
            reading = project.readings.get(image_id, reader)
            match rng.choice(("add", "add", "draw", "draw", "erase", "remove", "fail")):
                case "add":
                    alive.append(add_record(project, str(step)))
                case "draw":
                    read(project, image_id, reader, box(0, pathology=rng.choice(list(Pathology))))
                case "erase":
                    gone = tuple(finding.id for finding in reading.findings)
                    project.readings.apply(reading, Edit("Erase", remove=gone))
                case "remove" if len(alive) > 1:
                    alive.remove(image_id)
                    project.images.remove(image_id)
                case "fail":
                    with pytest.raises(KeyError), project.transaction():
                        read(project, image_id, ANN, box(0, pathology=MALIGNANT))
                        raise KeyError
            said = {i: [f.pathology for f in project.readings.get(i, ANN).findings] for i in alive}
            assert ids(project) == alive
            assert ids(project, reader=ANN, pathology=MALIGNANT) == [
                i for i in alive if MALIGNANT in said[i]
            ]


def test_a_corrected_record_is_found_by_its_new_words(project):
    image = project.images.get(6)
    project.images.update(replace(image, split="held-out"))
    assert ids(project, text="held") == [6]
