"""Finding the image that a source means, by path, name, UID or content, and staging it."""

from contextlib import suppress
from functools import cached_property
from pathlib import Path

from mammoviewer.domain.image import ImageRecord, content_of
from mammoviewer.exchange.file_names import parts_of, stem_of
from mammoviewer.exchange.incoming.nearby import NearbyImages
from mammoviewer.exchange.incoming.stacks import Stacks, is_settled
from mammoviewer.exchange.incoming.staged import Entry, Staged
from mammoviewer.exchange.own_files import is_exported_picture
from mammoviewer.exchange.pseudonyms import IMAGE_NAME, PATIENT_NAME
from mammoviewer.exchange.text import RowError, quoted
from mammoviewer.files import absolute
from mammoviewer.imaging.errors import ImageError
from mammoviewer.imaging.read import read_header
from mammoviewer.project.store import Project


class NotFound(RowError):
    """A row's name leads to no image."""

    def __init__(self, cause: str, *stems: str) -> None:
        super().__init__(cause)
        self.stems = stems


class ImageFinder:
    """Gives each image that an importer asks for one entry in the staged import."""

    def __init__(
        self, staged: Staged, project: Project | None, nearby: NearbyImages, consumed: set[Path]
    ) -> None:
        """`consumed` gains the pictures that only stand for one of the project's images."""
        self._staged, self._project, self._consumed = staged, project, consumed
        self.nearby, self._resolver = nearby, nearby.resolver
        self.stacks = Stacks(project)
        self.touched: list[Entry] = []
        """The images that the row being read has asked for."""
        self._by_uid: dict[str, list[Entry]] = {}
        self._by_study: dict[str, list[Entry]] = {}

    def at(self, path: Path) -> Entry:
        """Stage an image file. Raises ImageError."""
        path = absolute(path)
        if path not in self._staged.entries:
            if str(path).encode(errors="replace").decode() != str(path):
                raise RowError("its name or its folder's is not valid Unicode; rename it")
            known = self._project.images.at(path) if self._project else []
            known += filter(None, [self._staged.seen.get(path)])
            record = next((record for record in known if record.is_intact()), None)
            if record and is_settled(record):
                self._enter(record.updated())
            else:
                self._enter(*self.stacks.record_of(path), path=path)
        self.touched.append(self._staged.entries[path])
        return self._staged.entries[path]

    def named(
        self,
        given: str,
        base: Path | None = None,
        *,
        patient: str = "",
        key: str = "",
        other_than: Path | None = None,
    ) -> Entry:
        """The image that a source means by a path or a name.

        `key` is the image's name by content, which our own files give, and which then decides.
        """
        if not given:
            raise NotFound("names no image")
        stem = stem_of("".join(parts_of(given)[-1:]))
        match = IMAGE_NAME.fullmatch(key) or IMAGE_NAME.search(stem)
        patient = "" if PATIENT_NAME.fullmatch(patient) else patient
        try:
            path = self._resolver.find(given, base, patient=patient, other_than=other_than)
        except RowError as error:
            if match is None or (entry := self.by_content(match[1])) is None:
                raise NotFound(str(error), stem) from error
            return entry
        copy = not key or given.startswith("images/") or path in self._staged.entries
        if match and copy and is_exported_picture(path):
            return self.original_of(path, match[1], stacks=bool(key)) or self.at(path)
        if not (match and key) or self._has_content(path, match[1]):
            return self.at(path)
        if entry := self.by_content(match[1]):
            return entry
        raise NotFound(f"image {quoted(given)} was not found ({path} has other content)", stem)

    def _has_content(self, path: Path, start: str) -> bool:
        """Whether the digest of the file, or of the stack that it is a slice of, starts so."""
        if content_of(path).startswith(start):
            return True
        with suppress(ImageError):
            return self.stacks.record_of(absolute(path))[0].digest.startswith(start)
        return False

    def original_of(self, picture: Path, start: str, *, stacks: bool = True) -> Entry | None:
        """The project's image of which an export holds this picture, unless it has the picture.

        `start` begins the image's digest. `stacks` says that the caller knows the frame.
        """
        if self._project is None or self._project.images.at(picture):
            return None
        for record in self._project.images.starting(start):
            header = record.header
            if header.shape == read_header(picture).shape and (stacks or header.frames == 1):
                self._consumed.add(picture)
                return self.by_content(start)
        return None

    def with_uid(self, instance_uid: str) -> list[Entry]:
        """The images of this SOP Instance UID: staged, in the project, or else nearby."""
        if self._project and instance_uid:
            for record in self._project.images.of_instance(instance_uid):
                self._enter(record)
        if instance_uid not in self._by_uid and instance_uid in self._slices:
            self._enter(*self._slices[instance_uid])
        if instance_uid and instance_uid not in self._by_uid:
            for path in self.nearby.with_uid.get(instance_uid, ()):
                self.at(path)
        found = self._by_uid.get(instance_uid, []) if instance_uid else []
        return list({entry.record.digest: entry for entry in found}.values())

    def of_study(self, study_uid: str) -> list[ImageRecord]:
        """The images of this Study Instance UID: staged, in the project, or else nearby."""
        held = self._project.images.of_study(study_uid) if self._project else []
        if not held and study_uid not in self._by_study:
            for path, header in self.nearby.headers.items():
                if header.study_uid == study_uid:
                    self.at(path)
        staged = [entry.record for entry in self._by_study.get(study_uid, ())]
        return list({record.digest: record for record in (*held, *staged)}.values())

    def held(self, record: ImageRecord) -> Entry:
        """Stage one of the project's images."""
        self.touched.append(self._enter(record))
        return self.touched[-1]

    def by_content(self, start: str) -> Entry | None:
        """The image whose digest starts so, in the project or under the `images` folder."""
        for record in self._project.images.starting(start) if self._project else ():
            return self.held(record)
        path = self.nearby.by_digest.get(start)
        return self.at(path) if path else None

    def _enter(
        self, record: ImageRecord, frame: int | None = None, path: Path | None = None
    ) -> Entry:
        """Each slice of a stack has its own entry. A stack with no `frame` gets its first's."""
        entry = Entry(record, frame=frame or 0 if record.header.slices else None)
        known = self._staged.entries.setdefault(path or entry.file.path, entry)
        if known is entry:
            self._by_uid.setdefault(entry.file.header.instance_uid, []).append(entry)
            self._by_study.setdefault(record.header.study_uid, []).append(entry)
        return known

    @cached_property
    def _slices(self) -> dict[str, tuple[ImageRecord, int]]:
        """The project's stack and frame for each slice's SOP Instance UID."""
        return {
            each.instance_uid: (record, frame)
            for record in (self._project.images.stacks() if self._project else ())
            for frame, each in enumerate(record.header.slices)
        }
