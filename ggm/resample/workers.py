"""Run numbered draws in this process, on several cores or on a cluster, with one outcome.

A draw depends on its number alone, runs on one BLAS thread, and is collected in order. So the
result is the same, bit for bit, wherever and in whatever batches the draws are run.
"""

from collections.abc import Callable
from contextlib import closing
from typing import Any

from ggm.core.progress import stage
from ggm.core.settings import Settings
from ggm.resample.batches import Job, one_blas_thread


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
        from ggm.resample.cores import on_cores

        outcomes = on_cores(job, total, settings.jobs)
    with stage(description, total) as advance, one_blas_thread(), closing(outcomes):
        for outcome in outcomes:
            collect(outcome)
            advance(1)
