"""Columns of numbers that count or code the samples, in a table without wavelengths."""

import numpy as np

from tasksense.core.arrays import Array
from tasksense.io import headings
from tasksense.io.axes import is_counter
from tasksense.io.labels import same_classes, typed
from tasksense.io.source import Source


def code_columns(source: Source, is_labelled: bool) -> list[int]:
    """Columns that count the rows or the time, and codes that stand beside fractions."""
    values, (n_rows, width) = source.values, source.values.shape
    is_labelled = is_labelled or any(headings.means(headings.LABEL, name) for name in source.fields)
    if n_rows < 4 or width < 2 or source.wavelengths is not None:
        return []
    suspects = _edges(width)
    if source.feature_names is not None:
        series = np.isfinite(headings.family_numbers(source.feature_names))
        suspects = np.flatnonzero(~series if series.sum() > 1 else np.ones(width)).tolist()
    is_whole = _is_whole(np.nan_to_num(values[:200]))
    codes = [
        at
        for at in suspects
        if is_whole[at] and _is_whole(column := values[:, at]) and (column != column[0]).any()
        if (np.diff(column) == 1).all()
        or (2 * is_whole.sum() <= width and _is_code(source, at, is_labelled))
    ]
    if 0 in suspects and 0 not in codes and _is_clock(values[:, 0]):
        codes.insert(0, 0)
    return codes[: width - 1]


def stray_columns(values: Array, extra: int) -> list[int]:
    """Counters, and as many other whole-number columns at the edges as there are too many."""
    counts_rows = (np.diff(values[:, 0]) == 1).all() and len(values) >= (3 if extra > 0 else 8)
    counters = [0] if counts_rows or (extra > 0 and _is_clock(values[:, 0])) else []
    is_whole = _is_whole(values)
    codes = [column for column in _edges(values.shape[1]) if is_whole[column]]
    return codes if len(counters) < extra == len(codes) == is_whole.sum() else counters


def _is_code(source: Source, place: int, is_labelled: bool) -> bool:
    """Whether whole numbers number the samples, copy a field, or may be the labels still sought."""
    column = source.values[:, place]
    levels, steps = np.unique(column), np.diff(column)
    is_first_id = not place and len(levels) == len(column)
    if (steps > 0).all() or np.isin(steps, (0, 1)).all() or is_first_id:
        return True
    if not is_labelled and (len(levels) ** 2 <= len(column) or is_counter(levels)):
        return True
    fields = source.fields.values() if 2 * len(levels) <= len(column) else ()
    return any(same_classes(column, typed(field)[0]) for field in fields)


def _edges(width: int) -> list[int]:
    return sorted({0, 1, width - 2, width - 1} & set(range(width)))


def _is_whole(values: Array) -> Array:
    return (values == np.round(values)).all(axis=0)


@np.errstate(all="ignore")
def _is_clock(column: Array) -> bool:
    """Whether at least eight values rise in equal steps."""
    steps = np.diff(column)
    return len(column) >= 8 and steps[0] > 0 and bool(np.allclose(steps, steps[0], 1e-6, 0))
