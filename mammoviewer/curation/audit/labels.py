"""Labels that cannot all be true."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations

from mammoviewer.domain.assessment import is_abnormal, main_category
from mammoviewer.domain.finding import Finding, Pathology
from mammoviewer.domain.image import ImageRecord
from mammoviewer.domain.matching import dice, has_area, match, neighbours
from mammoviewer.domain.reading import Reading, Role, Status
from mammoviewer.domain.truth import Doubt, Truth, consensus_of, rules_out_clear, voters
from mammoviewer.domain.wording import title
from mammoviewer.project.images import Copy
from mammoviewer.project.problems import Problem

_SAME_PLACE_DICE = 0.8
_BOTH = {Pathology.BENIGN, Pathology.MALIGNANT}


def about(reading: Reading, finding: Finding, rule: str, words: str) -> Problem:
    text = f"{title(finding)} ({reading.reader.name}): {words}"
    return Problem(reading.image_id, rule, text, reading.reader.id, finding.id)


def against_truth(truth: Truth, readings: Sequence[Reading]) -> Iterator[Problem]:
    if truth.doubt is Doubt.UNSETTLED:
        consensus = truth.readings[0]
        text = "Its readings have changed since it was settled, or contradict the consensus"
        yield Problem(consensus.image_id, "unsettled", text, consensus.reader.id)
    if truth.doubt is Doubt.HALF_REVIEWED:
        begun = truth.readings[0]
        yield Problem(begun.image_id, "unsettled", f"It {truth.problem()}", begun.reader.id)
    if truth.so_far().reading and consensus_of(readings):
        return  # It carries the imported assessment, and is checked like any other reading.
    clear = [reading for reading in voters(readings) if reading.status is Status.CLEAR]
    for other in readings if clear else ():
        if other.status is Status.UNREAD and rules_out_clear(other):
            given = f"{other.reader.name} gives BI-RADS {other.summary.assessment}"
            text = f"{clear[0].reader.name} calls it clear, but {given}"
            yield Problem(other.image_id, "labels", text, clear[0].reader.id)


def within_image(image: ImageRecord, readings: Sequence[Reading]) -> Iterator[Problem]:
    for reading in readings:
        yield from _within_reading(image, reading)
    # People may differ, which is disagreement. Two sources of truth may not.
    truths = [r for r in readings if r.reader.role is Role.TRUTH and r.status is not Status.UNREAD]
    for a, b in combinations(truths, 2):
        if a.status is not b.status:
            clear, marked = (a, b) if b.lesions else (b, a)
            text = f"{clear.reader.name} calls it clear, but {marked.reader.name} has a finding"
            yield Problem(image.id, "labels", text, marked.reader.id, marked.lesions[0].id)
        for first, second in match([a.lesions, b.lesions], image.header):
            if first and second and {first.pathology, second.pathology} == _BOTH:
                words = f"is {first.pathology}, but {second.pathology} for {b.reader.name}"
                yield about(a, first, "labels", words)


def _within_reading(image: ImageRecord, reading: Reading) -> Iterator[Problem]:
    for finding in reading.lesions:
        own = main_category(finding.descriptors.get("assessment", ""))
        assessment = own or main_category(reading.summary.assessment)
        if finding.pathology is Pathology.MALIGNANT and assessment == "1":
            yield about(reading, finding, "labels", "is malignant, but BI-RADS 1 (negative)")
        if finding.pathology is Pathology.BENIGN and own == "6":
            yield about(reading, finding, "labels", "is benign, but BI-RADS 6 (proven malignancy)")
        if reading.summary.clear:
            yield about(reading, finding, "labels", "is in a reading that calls the image clear")
    if reading.status is Status.CLEAR and is_abnormal(reading.summary.assessment):
        text = f"{reading.reader.name} calls it clear, but BI-RADS {reading.summary.assessment}"
        yield Problem(reading.image_id, "labels", text, reading.reader.id)
    areas = [finding for finding in reading.lesions if has_area(finding)]
    benign, malignant = ([f for f in areas if f.pathology is each] for each in sorted(_BOTH))
    places = {finding.id: place for place, finding in enumerate(areas)}
    for i, j in neighbours(benign, malignant, image.header):
        a, b = sorted((benign[i], malignant[j]), key=lambda finding: places[finding.id])
        assert a.outline and b.outline
        if a.frame == b.frame and dice(a.outline, b.outline) >= _SAME_PLACE_DICE:
            yield about(reading, a, "labels", "is marked twice, as benign and as malignant")


class AcrossImages:
    """Collects labels image by image, to find a lesion or breast that is called two things."""

    def __init__(self) -> None:
        self._lesions: dict[tuple[str, ...], dict[Pathology, Problem]] = defaultdict(dict)
        self._densities: dict[tuple[str, ...], dict[str, int]] = defaultdict(dict)
        self._verdicts: dict[int, dict[str, str]] = defaultdict(dict)

    def add(self, image: ImageRecord, reading: Reading) -> None:
        header, reader = image.header, reading.reader
        for finding in reading.lesions:
            if finding.lesion and finding.pathology in _BOTH:
                words = f"is {finding.pathology} here, but not in another view of the same lesion"
                lesion = self._lesions[reader.id, header.patient_id, finding.lesion]
                lesion[finding.pathology] = about(reading, finding, "labels", words)
        if header.study_uid and header.side and reading.summary.density in tuple("abcd"):
            key = (reader.id, reader.name, header.study_uid, header.side)
            self._densities[key][reading.summary.density] = image.id
        if reading.status is not Status.UNREAD:
            given = sorted({f.pathology.value for f in reading.lesions if f.pathology in _BOTH})
            unlabelled = "abnormal" if reading.lesions else "clear"
            self._verdicts[image.id][reader.id] = " and ".join(given) or unlabelled

    def problems(self) -> Iterator[Problem]:
        for lesion in self._lesions.values():
            if len(lesion) > 1:
                yield from lesion.values()
        for (reader_id, name, *_), densities in self._densities.items():
            low, high = min(densities), max(densities)
            if ord(high) - ord(low) > 1:
                text = f"{name} gives density {high} here, but {low} in another view of the breast"
                yield Problem(densities[high], "labels", text, reader_id)

    def between(self, image_id: int, twin_id: int) -> Iterator[Problem]:
        """Where the labels of two images that show the same picture differ."""
        for reader_id, here in self._verdicts[image_id].items():
            if (there := self._verdicts[twin_id].get(reader_id, here)) != here:
                text = f"Is {here} here, but {there} in its duplicate"
                yield Problem(image_id, "labels", text, reader_id)


def split_patients(images: Sequence[ImageRecord], copies: Sequence[Copy]) -> Iterator[Problem]:
    """Flags the patient's first image in each split."""
    splits: dict[str, dict[str, int]] = defaultdict(dict)
    entries = [(image.header.patient_id, image.split, image.id) for image in images]
    for patient, split, image_id in entries + [(c.patient_id, c.split, c.image_id) for c in copies]:
        if patient and split:
            splits[patient].setdefault(split.casefold(), image_id)
    for found in splits.values():
        if len(found) > 1:
            text = f"This patient has images in {' and in '.join(sorted(found))}"
            yield from (Problem(image_id, "split", text) for image_id in found.values())
