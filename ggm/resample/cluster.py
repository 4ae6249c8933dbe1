"""Draws on a Dask cluster."""

import pickle
import time
import warnings
from collections import deque
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager
from threading import Lock
from typing import Any

from threadpoolctl import threadpool_limits

from ggm.errors import InputError
from ggm.resample.workers import Job, Outcomes
from ggm.version import VERSION

CONNECT_SECONDS = 10.0
# How long to wait while the cluster has no worker at all.
WORKER_SECONDS = 60.0

_BATCH_SECONDS = 0.4
_BATCHES_PER_THREAD = 3
_REMEDY = "or leave out --scheduler and use --jobs on this machine."


def on_cluster(job: Job, total: int, address: str) -> Outcomes:
    """The outcomes of `job`, in order, from the workers of the scheduler at `address`."""
    with _connect(address) as client:
        from distributed import KilledWorker

        try:
            yield from _outcomes(client, job, total)
        except KilledWorker as error:
            raise InputError(
                "Dask workers died again and again on the same draws, which usually means that "
                f"they ran out of memory. Give them more, {_REMEDY}"
            ) from error
        except (CancelledError, OSError) as error:
            raise InputError(
                "The connection to the Dask scheduler was lost. Check that it is running and "
                f"that it and its workers have ggm {VERSION} installed, {_REMEDY}"
            ) from error


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError as error:
        raise InputError(
            f"--scheduler needs Dask. Install it with pip install 'ggm[dask]', {_REMEDY}"
        ) from error
    try:
        return Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise InputError(
            f"No Dask scheduler answered at {address!r}. Give the address that `dask scheduler` "
            f"prints, in the form tcp://HOST:PORT, {_REMEDY}"
        ) from error


def _outcomes(client: Any, job: Job, total: int) -> Outcomes:
    _check_version(client)
    # A task and not a scattered value: the scheduler can then make it again if workers are lost.
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        shared_job = client.submit(pickle.loads, pickle.dumps(job), pure=False)
    pending: deque[Any] = deque()
    submitted, batch = 0, 1
    while pending or submitted < total:
        room = _BATCHES_PER_THREAD * max(1, sum(client.nthreads().values()))
        while submitted < total and len(pending) < room:
            stop = min(submitted + batch, total)
            pending.append(client.submit(_run_batch, shared_job, submitted, stop, pure=False))
            submitted = stop
        outcomes, seconds = _wait_for(client, pending.popleft())
        fitting = int(_BATCH_SECONDS * len(outcomes) / max(seconds, 1e-3))
        batch = max(1, min(fitting, total // room))
        yield from outcomes


def _check_version(client: Any) -> None:
    from importlib.metadata import PackageNotFoundError, version

    try:
        theirs = _wait_for(client, client.submit(version, "ggm", pure=False))
    except PackageNotFoundError:
        theirs = None
    if theirs != VERSION:
        found = f"ggm {theirs}" if theirs else "no ggm"
        raise InputError(f"The Dask workers have {found}. Install ggm {VERSION} there, {_REMEDY}")


def _wait_for(client: Any, future: Any) -> Any:
    last_seen = time.monotonic()
    while True:
        try:
            return future.result(timeout=1)
        except TimeoutError:
            if client.nthreads():
                last_seen = time.monotonic()
        if time.monotonic() - last_seen > WORKER_SECONDS:
            raise InputError(
                f"The Dask scheduler has had no workers for {WORKER_SECONDS:g} seconds. Start "
                f"some with `dask worker ADDRESS`, {_REMEDY}"
            )


def _run_batch(job: Job, start: int, stop: int) -> tuple[list[Any], float]:
    began = time.perf_counter()
    with _blas.one_thread():
        outcomes = [job(number) for number in range(start, stop)]
    return outcomes, time.perf_counter() - began


class _SharedLimit:
    """The BLAS limit is per process, so a worker's threads must not lift it for one another."""

    def __init__(self) -> None:
        self._lock, self._users, self._limit = Lock(), 0, ExitStack()

    @contextmanager
    def one_thread(self) -> Iterator[None]:
        with self._lock:
            if not self._users:
                self._limit.enter_context(threadpool_limits(1))
            self._users += 1
        try:
            yield
        finally:
            with self._lock:
                self._users -= 1
                if not self._users:
                    self._limit.close()


_blas = _SharedLimit()
