"""Pseudonyms for patients, studies and images."""

import hmac
import re
import unicodedata

from mammoviewer.domain.image import ImageRecord
from mammoviewer.project.random_keys import secret_of
from mammoviewer.project.store import Project

IMAGE_NAME = re.compile(r"img-([0-9a-f]{16})")
PATIENT_NAME = re.compile(r"pat-[0-9a-f]{12}")


def image_key(digest: str) -> str:
    """An image's name by content, which only someone who has the file can match."""
    return f"img-{digest[:16]}"


class Pseudonyms:
    """Makes pseudonyms with the project's secret key, so hashing guessed ids finds nothing."""

    def __init__(self, project: Project) -> None:
        self._secret = secret_of(project.database)
        self._shared_ids = project.studies.reusing_an_id()

    def patient(self, record: ImageRecord) -> str:
        """The patient's pseudonym; empty if the image has no patient id."""
        patient_id, number = record.header.patient_id, self._shared_ids.get(record.id)
        return self.of("pat", f"{patient_id}\0{number}" if number else patient_id)

    def study(self, record: ImageRecord) -> str:
        """The study's pseudonym, from its UID or else from its patient and date."""
        header = record.header
        if not header.study_uid and header.patient_id and header.study_date:
            return self.of("study", f"{header.patient_id}\0{header.study_date}")
        return self.of("study", header.study_uid)

    @staticmethod
    def image(record: ImageRecord) -> str:
        return image_key(record.digest)

    def of(self, kind: str, value: str) -> str:
        code = hmac.digest(self._secret, f"{kind}:{value}".encode(errors="replace"), "sha256")
        return f"{kind}-{code.hex()[:12]}" if value else ""


def scrubbed(text: str, record: ImageRecord) -> str:
    """Free text without this image's patient id, name and file."""
    if not text:
        return text
    header = record.header
    words = {str(record.path), record.path.stem, header.patient_id, *header.patient_name.split()}
    # A Mac may store an accent apart from its letter, and a keyboard gives them as one.
    words |= {unicodedata.normalize(form, word) for word in words for form in ("NFC", "NFD")}
    found = [word for word in words if len(word) > 2 and word.casefold() in text.casefold()]
    for word in sorted(found, key=len, reverse=True):
        text = re.sub(rf"(?<![^\W_]){re.escape(word)}(?![^\W_])", "[removed]", text, flags=re.I)
    return text
