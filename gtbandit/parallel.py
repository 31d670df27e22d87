"""Run independent tasks in this process, on several cores, or on a Dask cluster."""

import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from numbers import Integral
from typing import TypeAlias, TypeVar

from gtbandit.errors import InputError

Task = TypeVar("Task")
Result = TypeVar("Result")
Progress: TypeAlias = Callable[[int, int], object]

MAX_JOBS = 1_024
CONNECT_SECONDS = 10


def run_tasks(
    function: Callable[[Task], Result], tasks: Iterable[Task], *, n_jobs: int | None, progress: Progress | None = None
) -> Iterator[Result]:
    """`function(task)` for each task, in order, through whichever joblib backend is active.

    `n_jobs` is as in joblib: -1 is every core, and None is one job unless `joblib.parallel_config` says otherwise.
    `progress(done, total)` is called at the start and after each task.

    >>> list(run_tasks(abs, [-1, 2], n_jobs=1))
    [1, 2]
    """
    if n_jobs is not None and (not isinstance(n_jobs, Integral) or not 0 < abs(n_jobs) <= MAX_JOBS):
        raise InputError(f"n_jobs must be a whole number from 1 to {MAX_JOBS:,}, or -1 for every core, not {n_jobs}.")
    tasks = list(tasks)
    if n_jobs == 1 or (n_jobs is None and "joblib" not in sys.modules):
        return _reported(map(function, tasks), len(tasks), progress)
    from joblib.parallel import Parallel, delayed, get_active_backend

    form = "generator" if get_active_backend()[0].supports_return_generator else "list"
    results = Parallel(n_jobs, return_as=form)(delayed(function)(task) for task in tasks)
    return _reported(results, len(tasks), progress)


def in_threads(function: Callable[[Task], Result], tasks: Iterable[Task], *, threads: int) -> Iterator[Result]:
    """`function(task)` for each task, in order. Only `threads` tasks are taken ahead, which bounds the memory."""
    from concurrent.futures import Future, ThreadPoolExecutor

    started: deque[Future[Result]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for task in tasks:
            started.append(pool.submit(function, task))
            if len(started) > threads:
                yield started.popleft().result()
        yield from (future.result() for future in started)


@contextmanager
def on_cluster(address: str | None) -> Iterator[None]:
    """Inside this block, tasks run on the Dask cluster whose scheduler is at `address`, unless `n_jobs` is 1.

    With None the block runs as it would without it.
    """
    if address is None:
        yield
        return
    try:
        from distributed import Client
    except ImportError as error:
        raise InputError('A scheduler needs Dask. In gtbandit\'s folder, run: pip install ".[dask]"') from error
    from joblib import parallel_config

    fix = "Give the address of a running Dask scheduler, as tcp://HOST:PORT."
    if not address.strip():  # Dask would pick a cluster from its own configuration, or start one.
        raise InputError(f"The scheduler's address is empty. {fix}")
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise InputError(f'Cannot reach the scheduler "{address}". {fix}') from error
    with client:
        try:
            client.wait_for_workers(1, timeout=CONNECT_SECONDS)
        except TimeoutError as error:
            raise InputError(
                f'The scheduler "{address}" has no workers. Start one with: dask worker ADDRESS'
            ) from error
        with parallel_config(backend="dask", client=client, n_jobs=-1):
            yield


def _reported(results: Iterable[Result], total: int, progress: Progress | None) -> Iterator[Result]:
    if progress is not None:
        progress(0, total)
    for done, result in enumerate(results, 1):
        if progress is not None:
            progress(done, total)
        yield result
