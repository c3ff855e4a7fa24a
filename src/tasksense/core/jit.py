"""How this package compiles and threads its Numba kernels."""

import os
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from functools import cache
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_WORK_FOR_A_THREAD = 2_000_000  # multiplications that repay starting one
_MOST_SHARES = 64
_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "fastmath": {"contract"}}


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile on first use, keeping the machine code on disk where some folder is writable."""
    import numba

    from tasksense.core.jit_cache import ForgivingCache

    compiled = numba.njit(**_OPTIONS)(function)
    with suppress(RuntimeError, OSError):  # Numba found nowhere to put its cache
        compiled._cache = ForgivingCache(function)
    return compiled


def thread_count() -> int:
    """The usable cores, or NUMBA_NUM_THREADS where that is set."""
    import numba

    return int(numba.config.NUMBA_NUM_THREADS)  # type: ignore[attr-defined]


def shares_of_work(count: int, work_each: int) -> list[slice]:
    """Parts of `count` items for `in_threads`. They ignore the cores, so that sums repeat."""
    n_shares = min(max(count * work_each // _WORK_FOR_A_THREAD, 1), _MOST_SHARES, max(count, 1))
    n_shares -= n_shares % 2 * (n_shares > 1)
    return [slice(count * at // n_shares, count * (at + 1) // n_shares) for at in range(n_shares)]


def in_threads(work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """`map` on plain threads, which unlike Numba's own pool survive forks and nested use."""
    jobs = list(items)
    if len(jobs) < 2 or thread_count() < 2:
        return [work(job) for job in jobs]
    # The caller works too: waiting for each result would cost more than a short job does.
    results: list[Any] = [None] * len(jobs)
    places = iter(range(len(jobs)))

    def work_off() -> None:
        try:
            for place in places:
                results[place] = work(jobs[place])
        finally:
            deque(places, 0)  # after a failure or an interrupt, no further job starts

    helpers = [_pool().submit(work_off) for _ in range(min(thread_count(), len(jobs)) - 1)]
    try:
        work_off()
    finally:
        # A helper that has not begun may be queued behind this very call.
        begun = [helper for helper in helpers if not helper.cancel()]
        wait(begun)
    for helper in begun:
        helper.result()
    return results


@cache
def _pool() -> ThreadPoolExecutor:
    """Kept, since starting a thread takes as long as a training step. A fork gets its own."""
    return ThreadPoolExecutor(thread_count() - 1, "tasksense")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)
