"""Targets for the files that hold a user's work."""

import shutil

import mammoviewer as mv
from mammoviewer.curation.packs import pack_reader
from mammoviewer.domain.landmarks import Correction
from mammoviewer.domain.reading import Edit, Summary
from mammoviewer.exchange.scheme_file import save_scheme
from mammoviewer.project.landmarks import store_correction
from mammoviewer.project.outbox import Outbox
from mammoviewer.project.remarks import Remark
from mammoviewer.project.rescue import files
from mammoviewer.project.store import Project
from tests.fuzz.seeds import FINDINGS, unchanged_if_refused, write_project, write_text
from tests.project.curated import make_curated, read_back
from tests.project.own_labels import SCHEME, own
from tests.project.samples import ANN


def schemes(folder):
    start = make_curated(folder)
    with Project(start) as project:
        save_scheme(project.labels.scheme(), folder / "scheme.json")
    by_hand = '{"classes": ["cyst", {"name": "nipple", "kind": "anatomy", "key": "3"}]}'

    def read(path):
        work = shutil.copyfile(start, folder / "work.mvproj")
        with unchanged_if_refused(work), mv.open_project(work) as project:
            project.set_labels(path)
        mv.export_data(work, folder / "out", "label-maps", reader="Bob", overwrite=True)

    return [folder / "scheme.json", write_text(folder / "by-hand.json", by_hand)], read


def packs(folder):
    start = write_project(folder)
    pack = mv.write_pack(start, folder / "pack", reader="Bo", instructions="Outline", tools=False)
    with Project(pack) as project:
        project.labels.put(SCHEME)
        reading = project.readings.get(1, reader := pack_reader(project))
        findings = (*FINDINGS, own("cyst", 4, 4, 9, descriptors={"grade": "low"}))
        project.readings.apply(reading, Edit("Draw", findings, summary=Summary(finished=True)))
        project.remarks.put(1, Remark(reader, True, "Look again"))
        store_correction(project, 1, reader.id, Correction((9, 9), ((0, 0), (1, 60))))

    def read(path):
        work = shutil.copyfile(start, folder / "work.mvproj")
        with unchanged_if_refused(work):
            said = mv.merge_pack(work, path)
        try:
            read_back(work)
        except mv.UserError as error:
            raise AssertionError("the pack has damaged the project") from error
        return said

    return [pack], read


def projects(folder):
    def read(path):
        work = shutil.copyfile(path, folder / "work.mvproj")
        read_back(work)
        with mv.open_project(work) as project:
            project.images(), project.findings(all_readers=True), project.studies()
            project.add_finding(5, reader="Ann", box=(1, 2, 9, 9))

    return [make_curated(folder)], read


def rescue_files(folder):
    start = write_project(folder)
    with Project(work := shutil.copyfile(start, folder / "work.mvproj")) as project:
        outbox, digest = Outbox(project), project.images.get(1).digest
        project.database.run("PRAGMA query_only = ON")
        edit = Edit("Draw", FINDINGS, summary=Summary(finished=True))
        outbox.submit(digest, project.readings.get(1, ANN), edit)
        outbox.submit_entries(digest, ANN, 1, {"impression": "Normal"})
        outbox.submit_correction(digest, ANN, Correction((9, 9)))

    def read(path):
        shutil.copyfile(start, work)
        with Project(work) as project:
            notices = [notice.text for notice in Outbox(project).take_notices()]
        try:
            read_back(work)
        except mv.UserError as error:
            raise AssertionError("the rescue file has damaged the project") from error
        return notices

    return [file.path for file in files.rescue_files()], read
