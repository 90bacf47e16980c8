"""Clocks for the benchmarks."""

import time
from collections.abc import Callable
from statistics import median


def seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def seconds_each(work: Callable[[], object], budget: float = 2.0) -> float:
    """The median time of a call, after one to warm up."""
    work()
    times = [seconds(work) for _ in range(3)]
    while sum(times) < budget:
        times.append(seconds(work))
    return median(times)
