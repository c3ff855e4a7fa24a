"""Which of a table's columns (or rows) are features, and which hold facts about samples."""

from collections.abc import Sequence

import numpy as np

from tasksense.core.arrays import Array
from tasksense.core.errors import InputError
from tasksense.io import headings
from tasksense.io.labels import same_classes, typed
from tasksense.io.options import Options
from tasksense.io.source import Column, Source
from tasksense.io.wording import quoted


def non_features(
    names: Sequence[str], cells: Sequence[Sequence[str]], texts: set[int], decimal: str
) -> set[int]:
    """Which of these headed columns (or rows) are not features."""
    on_axis = np.isfinite(headings.positions(names, decimal))
    empty = {index for index, name in enumerate(names) if not name and not any(cells[index])}
    if on_axis.any() and 2 * on_axis.sum() >= len(names) - len(texts | empty):
        first, last = np.flatnonzero(on_axis)[[0, -1]]
        for index in sorted(set(first + np.flatnonzero(~on_axis[first:last])) - texts - empty):
            if not headings.describes_samples(names[index]):
                raise InputError(
                    f"The heading {quoted(names[index])} stands among wavelengths, after"
                    f" {quoted(names[index - 1])}, but is not one. Correct it."
                )
        return set(np.flatnonzero(~on_axis).tolist())
    if not any(names):
        return texts | empty
    numbered = {index for index, name in enumerate(names) if any(map(str.isdigit, name))}
    is_series = len(numbered) >= 3 and 2 * len(numbered) > len(names) - len(texts)
    return texts | {
        index
        for index, name in enumerate(names)
        if not name or headings.describes_samples(name) or (is_series and index not in numbered)
    }


def axis_of(names: Sequence[str], decimal: str) -> tuple[Array | None, tuple[str, ...] | None]:
    """The wavelengths that headings give, or else the names. Channel numbers are neither."""
    values = headings.positions(names, decimal)
    if np.isnan(values).any():
        return None, tuple(names)
    return (None if headings.is_counter(values) else values), None


def named_fields(names: Sequence[str], columns: Sequence[Column] | Column) -> dict[str, Column]:
    fields: dict[str, Column] = {}
    for place, (name, column) in enumerate(zip(names, columns, strict=True)):
        if any(map(str.strip, column)):
            fields[f"{name} ({place + 1})" if name in fields else name] = column
    return fields


def with_features_named(
    source: Source, names: list[str], is_headed: bool, decimal: str, options: Options
) -> Source:
    """Names the features, after moving columns that hold codes or counters to the fields."""
    wavelengths, words = axis_of(names, decimal) if is_headed else (None, None)
    if wavelengths is None:
        codes = [
            column
            for column in _codes(source, names, words is not None, options.is_label_named)
            if not any(
                headings.find(name, [names[column]]) or f"column {name}" == names[column]
                for name in options.keep
            )
        ]
        for column in codes:
            source.fields.setdefault(names[column], source.values[:, column].copy())
        if codes:
            source.values = np.delete(source.values, codes, axis=1)
            names = np.delete(names, codes).tolist()
    source.wavelengths = wavelengths
    if words is not None:
        source.wavelengths, source.feature_names = axis_of(names, decimal)
    return source


def _codes(source: Source, names: Sequence[str], are_words: bool, is_labelled: bool) -> list[int]:
    """Columns that count the rows or the time, and codes that stand beside fractions."""
    values = source.values
    is_labelled = is_labelled or any(headings.means(headings.LABEL, name) for name in source.fields)
    n_rows, width = values.shape
    if n_rows < 4 or width < 2:
        return []
    if are_words:
        series = np.isfinite(headings.family_numbers(names))
        suspects = np.flatnonzero(~series if series.sum() > 1 else np.ones(width)).tolist()
    else:
        suspects = sorted({0, 1, width - 2, width - 1})
    first = np.nan_to_num(values[:200])
    is_rare = 2 * (first == np.round(first)).all(axis=0).sum() <= width
    codes = [suspects[index] for index in _whole_columns(values[:, suspects])]
    codes = [
        column
        for column in codes
        if (np.diff(values[:, column]) == 1).all()
        or (is_rare and _is_code(source, column, is_labelled))
    ]
    if 0 in suspects and 0 not in codes and is_clock(values[:, 0]):
        codes.insert(0, 0)
    return codes[: width - 1]


def _is_code(source: Source, place: int, is_labelled: bool) -> bool:
    """Whether whole numbers number the samples, copy a field, or may be the labels still sought."""
    column = source.values[:, place]
    levels, steps = np.unique(column), np.diff(column)
    if (
        (steps > 0).all()
        or np.isin(steps, (0, 1)).all()
        or (not place and len(levels) == len(column))
    ):
        return True
    if not is_labelled and (len(levels) ** 2 <= len(column) or headings.is_counter(levels)):
        return True
    fields = source.fields.values() if 2 * len(levels) <= len(column) else ()
    return any(same_classes(column, typed(field)[0]) for field in fields)


@np.errstate(all="ignore")
def is_clock(column: Array) -> bool:
    """Whether at least eight values rise in equal steps."""
    steps = np.diff(column)
    return len(column) >= 8 and steps[0] > 0 and bool(np.allclose(steps, steps[0], 1e-6, 0))


def _whole_columns(values: Array) -> list[int]:
    """The columns that hold only whole numbers, and more than one value."""
    first = values[:200]
    return [
        int(column)
        for column in np.flatnonzero((first == np.round(first)).all(axis=0))
        if (values[:, column] == np.round(values[:, column])).all()
        and (values[:, column] != values[0, column]).any()
    ]
