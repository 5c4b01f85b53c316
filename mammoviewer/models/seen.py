"""A record of a model's training patients, by which they can be recognised but not named.

Pictures are kept as coarse fingerprints. Patient ids are kept as HMACs under a key that stays in
the user's data folder, so a model file alone gives no way to test a guessed id.
"""

import contextlib
import hmac
import os
import secrets
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mammoviewer import locations
from mammoviewer.domain.image import ImageRecord
from mammoviewer.methods.likeness import GRID, Fingerprint, matches
from mammoviewer.project.groups import fingerprint_of

PUBLIC_KEY = b""
"""For what is no secret: digests, and the patient numbers of a published data set."""
_LOST_KEY = 0
_FAINT = 30
_PICTURE_BYTES = 2 * GRID * GRID // 8


@dataclass(frozen=True)
class SeenPatients:
    """The pictures and patients that a model was trained on. The default is an unknown set."""

    pictures: frozenset[bytes] = field(default=frozenset(), repr=False)
    tokens: frozenset[int] = field(default=frozenset(), repr=False)
    """Of patient ids, study UIDs and digests."""
    keys: frozenset[int] = frozenset({_LOST_KEY})
    """The token of nothing under each key that was used."""

    @staticmethod
    def of(records: Sequence[ImageRecord], key: bytes | None = None) -> "SeenPatients":
        key = _own_key() if key is None else key
        names = {name for record in records for name in _names(record)}
        tokens = {_token(key, name) for name in names}
        tokens |= {_token(PUBLIC_KEY, record.digest) for record in records}
        prints = (found for found in map(fingerprint_of, records) if found is not None)
        keys = {_token(key, "")} if names else set()
        return SeenPatients(frozenset(map(_packed, prints)), frozenset(tokens), frozenset(keys))

    def __or__(self, other: "SeenPatients") -> "SeenPatients":
        return SeenPatients(
            self.pictures | other.pictures, self.tokens | other.tokens, self.keys | other.keys
        )

    @property
    def complete(self) -> bool:
        """Whether this computer has the keys to recognise every patient who was seen."""
        return self.keys <= {_token(key, "") for key in (PUBLIC_KEY, _own_key())}

    def among(self, groups: Mapping[str, Sequence[ImageRecord]]) -> set[str]:
        """The groups that hold a patient or a picture that was seen."""
        keys, found, owners, prints = (PUBLIC_KEY, _own_key()), set(), [], []
        for group, records in groups.items():
            for record in records:
                names = (record.digest, *_names(record))
                if any(_token(key, name) in self.tokens for key in keys for name in names):
                    found.add(group)
                elif (picture := fingerprint_of(record)) is not None:
                    owners.append(group)
                    prints.append(picture)
        known = [_unpacked(picture) for picture in self.pictures]
        return found | {owners[index] for index, _ in matches(prints, known)}

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        """The record as arrays, sorted so that their order ties no picture to a token."""
        pictures = np.frombuffer(b"".join(sorted(self.pictures)), np.uint8)
        return {
            "pictures": pictures.reshape(-1, _PICTURE_BYTES),
            "tokens": np.array(sorted(self.tokens), np.int64),
            "keys": np.array(sorted(self.keys), np.int64),
        }

    @staticmethod
    def from_arrays(arrays: Mapping[str, NDArray[Any]]) -> "SeenPatients":
        pictures = arrays["pictures"].astype(np.uint8).reshape(-1, _PICTURE_BYTES)
        tokens, keys = (frozenset(map(int, arrays[name].tolist())) for name in ("tokens", "keys"))
        return SeenPatients(frozenset(row.tobytes() for row in pictures), tokens, keys)


def _names(record: ImageRecord) -> Iterable[str]:
    """The patient id, or else the study UID, which a table may repeat between patients."""
    name = record.header.patient_id or record.header.study_uid
    return (name,) if name else ()


def _token(key: bytes, name: str) -> int:
    return int.from_bytes(hmac.digest(key, name.encode(), "sha256")[:8], signed=True)


def _own_key() -> bytes:
    """This user's key, made on first use. If it cannot be stored, each call gives a new one."""
    path, fresh = locations.data_folder() / "model-key", secrets.token_bytes(32)
    with contextlib.suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        with open(path, "xb", opener=partial(os.open, mode=0o600)) as file:
            file.write(fresh)
    with contextlib.suppress(OSError):
        return path.read_bytes() or fresh
    return fresh


def _packed(picture: Fingerprint) -> bytes:
    return np.packbits([picture > _FAINT, picture < -_FAINT]).tobytes()


def _unpacked(packed: bytes) -> Fingerprint:
    above, below = np.unpackbits(np.frombuffer(packed, np.uint8)).reshape(2, GRID, GRID)
    return above.astype(np.int8) - below.astype(np.int8)
