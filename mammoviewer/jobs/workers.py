"""The options that spread a run over many processes or machines."""

import os
from contextlib import AbstractContextManager, nullcontext
from importlib.util import find_spec

from mammoviewer.errors import UserError
from mammoviewer.models.run import Run

_MOST_A_CORE = 4


def with_workers(run: Run, workers: int = 0, scheduler: str = "") -> AbstractContextManager[Run]:
    """The run on `workers` local processes, on a Dask `scheduler`, or with neither as it is."""
    if not workers and not scheduler:
        return nullcontext(run)
    if workers and scheduler:
        raise UserError("give either a number of workers or a scheduler, not both")
    most = _MOST_A_CORE * (os.cpu_count() or 1)
    if not scheduler and not 1 <= workers <= most:
        raise UserError(f"workers is {workers}, but must be from 1 to {most} on this machine")
    if find_spec("distributed") is None:
        raise UserError(
            "workers need the dask extra; run `pip install 'dask[distributed]' cryptography`"
        )
    from mammoviewer.jobs.cluster import on_cluster

    return on_cluster(run, workers, scheduler)
