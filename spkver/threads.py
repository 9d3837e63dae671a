"""Threads. Work is cut into fixed blocks and gathered in order, so no result depends on the thread count."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

ALLOCATION_VARIABLES = ("OMP_NUM_THREADS", "SLURM_CPUS_PER_TASK", "NSLOTS")


def thread_count() -> int:
    """The cores that this process may use: the least of its affinity and of what a user or scheduler granted."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    granted = [int(value) for name in ALLOCATION_VARIABLES if (value := os.environ.get(name, "")).isdigit()]
    return max(1, min([cores, *granted]))


@contextmanager
def allocated_cores() -> Iterator[None]:
    """Keep this thread, and those that it starts, on `thread_count` cores: for a library with no setting of its own.

    They begin with the core that it is on, so that jobs which the system has spread out stay apart. Only Linux can.
    """
    if not hasattr(os, "sched_setaffinity"):
        yield
        return
    import ctypes

    allowed, current = os.sched_getaffinity(0), ctypes.CDLL(None).sched_getcpu()
    os.sched_setaffinity(0, sorted(allowed, key=lambda core: (core < current, core))[: thread_count()])
    try:
        yield
    finally:
        os.sched_setaffinity(0, allowed)


def ordered_map(function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """`map` on all threads, reading only a few items ahead so that memory stays bounded."""
    from threadpoolctl import threadpool_limits

    threads = thread_count()
    # Even beside a single thread of ours, BLAS threads would change the order of sums, and so the rounding.
    with threadpool_limits(1):
        yield from map(function, items) if threads == 1 else _pooled_map(function, items, threads)


def _pooled_map(function: Callable[[Item], Result], items: Iterable[Item], threads: int) -> Iterator[Result]:
    from concurrent.futures import Future, ThreadPoolExecutor

    pending: deque[Future[Result]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) > 2 * threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
