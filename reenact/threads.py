"""Overlapping the stages of a job, with bounded memory."""

import os
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

In = TypeVar("In")
Out = TypeVar("Out")

# The cores that this process may use. Python's own share of the work stops more than eight threads from helping.
CORES = min(8, len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1)


def mapped(work: Callable[[In], Out], items: Iterable[In], workers: int) -> Generator[Out, None, None]:
    """`map` on a pool of threads: in order, and never more than two items a worker ahead of the reader."""
    pool = ThreadPoolExecutor(workers)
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
