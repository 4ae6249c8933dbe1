"""Draws on a Dask cluster."""

import pickle
import time
import warnings
from concurrent.futures import CancelledError
from importlib.metadata import PackageNotFoundError, version
from typing import Any

from ggm.core.errors import InputError
from ggm.resample.batches import Job, Outcomes, in_batches, run_batch
from ggm.version import VERSION

CONNECT_SECONDS = 10.0
# How long to wait while the cluster has no worker at all.
WORKER_SECONDS = 60.0

_REMEDY = "or leave out `--scheduler` and use `--jobs` on this machine."


def on_cluster(job: Job, total: int, address: str) -> Outcomes:
    """The outcomes of `job`, in order, from the workers of the scheduler at `address`."""
    with _connect(address) as client:
        from distributed import KilledWorker

        try:
            yield from in_batches(_DaskWorkers(client, job), total)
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
            f"`--scheduler` needs Dask. Install it with pip install 'ggm[dask]', {_REMEDY}"
        ) from error
    try:
        return Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise InputError(
            f"No Dask scheduler answered at {address!r}. Give the address that `dask scheduler` "
            f"prints, in the form tcp://HOST:PORT, {_REMEDY}"
        ) from error


class _DaskWorkers:
    def __init__(self, client: Any, job: Job) -> None:
        self._client = client
        self._check_version()
        # A task and not a scattered value: the scheduler can make it again if workers are lost.
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            self._job = client.submit(pickle.loads, pickle.dumps(job), pure=False)

    def count(self) -> int:
        return sum(self._client.nthreads().values())

    def submit(self, numbers: range) -> Any:
        return self._client.submit(run_batch, self._job, numbers, pure=False)

    def wait(self, future: Any) -> Any:
        last_seen = time.monotonic()
        while True:
            try:
                return future.result(timeout=1)
            except TimeoutError:
                if self.count():
                    last_seen = time.monotonic()
            if time.monotonic() - last_seen > WORKER_SECONDS:
                raise InputError(
                    f"The Dask scheduler has had no workers for {WORKER_SECONDS:g} seconds. Start "
                    f"some with `dask worker ADDRESS`, {_REMEDY}"
                )

    def _check_version(self) -> None:
        try:
            theirs = self.wait(self._client.submit(version, "ggm", pure=False))
        except PackageNotFoundError:
            theirs = None
        if theirs != VERSION:
            found = f"ggm {theirs}" if theirs else "no ggm"
            raise InputError(
                f"The Dask workers have {found}. Install ggm {VERSION} there, {_REMEDY}"
            )
