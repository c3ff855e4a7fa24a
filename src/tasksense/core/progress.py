"""Callbacks that are told what share of some work is done."""

from collections.abc import Callable

Progress = Callable[[float], None]


def unreported(share: float) -> None:
    """The callback of those who gave none."""


def stage(progress: Progress | None, start: float = 0.0, end: float = 1.0) -> Progress:
    """The callback for a part of the work, which runs from `start` to `end` of the whole."""
    return unreported if progress is None else lambda share: progress(start + share * (end - start))
