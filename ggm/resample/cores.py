"""Draws on the cores of this machine.

A worker shares two pipes with this process and nothing else, and ends when they close. So however
this process ends, there is nothing to clean up. The pools of joblib and multiprocessing leave named
semaphores behind after a hang-up, and their workers outlive a killed parent.
"""

import os
import pickle
import subprocess
import sys
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from queue import SimpleQueue
from typing import Any

from joblib import cpu_count

from ggm.core.errors import InputError
from ggm.resample.batches import Batch, Job, Outcomes, in_batches


def on_cores(job: Job, total: int, jobs: int) -> Outcomes:
    """The outcomes of `job`, in order, from `jobs` processes.

    This process is one of them, so no time is lost while the others start.
    """
    # More processes than cores would only cost memory.
    others = (cpu_count() if jobs == -1 else min(jobs, cpu_count())) - 1
    if not others:
        yield from map(job, range(total))
        return
    with closing(_Processes(job, others)) as workers:
        yield from in_batches(workers, total, job)


class _Processes:
    """Worker processes, and as many threads to wait for their replies."""

    def __init__(self, job: Job, size: int) -> None:
        pickled_job = pickle.dumps(job)
        self._processes = [_start_worker() for _ in range(size)]
        self._threads = ThreadPoolExecutor(size)
        # Each idle process, with what it must be sent before its next batch.
        self._idle: SimpleQueue[tuple[Any, bytes]] = SimpleQueue()
        for process in self._processes:
            self._idle.put((process, pickled_job))

    def count(self) -> int:
        return len(self._processes)

    def submit(self, numbers: range) -> Future[Batch]:
        return self._threads.submit(self._run, numbers)

    def wait(self, future: Future[Batch]) -> Batch:
        return future.result()

    def close(self) -> None:
        for process in self._processes:
            process.kill()
        self._threads.shutdown(cancel_futures=True)
        for process in self._processes:
            process.communicate()

    def _run(self, numbers: range) -> Batch:
        process, unsent = self._idle.get()
        try:
            process.stdin.writelines([unsent, pickle.dumps(numbers)])
            process.stdin.flush()
            reply = pickle.load(process.stdout)
        except (OSError, EOFError, pickle.UnpicklingError) as error:
            raise InputError(
                "A worker process was ended from outside, which usually means that memory ran "
                "out. Use fewer `--jobs`."
            ) from error
        finally:
            self._idle.put((process, b""))
        if isinstance(reply, Exception):
            raise reply
        return reply


def _start_worker() -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        # With -P and our path, it imports what we do, whatever lies in the working folder.
        [sys.executable, "-P", "-m", "ggm.resample.serve"],
        env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        # Out of Ctrl-C's reach, on POSIX and on Windows: this process alone answers it.
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
    )
