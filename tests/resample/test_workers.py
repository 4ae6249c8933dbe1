"""One result on any workers, and a clean stop. Every cluster here is started by these tests."""

import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, nullcontext
from pathlib import Path

import numpy as np
import psutil
import pytest
from distributed import Client, LocalCluster
from joblib import wrap_non_picklable_objects
from threadpoolctl import threadpool_info

import ggm
from ggm.core import progress
from ggm.core.settings import Settings
from ggm.resample import cluster, cores
from ggm.resample.workers import run_draws


@pytest.fixture(scope="module")
def network(chain_rows):
    return ggm.fit_network(chain_rows(300, 10), keep="selected")


@pytest.fixture(autouse=True)
def two_cores(monkeypatch):
    """Start a worker even on a machine with one core."""
    monkeypatch.setattr(cores, "cpu_count", lambda: 2)


def outcomes_of(job, total, jobs):
    outcomes, sendable = [], wrap_non_picklable_objects(job)
    run_draws(sendable, total, outcomes.append, Settings(jobs=jobs), "Drawing")
    return outcomes


@contextmanager
def local_scheduler(n_workers):
    """A scheduler on the loopback interface, and worker processes that nothing restarts."""
    options = {"host": "127.0.0.1", "dashboard_address": None, "protocol": "tcp"}
    with LocalCluster(n_workers=0, **options) as local, Client(local) as client:
        command = [sys.executable, "-m", "distributed.cli.dask_worker", local.scheduler_address]
        command += ["--host=127.0.0.1", "--nthreads=1", "--no-nanny", "--no-dashboard"]
        workers = [subprocess.Popen(command, stderr=subprocess.DEVNULL) for _ in range(n_workers)]
        try:
            if n_workers:
                client.wait_for_workers(n_workers, timeout=120)
            yield client, workers
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()


def assert_identical(first, second):
    assert first.cs_coefficients == second.cs_coefficients
    for name in ("edges", "nodes", "node_ranges", "case_dropping", "node_differences"):
        assert getattr(first, name).equals(getattr(second, name)), name


def at_draw(number, action):
    """A progress listener that calls `action` once `number` draws are in."""
    steps = []

    def advance(done):
        steps.append(done)
        if len(steps) == number:
            action()

    return progress.reporting_to(lambda description, total: nullcontext(advance))


def test_cores_give_the_same_result(network, chain_rows):
    assert_identical(network.bootstrap(40), network.bootstrap(40, jobs=2))
    frame = chain_rows(200).assign(arm=np.arange(200) % 2)
    one, every = (ggm.compare_networks(frame, "arm", permutations=40, jobs=j) for j in (1, -1))
    assert one.tests.equals(every.tests)


@pytest.mark.parametrize("jobs", [1, 2])
def test_every_draw_has_one_blas_thread(jobs):
    def count_threads(number):
        return max(pool["num_threads"] for pool in threadpool_info())

    assert outcomes_of(count_threads, 8, jobs) == [1] * 8


def test_this_process_is_one_of_the_two_jobs_and_leaves_no_other_behind():
    numbers, processes = zip(*outcomes_of(lambda n: (n, os.getpid()), 50, jobs=2), strict=True)
    assert numbers == tuple(range(50))
    [worker] = set(processes) - {os.getpid()}
    assert os.getpid() in processes
    assert not psutil.pid_exists(worker)


def test_workers_start_without_pandas():
    imports = "import sys, ggm.resample.serve, ggm.resample.draws, ggm.resample.permutation"
    subprocess.run(
        [sys.executable, "-c", f"{imports}; sys.exit('pandas' in sys.modules)"], check=True
    )


def test_a_worker_that_dies_gives_a_refusal():
    parent = os.getpid()
    with pytest.raises(ggm.InputError, match="Use fewer jobs="):
        outcomes_of(lambda number: os.getpid() == parent or os._exit(1), 8, jobs=2)


def test_a_worker_that_cannot_reply_is_not_waited_for():
    with pytest.raises(ggm.InputError, match="worker process"):
        outcomes_of(lambda number: number or sys.exit(), 8, jobs=2)


def test_an_error_in_a_worker_is_raised_here_with_its_origin():
    with pytest.raises(ZeroDivisionError) as caught:
        outcomes_of(lambda number: 1 / number, 8, jobs=2)
    assert "<lambda>" in caught.value.__notes__[0]


def test_several_workers_get_a_large_job_whatever_they_print_or_the_folder_holds(
    monkeypatch, tmp_path
):
    monkeypatch.setattr(cores, "cpu_count", lambda: 3)
    monkeypatch.setattr(sys, "path", [str(Path(entry).resolve()) for entry in sys.path])
    monkeypatch.chdir(tmp_path)
    Path("numpy.py").write_text("raise ImportError")
    rows = np.random.default_rng(0).normal(size=(12, 50_000))
    outcomes = outcomes_of(lambda number: os.write(1, b"noise") and rows[number], 12, jobs=-1)
    assert np.array_equal(outcomes, rows)


def test_signal_handlers_are_left_alone():
    def handlers():
        return [signal.getsignal(number) for number in signal.Signals]

    before, during = handlers(), []
    with at_draw(1, lambda: during.extend(handlers())):
        outcomes_of(abs, 4, jobs=2)
    assert before == during == handlers()


def test_a_cluster_gives_the_same_result_even_if_a_worker_stops(network, monkeypatch):
    expected = network.bootstrap(150)
    with local_scheduler(2) as (client, workers):
        address = client.scheduler.address
        assert_identical(expected, network.bootstrap(150, scheduler=address))
        executed = client.run(lambda dask_worker: dask_worker.state.executed_count)
        assert min(executed.values()) > 0
        with at_draw(10, workers[0].kill):
            assert_identical(expected, network.bootstrap(150, scheduler=address))
        assert len(client.nthreads()) == 1

        ctrl_c = at_draw(3, lambda: signal.raise_signal(signal.SIGINT))
        with ctrl_c, pytest.raises(KeyboardInterrupt):
            network.bootstrap(100_000, scheduler=address)
        wait_until(lambda: not client.cluster.scheduler.tasks)

        monkeypatch.setattr(cluster, "CONNECT_SECONDS", 3)
        with at_draw(3, client.cluster.close), pytest.raises(ggm.InputError, match="was lost"):
            network.bootstrap(100_000, scheduler=address)


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_a_scheduler_without_workers_is_refused(network, monkeypatch):
    monkeypatch.setattr(cluster, "WORKER_SECONDS", 0.1)
    with local_scheduler(0) as (client, _), pytest.raises(ggm.InputError, match="no workers"):
        network.bootstrap(5, scheduler=client.scheduler.address)


def test_an_unreachable_scheduler_is_refused(network, monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.3)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))  # ours, and not listening
        with pytest.raises(ggm.InputError, match="No Dask scheduler answered"):
            network.bootstrap(5, scheduler=f"tcp://127.0.0.1:{reserved.getsockname()[1]}")


def test_without_dask_the_refusal_names_the_extra(network, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(ggm.InputError, match=r"ggm\[dask\]"):
        network.bootstrap(5, scheduler="unused")


SAY_WHEN_RUNNING = """
import contextlib, ggm, ggm.resample.cores, ggm.resample.workers
ggm.resample.cores.cpu_count = lambda: 2
def advance(done, steps=[]):
    steps.append(done)
    if len(steps) == 1:  # the first draw is a worker's
        print("running", flush=True)
ggm.resample.workers.stage = lambda description, total: contextlib.nullcontext(advance)
"""
CALLERS = {
    "script": """
try:
    ggm.fit_network("rows.csv").bootstrap(100_000, jobs=2)
except KeyboardInterrupt:
    raise SystemExit("Stopped.")
""",
    "command": """
import sys, ggm.cli
sys.argv[1:] = ["network", "rows.csv", "--bootstrap", "100000", "--jobs", "2"]
ggm.cli.main()
""",
}
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")


@posix_only
@pytest.mark.usefixtures("compiled_bootstrap")
@pytest.mark.parametrize("caller", CALLERS)
@pytest.mark.parametrize("send", ["kill", "killpg"])
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP", "SIGKILL"])
def test_a_signal_leaves_nothing_behind(name, send, caller, chain_rows, tmp_path):
    chain_rows(200).to_csv(tmp_path / "rows.csv", index=False)
    shared_memory = set(Path("/dev/shm").glob("*"))
    with running(SAY_WHEN_RUNNING + CALLERS[caller], tmp_path) as (run, workers):
        getattr(os, send)(run.pid, getattr(signal, name))
        printed, errors = run.communicate(timeout=30)
        # On a busy machine the run lasts long enough to show its progress.
        errors = errors.removeprefix("Analysing...\n")
        assert (printed, errors) == ("", "Stopped.\n" if name == "SIGINT" else "")
        wait_until(lambda: not any(map(is_working, workers)))
    assert os.listdir(tmp_path) == ["rows.csv"]
    wait_until(lambda: set(Path("/dev/shm").glob("*")) <= shared_memory)


@pytest.fixture(scope="module")
def compiled_bootstrap(chain_rows):
    """So that no process has to say that it is compiling."""
    ggm.fit_network(chain_rows(200)).bootstrap(20)


ENDLESS_DRAW = """
import os, time, joblib, ggm.resample.cores
ggm.resample.cores.cpu_count = lambda: 2
parent = os.getpid()
def draw(number):
    if os.getpid() != parent:
        open("drawing", "w").close()
        time.sleep(600)
    while not os.path.exists("drawing"):
        time.sleep(0.05)
    print("running", flush=True)
    time.sleep(600)
list(ggm.resample.cores.on_cores(joblib.wrap_non_picklable_objects(draw), 8, 2))
"""


@posix_only
def test_a_worker_ends_with_its_parent_in_the_middle_of_a_draw(tmp_path):
    with running(ENDLESS_DRAW, tmp_path) as (run, workers):
        run.kill()
        wait_until(lambda: not any(map(is_working, workers)))


@contextmanager
def running(program, folder):
    """`program` and its workers, once it says that they run. `folder` is also its TMPDIR."""
    with subprocess.Popen(
        [sys.executable, "-c", program],
        cwd=folder,
        env=os.environ | {"TMPDIR": str(folder), "PYTHONPATH": str(Path(ggm.__file__).parents[1])},
        start_new_session=True,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    ) as run:
        workers = []
        try:
            assert run.stdout.readline() == "running\n"
            workers = psutil.Process(run.pid).children(recursive=True)
            assert workers
            yield run, workers
        finally:
            for process in [run, *filter(is_working, workers)]:
                process.kill()


def is_working(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
