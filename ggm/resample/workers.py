"""Run numbered draws in this process, on several cores or on a cluster, with one outcome.

A draw depends on its number alone, runs on one BLAS thread, and is collected in order. So the
result is the same, bit for bit, wherever and in whatever batches the draws are run.
"""

import signal
import warnings
from collections.abc import Callable, Generator
from contextlib import closing
from typing import Any

import scipy.linalg  # noqa: F401  (SciPy's own BLAS can be limited only once it is loaded)
from threadpoolctl import threadpool_limits

from ggm.errors import InputError
from ggm.progress import stage
from ggm.settings import Settings

Job = Callable[[int], Any]
Outcomes = Generator[Any, None, None]


def run_draws(
    job: Job, total: int, collect: Callable[[Any], None], settings: Settings, description: str
) -> None:
    """Call `collect(job(0))`, `collect(job(1))` and so on, where `settings` say to run `job`."""
    if settings.scheduler:
        from ggm.resample.cluster import on_cluster

        outcomes = on_cluster(job, total, settings.scheduler)
    elif settings.jobs == 1:
        outcomes = (job(number) for number in range(total))
    else:
        outcomes = _on_cores(job, total, settings.jobs)
    with stage(description, total) as advance, threadpool_limits(1), closing(outcomes):
        for outcome in outcomes:
            collect(outcome)
            advance(1)


def _on_cores(job: Job, total: int, jobs: int) -> Outcomes:
    from joblib import Parallel, cpu_count, delayed, parallel_config
    from joblib.externals.loky.process_executor import TerminatedWorkerError

    # More processes than cores would only cost memory.
    workers = min(jobs, cpu_count()) if jobs > 0 else cpu_count()
    # Ctrl-C reaches every process of a terminal. The parent alone answers, by ending the others.
    deaf = {"initializer": signal.signal, "initargs": (signal.SIGINT, signal.SIG_IGN)}
    with parallel_config("loky", inner_max_num_threads=1, **deaf), warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*adjusting the input task iterator")
        parallel = Parallel(workers, return_as="generator")
        try:
            yield from parallel(delayed(job)(number) for number in range(total))
        except TerminatedWorkerError as error:
            raise InputError(
                "A worker process was ended from outside, which usually means that memory ran "
                "out. Use fewer --jobs."
            ) from error
