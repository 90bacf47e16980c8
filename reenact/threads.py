"""Overlapping the stages of a job, with bounded memory."""

import os
import sys
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from threadpoolctl import threadpool_limits

In = TypeVar("In")
Out = TypeVar("Out")

# The cores that this process may use. Python's own share of the work stops more than eight threads from helping.
CORES = min(8, len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1)


def _keep_to_one_core() -> None:
    """Stop torch, in this thread alone, from starting threads that would fight the other workers for the cores."""
    if torch := sys.modules.get("torch"):
        torch.get_num_threads()  # its first call in a thread resets the limit
        threadpool_limits(1, "openmp")


def worker_pool(workers: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(workers, initializer=_keep_to_one_core)


def mapped(work: Callable[[In], Out], items: Iterable[In], workers: int) -> Generator[Out, None, None]:
    """`map` on a pool of threads: in order, and never more than two items a worker ahead of the reader."""
    pool = worker_pool(workers)
    pending: deque[Future[Out]] = deque()
    try:
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) > 2 * workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
