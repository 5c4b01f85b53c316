"""Finding a retrieved study's priors on the server."""

from collections.abc import Sequence
from pathlib import Path

from mammoviewer.domain.patient import completed, is_placeholder
from mammoviewer.exchange.incoming.importing import opened_if_there
from mammoviewer.exchange.pacs import client
from mammoviewer.exchange.pacs.link import PacsError
from mammoviewer.exchange.pacs.servers import Server
from mammoviewer.exchange.pacs.studies import RemoteStudy, StudyQuery
from mammoviewer.progress import Progress, silent


def missing_priors(
    server: Server, studies: Sequence[RemoteStudy], project: Path, progress: Progress = silent
) -> list[RemoteStudy]:
    """The patients' earlier mammography studies that the project lacks, the oldest first."""
    listed: dict[str, list[RemoteStudy]] = {}
    priors: dict[str, RemoteStudy] = {}
    for study in studies:
        patient_id = study.patient_id
        # A server would read * and ? as wildcards, and a backslash as the start of a second id.
        if is_placeholder(patient_id) or set(patient_id) & set("*?\\") or not study.date:
            continue
        if patient_id not in listed:
            found = client.find(server, StudyQuery(patient_id=patient_id, modality="MG"), progress)
            if not found.complete:
                raise PacsError(f"{server.name}: lists only some of the studies of {patient_id}")
            listed[patient_id] = found.studies
        priors |= {prior.uid: prior for prior in _priors_among(listed[patient_id], study)}
    with opened_if_there(project) as opened:
        held = {uid for uid in priors if opened and opened.images.of_study(uid)}
    return sorted((p for p in priors.values() if p.uid not in held), key=lambda prior: prior.date)


def _priors_among(listed: Sequence[RemoteStudy], study: RemoteStudy) -> list[RemoteStudy]:
    """A server may match an id loosely or ignore the modality, so both are checked again."""
    same_id = [other for other in listed if other.patient_id == study.patient_id]
    known = {(other.patient_id, other.issuer, "") for other in (study, *same_id)}
    patient = completed((study.patient_id, study.issuer, ""), known)
    return [
        other
        for other in same_id
        if completed((other.patient_id, other.issuer, ""), known) == patient
        and "" < other.date < study.date
        and "MG" in (other.modalities or "MG").split()
    ]
