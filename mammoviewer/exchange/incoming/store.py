"""Storing what was staged, all or nothing."""

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path

from mammoviewer.domain.finding import Finding
from mammoviewer.domain.image import ImageRecord
from mammoviewer.domain.reading import Edit, Reading, Role, Summary
from mammoviewer.domain.scheme import LabelScheme
from mammoviewer.exchange.file_names import stem_of
from mammoviewer.exchange.incoming import memos
from mammoviewer.exchange.incoming.cells import store_cells
from mammoviewer.exchange.incoming.classes import scheme_after
from mammoviewer.exchange.incoming.corrections import IMPORT, Corrections
from mammoviewer.exchange.incoming.staged import Annotation, Entry, Staged
from mammoviewer.imaging import saved_window
from mammoviewer.progress import Progress, silent
from mammoviewer.project.cad_reports import keep_report
from mammoviewer.project.long_write import Checkpoint
from mammoviewer.project.predictions import predictions_of, remove_prediction, store_prediction
from mammoviewer.project.problems import Problem
from mammoviewer.project.store import Project
from mammoviewer.words import counted

_FEWEST_IN_A_BATCH = 3
"""A file that named so many images, and now names only others, is another file of that name."""


@dataclass
class ImportOutcome:
    """The counts of what an import has changed, or would change."""

    images: int = 0
    new_images: int = 0
    findings: int = 0
    new_findings: int = 0
    changed_findings: int = 0
    removed_findings: int = 0
    relabelled: int = 0
    """Images of which only clear, the density or the assessment has changed."""
    withdrawn: int = 0
    """Images of which the source no longer says anything."""
    clear: int = 0
    results: int = 0
    """Those of a CAD or another model, one for each image or frame."""
    saved_windows: int = 0
    readers: list[str] = field(default_factory=list)
    image_ids: list[int] = field(default_factory=list)

    def __str__(self) -> str:
        parts = [f"{counted(self.images, 'image')} ({self.new_images:,} new)"]
        if self.findings or self.removed_findings:
            changes = [f"{self.new_findings:,} new"]
            changes += [f"{self.changed_findings:,} changed"] * bool(self.changed_findings)
            changes += [f"{self.removed_findings:,} removed"] * bool(self.removed_findings)
            parts.append(f"{counted(self.findings, 'finding')} ({', '.join(changes)})")
        if self.clear:
            parts.append(f"{self.clear:,} read as clear")
        if self.results:
            parts.append(counted(self.results, "model result"))
        if self.saved_windows:
            parts.append(counted(self.saved_windows, "saved window"))
        if self.relabelled:
            parts.append(f"{self.relabelled:,} with changed labels")
        if self.withdrawn:
            parts.append(f"{counted(self.withdrawn, 'image')} no longer in the source")
        return ", ".join(parts) + (f"; reader: {', '.join(self.readers)}" if self.readers else "")


def foresee(staged: Staged, project: Project | None, progress: Progress = silent) -> ImportOutcome:
    """What `store` would do, without writing."""
    return _Storing(staged, project, write=False).run(progress)


def store(staged: Staged, project: Project, progress: Progress = silent) -> ImportOutcome:
    storing = _Storing(staged, project, write=True)
    with project.long_write.steps() as checkpoint:
        return storing.run(progress, checkpoint)


def store_results(project: Project, image_id: int, copies: list[Entry]) -> None:
    """Each model's staged results take the place of all that it had on the image."""
    results = [result for entry in copies for result in entry.results.values()]
    models = {result.prediction.model for result in results}
    for earlier in predictions_of(project, image_id) if results else ():
        # A report on some slices of a stack says nothing of the others.
        if earlier.prediction.model in models and copies[0].frame is None:
            remove_prediction(project, earlier)
    for result in results:
        store_prediction(project, replace(result, image_id=image_id))
    for report in (report for entry in copies for report in entry.cad_reports.values()):
        keep_report(project, image_id, report)


class _Storing:
    def __init__(self, staged: Staged, project: Project | None, *, write: bool) -> None:
        self._staged, self._project = staged, project
        self._target = project if write else None
        readers = project.readers.all() if project else []
        self._readers = {r.name: r for r in readers if r.role is Role.TRUTH}
        self._outcome = ImportOutcome()
        self._names = {reader.id: name for name, reader in self._readers.items()}
        self._sources = memos.Sources(project, staged)
        self._earlier = list(self._sources.statements())
        self._repeated: set[tuple[int, str, str]] = set()
        self._images: dict[int, list[Entry]] = {}
        self._copies: dict[str, list[Entry]] = {}
        for entry in staged.entries.values():
            self._copies.setdefault(entry.record.digest, []).append(entry)
        self._own = self._own_reader()
        self._scheme = scheme_after(project.labels.scheme() if project else LabelScheme(), staged)

    def run(self, progress: Progress, checkpoint: Checkpoint = lambda: None) -> ImportOutcome:
        activity = "Storing" if self._target else "Comparing"
        if self._target and self._scheme != self._target.labels.scheme():
            self._target.labels.put(self._scheme)
        for index, copies in enumerate(self._copies.values()):
            progress(index / len(self._copies), activity)
            image_id = self._image(copies)
            self._images[image_id] = copies
            for (name, source), annotation in _merged(copies).items():
                key = (image_id, name or self._own, self._sources.key(source))
                self._repeated.add(key)
                self._reading(*key, annotation)
            checkpoint()
        self._withdraw(checkpoint)
        progress(1, activity)
        return self._outcome

    def _own_reader(self) -> str:
        """The name of the import's reader. Two raters' files must not become one reading."""
        base = self._staged.reader
        if self._staged.apart and len(self._staged.files) == 1:
            for name in {self._names.get(each.reader_id, "") for each in self._earlier}:
                if re.fullmatch(rf"{re.escape(base)}( \d+)?", name):
                    return name
        names = (f"{base} {number}" if number > 1 else base for number in count(1))
        return next(name for name in names if not (self._staged.apart and self._disputes(name)))

    def _disputes(self, name: str) -> bool:
        if self._project is None or name not in self._readers:
            return False
        own = set(map(self._sources.key, self._staged.files))
        for digest, copies in self._copies.items():
            known = self._project.images.by_digest(digest)
            memo = self._memo(known.id, name) if known else {}
            said = _merged(copies)
            others = memo and memo.keys().isdisjoint(own | {self._sources.key(s) for _, s in said})
            for (reader, _), annotation in said.items():
                fresh = others and not reader
                if fresh and memos.fingerprints(annotation) not in memo.values():
                    return True
        return False

    def _image(self, copies: list[Entry]) -> int:
        first = copies[0]
        known = self._project.images.by_digest(first.record.digest) if self._project else None
        self._outcome.images += 1
        self._outcome.new_images += known is None
        windows = [window for entry in copies for window in entry.saved_windows]
        self._outcome.results += sum(len(entry.results) for entry in copies)
        held = known.header.saved_windows if known else ()
        added = set(saved_window.merged(held, windows)) - set(held) if windows else ()
        self._outcome.saved_windows += len(added)
        if self._target is None:
            return known.id if known else 0
        stored = [self._target.images.add(e.corrected(e.record)) for e in copies][0]  # noqa: RUF015
        if stored.path == first.record.path or not stored.split:
            _correct(self._target, stored, first)
        for entry in copies:
            memos.put_files(self._target, stored.id, self._sources.origins(entry))
            for fault in entry.mask_faults:
                self._target.problems.add(Problem(stored.id, "mask", fault))
        store_results(self._target, stored.id, copies)
        store_cells(self._target, stored.id, copies, self._sources)
        if windows and (record := self._target.images.get(stored.id)):
            header = record.header
            header = replace(
                header, saved_windows=saved_window.merged(header.saved_windows, windows)
            )
            self._target.images.update(replace(record, header=header))
        self._outcome.image_ids.append(stored.id)
        return stored.id

    def _withdraw(self, checkpoint: Checkpoint) -> None:
        """Take back what the source's files said before, and say no longer."""
        staged, own = self._staged, self._own
        by_file: dict[Path, list[memos.Statement]] = defaultdict(list)
        for each in self._earlier:
            name = self._names.get(each.reader_id, "")
            if name == own or name.startswith(f"{own} (") or (name and staged.files[each.file]):
                by_file[each.file].append(each)
        for file, statements in by_file.items():
            before = {each.image_id for each in statements}
            gone = []
            for each in statements:
                if self._is_gone(each):
                    gone.append(each)
                checkpoint()
            if gone and "" in staged.unplaced:
                staged.note(f"What {file.name} said of other images stays, as some rows failed")
            elif (
                len(before) >= _FEWEST_IN_A_BATCH
                and self._images
                and before.isdisjoint(self._images)
            ):
                staged.note(f"{file.name} has none of the images that it had; their truth stays")
                for each in gone:
                    self._detach(each)
                    checkpoint()
            else:
                self._outcome.withdrawn += len({each.image_id for each in gone})
                for each in gone:
                    self._reading(each.image_id, self._names[each.reader_id], each.source, None)
                    checkpoint()

    def _is_gone(self, statement: memos.Statement) -> bool:
        """Whether the source has dropped a statement. A row that has only failed does not count."""
        image_id = statement.image_id
        if (image_id, self._names[statement.reader_id], statement.source) in self._repeated:
            return False
        record = self._project and self._project.images.get(image_id)
        failed = any(entry.incomplete for entry in self._images.get(image_id, ()))
        return bool(record and not failed and stem_of(record.name) not in self._staged.unplaced)

    def _detach(self, statement: memos.Statement) -> None:
        if self._target:
            memo = memos.get(self._target, statement.image_id, statement.reader_id)
            memo[f"{statement.source}-{len(memo)}"] = memo.pop(statement.source)
            memos.put(self._target, statement.image_id, statement.reader_id, memo)

    def _reading(self, image_id: int, name: str, source: str, given: Annotation | None) -> None:
        """Store what a source says of an image. With nothing `given`, take back what it said."""
        annotation = given or Annotation(summary=Summary(finished=True))
        memo, now = self._memo(image_id, name), memos.fingerprints(annotation)
        own = memo.pop(source, {})
        others = {key: mark for marks in memo.values() for key, mark in marks.items()}
        before = others | own
        gone = tuple(own.keys() - now.keys() - others.keys())
        if gone and not annotation.summary.finished:
            # A row that failed this time, or fell back on its box, must not undo or double what
            # it gave last time.
            now, gone = own | {key: mark for key, mark in now.items() if key in own}, ()
        put = tuple(f for key, f in annotation.findings.items() if before.get(key) != now.get(key))
        outcome = self._outcome
        outcome.findings += len(annotation.findings)
        outcome.new_findings += sum(finding.id not in before for finding in put)
        outcome.changed_findings += sum(finding.id in before for finding in put)
        outcome.removed_findings += len(gone)
        relabelled = own and not (put or gone) and own["summary"] != now["summary"]
        outcome.relabelled += bool(given and relabelled)
        apart = (
            marks for key, marks in memo.items() if (image_id, name, key) not in self._repeated
        )
        if put and not own and self._staged.files and any(len(marks) > 1 for marks in apart):
            self._staged.note(
                f"Some images have findings of {name} from another file, and these are added to "
                "them. An edited file replaces its findings only under its own name"
            )
        lesions = any(self._scheme.applied(f).is_lesion for f in annotation.findings.values())
        outcome.clear += annotation.summary.clear and not lesions
        if name not in outcome.readers:
            outcome.readers.append(name)
        put = tuple(map(self._scheme.applied, put))
        if gone or any(finding.id in before for finding in put):
            put = self._with_corrections(image_id, name, put, gone)
        if self._target is None or now == own:
            return
        if name not in self._readers:
            self._readers[name] = self._target.readers.ensure(name, Role.TRUTH)
        reader = self._readers[name]
        if put or gone or before.get("summary") != now["summary"]:
            reading = self._target.readings.get(image_id, reader)
            summary = _summary(reading, annotation, own, shared=bool(memo), lesions=lesions)
            edit = Edit(IMPORT, put, gone, summary if summary != reading.summary else None)
            self._target.readings.apply(reading, edit)
        memos.put(self._target, image_id, reader.id, memo | {source: now} if given else memo)

    def _with_corrections(
        self, image_id: int, name: str, put: tuple[Finding, ...], gone: tuple[str, ...]
    ) -> tuple[Finding, ...]:
        project = self._project
        assert project
        reading = project.readings.get(image_id, self._readers[name])
        corrections = Corrections(project.history.of(reading))
        if any(map(corrections.were_made_to, gone)) and (image := project.images.get(image_id)):
            self._staged.note(
                f"{image.name}: the source has moved or dropped a finding that was corrected "
                "here; the correction stays in the history"
            )
        return tuple(filter(None, map(corrections.kept_in, put)))

    def _memo(self, image_id: int, name: str) -> memos.Memo:
        if self._project is None or name not in self._readers:
            return {}
        return memos.get(self._project, image_id, self._readers[name].id)


def _correct(project: Project, stored: ImageRecord, entry: Entry) -> None:
    """Apply the source's new corrections. Its earlier ones may have been mended by a curator."""
    key = f"{stored.id}/header"
    before = project.records.get(memos.KIND, key, {})
    given = entry.corrections | ({"split": entry.split} if entry.split else {})
    now = {name: memos.hash_of(str(value)) for name, value in given.items()}
    fresh = {name: value for name, value in given.items() if before.get(name) != now[name]}
    if fresh:
        project.records.put(memos.KIND, key, before | now, image_id=stored.id)
        split = fresh.pop("split", "")
        corrected = Entry(stored, fresh, split).corrected(stored)
        if corrected != stored:
            project.images.update(corrected)


def _merged(copies: list[Entry]) -> Mapping[tuple[str, str], Annotation]:
    """The annotations of files that have the same bytes, and so are one image."""
    merged: dict[tuple[str, str], Annotation] = {}
    for entry in copies:
        for key, annotation in entry.annotations.items():
            first = merged.setdefault(key, annotation)
            if first is not annotation:
                findings = dict(first.findings)
                for name, finding in annotation.findings.items():
                    if findings.setdefault(name, finding) != finding:
                        name = f"{name}-{len(findings)}"
                        findings[name] = replace(finding, id=name)
                merged[key] = Annotation(findings, first.summary)
    # Until it is stored, `finished` says that every row about the image could be used.
    whole = not any(entry.incomplete for entry in copies)
    return {
        key: Annotation(
            annotation.findings,
            replace(annotation.summary, finished=whole, clear=annotation.summary.clear and whole),
        )
        for key, annotation in merged.items()
    }


def _summary(
    reading: Reading,
    annotation: Annotation,
    marks: Mapping[str, str],
    *,
    shared: bool,
    lesions: bool,
) -> Summary:
    """The reading's summary after the import.

    `marks` are of what the source said last time; `shared` says that other sources have a say too.
    """
    old, new = reading.summary, annotation.summary
    if marks and new.finished and not shared and memos.gave_labels(marks, old):
        old = replace(old, density="", assessment="")
    clear = (new.clear or (shared and old.clear)) and not lesions
    return replace(
        old,
        clear=clear,
        finished=new.finished and bool(clear or lesions or (shared and old.finished)),
        density=new.density or old.density,
        assessment=new.assessment or old.assessment,
    )
