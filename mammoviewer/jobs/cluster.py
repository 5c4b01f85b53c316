"""Computing on a Dask cluster: one that is started here, or a scheduler that the user names."""

import io
import logging
import os
import pickle
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, TypeVar

import cloudpickle
import dask
import distributed

from mammoviewer import __version__
from mammoviewer.errors import Refusal, UserError
from mammoviewer.files import absolute
from mammoviewer.jobs.priority import sleep_while_waiting
from mammoviewer.models.devices import Device
from mammoviewer.models.library import find_model, is_shipped
from mammoviewer.models.predict import OCCLUDING, Model, load_model
from mammoviewer.models.run import Run, Workers
from mammoviewer.models.settings import ModelSettings

T = TypeVar("T")
_CONNECT_SECONDS, _POLL_SECONDS = 10, 2
_AHEAD_A_WORKER, _LEAST_AHEAD = 8, 16
_one_at_a_time = threading.Lock()
"""A loaded model serves one thread. A worker's other threads go to that model's arithmetic."""


@dataclass(frozen=True)
class _WorkerSetup:
    """What a worker needs to run as the client would."""

    version: str
    seed: int
    device: str
    may_download: bool
    threads: int
    """0 for as many as the worker has."""


@contextmanager
def on_cluster(run: Run, workers: int, scheduler: str) -> Iterator[Run]:
    """The run, with its pieces computed by local `workers` or by a `scheduler`'s."""
    run.progress(0, "Connecting to the scheduler" if scheduler else "Starting the workers")
    with _quiet_client(), _connect(scheduler) if scheduler else _local_client(workers) as client:
        device = run.device.wanted or ModelSettings.load().device
        threads = 0 if scheduler else max(dask.system.CPU_COUNT // workers, 1)
        setup = _WorkerSetup(__version__, run.seed, device, run.may_download, threads)
        yield replace(run, workers=DaskWorkers(client, setup))


@contextmanager
def _quiet_client() -> Iterator[None]:
    """It would log a traceback for a lost scheduler, which is a UserError here."""
    logger = logging.getLogger("distributed.client")
    before, logger.disabled = logger.disabled, True
    try:
        yield
    finally:
        logger.disabled = before


@contextmanager
def _local_client(workers: int) -> Iterator[distributed.Client]:
    """On loopback, with certificates of its own, so that no other user can send it work."""
    with (
        distributed.LocalCluster(
            n_workers=workers,
            threads_per_worker=1,
            host="127.0.0.1",
            security=True,
            dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard": False},
            memory_limit=0,
            silence_logs=logging.CRITICAL,
        ) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        yield client


def _connect(address: str) -> distributed.Client:
    try:
        return distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise UserError(f"{address}: no Dask scheduler answers there: {error}") from error


class DaskWorkers(Workers):
    """Sends each piece to the cluster as it is started, and stays a few pieces ahead."""

    def __init__(self, client: distributed.Client, setup: _WorkerSetup) -> None:
        self._client, self._setup = client, setup

    def start(self, work: Callable[[Run], T], files: Iterable[Path] = ()) -> Callable[[Run], T]:
        # As bytes, so that the scheduler, which unpacks what it is sent, loads no model.
        packed = io.BytesIO()
        _WorkPickler(packed).dump(work)
        present = [str(file) for file in files if file.exists()]
        with self._connected():
            future = self._client.submit(
                _compute, packed.getvalue(), self._setup, present, pure=False
            )
        return partial(self._result, future)

    def ahead(self, items: Iterable[T]) -> Iterator[T]:
        started: deque[T] = deque()
        most = _LEAST_AHEAD
        for number, item in enumerate(items):
            if number % most == 0:  # A cluster may grow during a run.
                most = max(_AHEAD_A_WORKER * self._count(), _LEAST_AHEAD)
            started.append(item)
            while len(started) > most:
                yield started.popleft()
        while started:
            yield started.popleft()

    def _count(self) -> int:
        with self._connected():
            return len(self._client.nthreads())

    def _result(self, future: distributed.Future, run: Run) -> Any:
        answer = b""
        while not answer:
            with self._connected():
                try:
                    answer = future.result(timeout=None if future.done() else _POLL_SECONDS)
                except distributed.KilledWorker as error:
                    raise Refusal("Each worker that took this image died.") from error
                except TimeoutError:
                    run.progress(0, "On the cluster" if self._count() else "Waiting for a worker")
        result, fault, notes, device = pickle.loads(answer)
        run.device.used = device or run.device.used
        for note in notes:
            run.note(note)
        if fault:
            raise fault
        return result

    @contextmanager
    def _connected(self) -> Iterator[None]:
        try:
            yield
        except UserError:
            raise
        except Exception as error:
            lost = isinstance(error, distributed.client.FutureCancelledError | OSError)
            if lost or self._client.status != "running":
                raise UserError("the scheduler was lost; run the same again to go on") from error
            raise


class _WorkPickler(cloudpickle.Pickler):
    """Names a model in place of sending it. A shipped one may lie elsewhere on a worker."""

    def persistent_id(self, thing: object) -> tuple[str, str] | None:
        if isinstance(thing, Model) and (path := thing.card.path):
            return path.stem if is_shipped(path) else str(absolute(path)), thing.digest
        return None


class _WorkUnpickler(pickle.Unpickler):
    """Loads the models that `_WorkPickler` has named."""

    def __init__(self, packed: bytes, may_download: bool) -> None:
        super().__init__(io.BytesIO(packed))
        self._may_download = may_download

    def persistent_load(self, named: tuple[str, str]) -> Model:
        return _model(*named, self._may_download)


@lru_cache(maxsize=4)
def _model(name: str, digest: str, may_download: bool) -> Model:
    model = load_model(find_model(name), Run(may_download=may_download))
    model = model.with_occlusion() if digest.endswith(OCCLUDING) else model
    if model.digest != digest:
        raise UserError(f"{name}: is another model on the worker {_worker().address}")
    return model


def _worker() -> Any:
    return distributed.get_worker()


def _compute(packed: bytes, setup: _WorkerSetup, files: list[str]) -> bytes:
    """On a worker: the result or the user's error, the run's notes, and the device."""
    # Read when torch is imported. Dask sets 1, whatever a worker has.
    os.environ["OMP_NUM_THREADS"] = str(setup.threads or _worker().state.nthreads)
    os.environ["MKL_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"]
    sleep_while_waiting()
    run = Run(seed=setup.seed, device=Device(setup.device), may_download=setup.may_download)
    result = fault = None
    try:
        _check_worker(setup, files)
        with _one_at_a_time:
            result = _WorkUnpickler(packed, setup.may_download).load()(run)
    except UserError as error:
        fault = error
    return pickle.dumps((result, fault, run.notes, run.device.used))


def _check_worker(setup: _WorkerSetup, files: list[str]) -> None:
    """A worker that differs from the client stops the run: its rows would be wrong."""
    where = f"the worker {_worker().address}"
    if setup.version != __version__:
        raise UserError(f"{where} has MammoViewer {__version__}, and this is {setup.version}")
    for file in files:
        if not Path(file).exists():
            raise UserError(f"{file}: is not there for {where}; workers need the same paths")
