"""What the importers of annotation tools' files share: images, labels, attributes and splits."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from mammoviewer.domain.finding import Basis, Finding, Kind, Pathology
from mammoviewer.domain.lexicon import SEPARATOR, birads
from mammoviewer.domain.outline import Outline
from mammoviewer.domain.scheme import GIVEN_TYPE, LabelScheme, folded
from mammoviewer.exchange import terms
from mammoviewer.exchange.file_names import parts_of, stem_of
from mammoviewer.exchange.incoming import exported, pairing
from mammoviewer.exchange.incoming.context import ImportContext
from mammoviewer.exchange.incoming.sizes import Size, fit, placed, shown_size
from mammoviewer.exchange.incoming.splits import SplitFinder
from mammoviewer.exchange.incoming.staged import Entry
from mammoviewer.exchange.incoming.versions import Versions
from mammoviewer.exchange.scheme_file import FILE_NAME, is_scheme_file, read_scheme
from mammoviewer.exchange.text import RowError, quoted, well_formed
from mammoviewer.imaging.arrays import Floats

MODEL_READER = "Model results"
_CLASS_KEYS = ("class", "label", "category", "type", "finding", "kind", "lesion", "name")
_LABELS = ("pathology", "basis", "malignant", "name")
_NOTE_KEYS = ("note", "notes", "comment", "comments", "description", "remark", "remarks")
_IDENTITY = re.compile(r"patient|subject|accession|birth|^mrn$|^dob$|(first|last|sur|full)name")
"""Attributes leave in every export, so those with such names are not kept."""
_MARKS = ("occluded", "truncated", "difficult", "iscrowd")
"""Tools write these on every shape, so they are kept only where they are set."""
_UNSET = ("", "0", "0.0", "false", "none", "__undefined__")
_LARGEST_SHARE = 1.5
"""A shape may reach past the picture's edge. More than this is a number of pixels."""


@dataclass
class AnnotatedImage:
    """An image, with what its annotation file says of the picture that was drawn on."""

    source: "AnnotationSource"
    entry: Entry
    size: Size
    upright: bool
    frame: int | None = None
    clear: bool = False
    folder: Path | None = None
    """That of a file which is about this image alone."""
    tagged: bool = False
    """The image has a tag that does not say that it is normal."""
    marked: bool = False
    """It has been given a finding of a BI-RADS type, or one with a pathology."""

    def add(self, finding: Finding, outline: Outline, frame: int | None = None) -> None:
        context, word = self.source.context, finding.descriptors.get(GIVEN_TYPE, "")
        if (terms.is_normal(word) or terms.denies(word)) and not self.source.has_class(word):
            context.warn(f"{quoted(word)} is no finding, so its shape is not used")
            return
        if word.endswith("*"):  # QuPath's sign for a class that is to be ignored.
            context.skip("attribute", f"shapes labelled {word}")
            return
        finding = placed(
            context,
            self.entry,
            replace(finding, outline=outline),
            size=self.size,
            frame=self.frame if frame is None else frame,
            upright=self.upright,
        )
        a_models = finding.saw_model and not context.options.reader
        self.marked |= _is_stated(finding)
        if self.folder and not a_models:
            self.source.versions.check(self.entry, finding, self.folder)
        context.add(self.entry, finding, reader=MODEL_READER if a_models else "")

    def from_fractions(self, numbers: Sequence[float]) -> Floats:
        """Rows of x and y in the picture's pixels, from pairs of shares of its sides."""
        if max(map(abs, numbers)) > _LARGEST_SHARE:
            raise RowError("its numbers must be fractions of the picture, from 0 to 1")
        return (np.reshape(numbers, (-1, 2)) * self.size[::-1]).round(3)

    def tag(self, name: str) -> None:
        """Take a label of the whole image. A type or a pathology is a finding with no place."""
        context, finding = self.source.context, terms.from_label(name)
        if terms.is_normal(name):
            self.clear = True
            return
        self.tagged = True
        if _is_stated(finding):
            self.marked = True
            context.add(self.entry, finding, general="tags")
        else:
            context.skip("attribute", f"the image's tag {name}")

    def finish(self, *, empty: bool) -> None:
        """`empty` says that the file has no shape for the image."""
        context = self.source.context
        clear = self.clear or (empty and context.options.empty_is_clear and not self.tagged)
        if self.clear and self.marked:
            context.warn("is tagged normal and has a finding; the finding stands")
        context.say(self.entry, clear=clear and not self.entry.incomplete)
        if empty and not (clear or self.tagged):
            context.note("Images with no shape stay unread (see --empty-is-clear)")


class AnnotationSource:
    """The files of one format in one import."""

    def __init__(self, context: ImportContext, *, upright: bool = False) -> None:
        """`upright` says that the format's tools show a photograph as its EXIF tag says."""
        self.context, self._upright = context, upright
        self._splits, self._listings = SplitFinder(context), exported.Listings(context)
        self.versions = Versions(context)

    def read_each(self, files: Sequence[Path], what: str, read: Callable[[Path], None]) -> None:
        """Read files that are each about one image. A bad one costs only itself."""
        context = self.context
        context.consumed.update(files)
        files = self.versions.final(files)
        context.resolver.expect((f"{p.parent}/{pairing.names_of(p)[1]}", "") for p in files)
        for path in context.each(files, f"{what}s"):
            with context.row(context.place_of(path)), well_formed(what):
                read(path)

    def paired(
        self,
        file: Path,
        given: str = "",
        *,
        size: Size | None = None,
        split: str = "",
        stale: bool = False,
    ) -> AnnotatedImage:
        """The image of a file that is about one: that which it names, or else its namesake.

        With `stale` the namesake comes first, as the name inside is often an earlier one.
        """
        context = self.context
        if found := self._listings.find(file):
            context.begin(file)
            return self.image(found[0], file, size=size, facts=found[1])
        ways = [lambda: pairing.image_of(context, file, "an image's annotations")]
        if given:
            ways.insert(stale, lambda: context.images.named(given, file.parent))
        errors = []
        for way in ways:
            try:
                entry = way()
            except RowError as error:
                errors.append(error)
                continue
            other = stem_of("".join(parts_of(given)[-1:])) != stem_of(entry.file.name)
            if stale and other and context.resolver.called("".join(parts_of(given)[-1:])):
                context.warn(
                    f"names {quoted(given)}, and is used for its namesake {entry.file.name}"
                )
            context.begin(file)
            return self.image(entry, file, size=size, split=split, collection=False)
        raise errors[0]

    def image(
        self,
        entry: Entry,
        file: Path,
        *,
        size: Size | None = None,
        split: str = "",
        facts: exported.Facts | None = None,
        collection: bool = True,
    ) -> AnnotatedImage:
        """Raises RowError if the file was made for a picture that does not fit the image."""
        context, stored = self.context, entry.record.header.shape
        # Our exports hold stored pixels, and a stated size shows if a tool has ignored the tag.
        upright = self._upright and not facts and size not in {stored} - {shown_size(entry, True)}
        shown = shown_size(entry, upright)
        size = size or shown
        fitted = fit(
            context, entry, size if shown == stored else size[::-1], "the annotated picture"
        )
        if facts:
            exported.restore(context, entry, facts, resized=bool(fitted.record))
            frame = int(facts.get("frame") or 0)
            return AnnotatedImage(self, entry, size, False, frame, facts.get("status") == "clear")
        split = (
            split or entry.split or self._splits.of(entry.file.path, file, collection=collection)
        )
        context.correct(entry, split=split)
        frame_named = None if collection else pairing.frame_in_name(file)
        folder = None if collection else file.parent
        return AnnotatedImage(self, entry, size, upright, frame_named, folder=folder)

    def finding(
        self, label: str, attributes: Mapping[str, Any] | None = None, confidence: Any = None
    ) -> Finding:
        """A finding without a place. One with a `confidence` is a model's."""
        values = self._texts(attributes or {})
        notes = [values.pop(key) for key in list(values) if folded(key) in _NOTE_KEYS]
        finding = replace(self._labelled(label), note="\n".join(notes))
        keys = (key for word in _CLASS_KEYS for key in values if folded(key) == word)
        if finding.kind is Kind.UNSPECIFIED and (key := next(keys, None)):
            finding = _joined(finding, self._labelled(values.pop(key)))
        if "name" in values:  # Beside a class it is free text, as QuPath's is.
            finding = replace(finding, note="\n".join((*notes, values.pop("name"))))
        if "pathology" not in values and terms.yes_or_no(values.get("malignant", "")):
            values["pathology"] = Pathology.MALIGNANT
        given = terms.labelled("", values.pop("pathology", ""))
        basis = terms.basis_of(values.get("basis", ""))
        if basis is not Basis.UNKNOWN:
            finding = replace(finding, basis=basis)
            del values["basis"]
        if confidence is not None:
            values["confidence"] = f"{float(confidence):g}"
            finding = replace(finding, basis=Basis.OPINION, saw_model=True)
        finding = _joined(finding, given)
        return replace(finding, descriptors={**values, **finding.descriptors})

    def finding_of_value(
        self, mask: Path, value: int, names: Mapping[int, str], *, several: bool
    ) -> Finding:
        """Of the class that a legend gives a mask's value, or else that its folder names."""
        if value in names:
            return self.finding(names[value])
        finding = self._labelled(mask.parent.name)
        if not self.has_class(mask.parent.name):
            kind = Kind.UNSPECIFIED if finding.kind is Kind.OTHER else finding.kind
            finding = Finding(None, kind, finding.pathology)
        numbered = {"mask_value": str(value)} if several or value > 1 else {}
        return replace(finding, descriptors={**finding.descriptors, **numbered})

    def skip_others(self, item: Mapping[str, Any], used: Collection[str], of: str = "") -> None:
        """Name the keys that were not used, unless they say nothing."""
        unused = (key for key, value in item.items() if key not in used and is_set(value))
        self.context.skip("attribute", *(f"the {of}'s {key}" if of else key for key in unused))

    def has_class(self, name: str) -> bool:
        """Whether the project, or the scheme that came with the source, has this own class."""
        own = self._scheme.named(name) if name else None
        return own is not None and not own.is_built_in

    def _labelled(self, label: str) -> Finding:
        if self.has_class(label):  # Its name says nothing more, even if it is `cancer`.
            return Finding(None, terms.labelled(label).kind, descriptors={GIVEN_TYPE: label})
        return terms.from_label(label)

    def _texts(self, attributes: Mapping[str, Any]) -> dict[str, str]:
        values = {}
        for key, value in attributes.items():
            if isinstance(value, list) and all(isinstance(each, str) for each in value):
                value = SEPARATOR.join(value)
            name = _descriptor_named(str(key))
            text = str(value).lower() if isinstance(value, bool) else str(value).strip()
            if isinstance(value, dict | list) or _IDENTITY.search(folded(name)):
                self.skip_others({key: value}, ())
            elif is_set(value) if name in _MARKS else value not in (None, "", "__undefined__"):
                values[name] = text
        return values

    @cached_property
    def _scheme(self) -> LabelScheme:
        context = self.context
        scheme = context.project.labels.scheme() if context.project else LabelScheme()
        folders = pairing.folders_above(context, context.folder)
        for file in filter(is_scheme_file, (folder / FILE_NAME for folder in folders)):
            scheme = scheme.joined(*read_scheme(file).classes)
        return scheme


def _is_stated(finding: Finding) -> bool:
    known = finding.pathology is not Pathology.UNKNOWN
    return known or finding.kind not in (Kind.UNSPECIFIED, Kind.OTHER)


def is_set(value: Any) -> bool:
    return bool(value) and str(value)[:20].strip().lower() not in _UNSET


@lru_cache(maxsize=1024)
def _descriptor_named(key: str) -> str:
    """Our name for an attribute such as `Margin` or `BI-RADS`; any other keeps its own."""
    ours = {folded(name): name for name in (*birads().descriptors, *_MARKS, *_LABELS)}
    return (ours | {"birads": "assessment"}).get(folded(key), key.strip())


def _joined(first: Finding, second: Finding) -> Finding:
    """The first, with the type and the pathology of the second where it has none."""
    known = first.pathology is not Pathology.UNKNOWN
    descriptors = {**second.descriptors, **first.descriptors}
    if known and second.pathology not in (Pathology.UNKNOWN, first.pathology):
        descriptors["given_pathology"] = second.pathology.value
    return replace(
        first,
        kind=second.kind if first.kind is Kind.UNSPECIFIED else first.kind,
        pathology=first.pathology if known else second.pathology,
        basis=second.basis if first.basis is Basis.UNKNOWN else first.basis,
        descriptors=descriptors,
    )
