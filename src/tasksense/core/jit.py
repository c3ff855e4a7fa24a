"""How this package compiles and threads its Numba kernels."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "fastmath": {"contract"}}


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile on first use, keeping the machine code on disk where some folder is writable."""
    import numba

    try:
        return numba.njit(cache=True, **_OPTIONS)(function)
    except RuntimeError:  # Numba found nowhere to put its cache
        return numba.njit(**_OPTIONS)(function)


def thread_count() -> int:
    """The usable cores, or NUMBA_NUM_THREADS where that is set."""
    import numba

    return int(numba.config.NUMBA_NUM_THREADS)  # type: ignore[attr-defined]


def in_threads(work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """`map` on plain threads, which unlike Numba's own pool survive forks and nested use."""
    jobs = list(items)
    if len(jobs) < 2 or thread_count() < 2:
        return [work(job) for job in jobs]
    with ThreadPoolExecutor(thread_count()) as pool:
        return list(pool.map(work, jobs))
