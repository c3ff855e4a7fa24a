"""Taking a data frame's columns by their labels, as the commands take a file's."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tasksense.core.arrays import Array


def axis_of_frame(frame: Any) -> tuple[Array | None, tuple[str, ...] | None]:
    """The wavelengths that the column labels give, or else their names. An array has neither."""
    if not hasattr(frame, "columns"):
        return None, None
    from tasksense.io.roles import axis_of

    return axis_of([str(label) for label in frame.columns], ".")


def in_model_order(
    frame: Any,
    width: int,
    of_readings: bool,
    wavelengths: Array | None = None,
    names: Sequence[str] | None = None,
) -> Any:
    """The values of a data frame, with the columns that its labels say. An array is left alone."""
    if not hasattr(frame, "columns"):
        return frame
    from tasksense.io.headings import is_counter, positions
    from tasksense.io.matching import Expected, match_by_heading

    labels = tuple(str(label) for label in frame.columns)
    numbers = positions(labels)
    if len(numbers) == width and is_counter(np.sort(numbers)):  # channel numbers
        return np.asarray(frame)[:, np.argsort(numbers)]
    expected = Expected(
        width, of_readings, np.ones(width, bool), wavelengths, tuple(names) if names else None
    )
    axis = None if np.isnan(numbers).any() else numbers
    columns = match_by_heading(expected, axis, labels, "the data frame", [])
    return np.asarray(frame if columns is None else frame[[frame.columns[at] for at in columns]])
