"""Which way a table lies, and where its headings end, judged from its first rows."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from tasksense.core.arrays import Array
from tasksense.core.errors import InputError
from tasksense.io import headings
from tasksense.io.cells import is_number, is_text, is_total, mostly_text, number
from tasksense.io.grid import Grid, is_remark
from tasksense.io.headings import AXIS, IDENTIFIER, LABEL, is_counter, is_ordered, is_regular, means

Cells = Sequence[Sequence[str]]


def head_cells(grid: Grid) -> list[list[str]]:
    """The first rows, without remarks, totals and repeats of the heading."""
    first, *rest = (row.cells for row in grid.head)
    if len(rest) > 1 and is_total(rest[-1][0]):
        rest.pop()
    heading = first if any(map(is_text, first[:3] + first[-3:])) else None
    return [first, *(cells for cells in rest if not is_remark(cells) and cells != heading)]


def text_columns(rows: Cells) -> list[int]:
    """The columns of these rows that hold mostly text."""
    spread = rows[:: max(1, len(rows) // 12)]
    probes = rows[:: max(1, len(rows) // 2)]
    suspects = {index for cells in probes for index, c in enumerate(cells) if not is_number(c)}
    return [index for index in sorted(suspects) if mostly_text([row[index] for row in spread])]


def caption_column(grid: Grid) -> int:
    """The column that would name the rows if samples were in columns."""
    rows = head_cells(grid)
    for depth, cells in enumerate(rows[:4]):
        titled = [
            index
            for index, cell in enumerate(cells)
            if not is_number(cell) and (means(AXIS, cell) or (depth and means(LABEL, cell)))
        ]
        below = [row[titled[0]] for row in rows[1:]] if titled else []
        if len({cells[index] for index in titled}) == 1 and len(_axis(below, grid.decimal)):
            return titled[0]
    filled = (index for index in range(grid.width) if any(cells[index] for cells in rows))
    return next(filled, 0)


def orientation(grid: Grid, wanted: Sequence[str]) -> str | None:
    """What holds one sample, "rows" or "columns"; None if the table could be read either way.

    `wanted` are the names of labels and groups. Words are trusted before numbers.
    """
    first = caption_column(grid)
    rows = [[cells[first], *cells[:first], *cells[first + 1 :]] for cells in head_cells(grid)]
    if len(rows) < 2 or grid.width < 2 or not any(is_number(c) for row in rows for c in row):
        return "rows"
    down = _axis([cells[0] for cells in rows[1:]], grid.decimal)
    across = _axis(rows[0][1:], grid.decimal)
    return _by_words(rows, wanted, across, down) or _by_numbers(rows, across, down, grid.decimal)


def _is_spectral(axis: Array) -> bool:
    return len(axis) > 0 and not is_counter(axis)


def _by_words(rows: Cells, wanted: Sequence[str], across: Array, down: Array) -> str | None:
    def names_labels(cells: Sequence[str]) -> bool:
        return any(len(headings.find(name, cells)) == 1 for name in wanted) or (
            sum(means(LABEL, cell) for cell in cells if not is_number(cell)) == 1
        )

    top, side = rows[0][1:], [cells[0] for cells in rows]
    words: list[Sequence[str]] = []
    numbers: list[Sequence[str]] = []
    for cells in rows:
        (words if mostly_text(cells[1:]) else numbers).append(cells[1:])
    has_texts = bool(text_columns(numbers))
    is_distinct = len(down) > 0 or len(set(side)) == len(side) > 2
    if not _is_spectral(across):
        is_titled = any(means(AXIS, name) for name in side[:4])
        if is_titled and len(down) and (is_regular(down) or not (has_texts or names_labels(top))):
            return "columns"
        if is_distinct and names_labels(side[1:]) and not names_labels(top):
            return "columns"
    if has_texts or (names_labels(top) and not names_labels(side)):
        return "rows"
    if is_distinct and (
        any(_repeats(cells) for cells in words if len(set(cells) - {""}) > 1)
        or _captions_labels(rows[0], wanted, _is_spectral(down))
        or (means(AXIS, side[0]) and not len(across) and is_text(side[1]))
    ):
        return "columns"
    return None


def _by_numbers(rows: Cells, across: Array, down: Array, decimal: str) -> str | None:
    """A first column in order may be wavelengths, or identifiers, times or a sorted feature."""
    corner = rows[0][0]
    if not _is_spectral(down) or is_counter(np.append(headings.position(corner), down)):
        return "rows"
    if headings.describes_samples(corner):
        is_axis = means(IDENTIFIER, corner) and _fractions(down) and not _is_spectral(across)
        return "columns" if is_axis or (is_counter(across) and is_regular(down)) else "rows"
    if _is_spectral(across) and (not is_number(corner) or _stands_out(rows, decimal)):
        return None if means(AXIS, corner) or (not corner and is_regular(down)) else "rows"
    if not _stands_out(list(zip(*[c for c in rows if is_number(c[0])], strict=True)), decimal):
        return None if len(down) >= 8 and is_regular(down) else "rows"
    if is_regular(down) and (_fractions(down) or (np.abs(np.diff(down)) != 1).any()):
        return "columns"
    return None if len(down) >= 5 or is_regular(down) else "rows"


def has_headings(lines: Cells, wanted: Sequence[str], grid: Grid, *, of_readings: bool) -> bool:
    """Whether the first of these lines (rows, or columns) names the values in the others."""
    first, rest = lines[0], lines[1:]
    texts = set(text_columns(rest)) if rest else set()
    over_numbers = [cell for index, cell in enumerate(first) if index not in texts]
    words = [cell for cell in first if not is_number(cell)]
    if mostly_text(over_numbers) and (rest or not any(map(is_number, first))):
        return True
    if any(headings.find(name, words) for name in wanted):
        return True
    titles = [word for word in words if headings.describes_samples(word) or means(AXIS, word)]
    if set(titles) - {line[index] for line in rest for index in texts}:
        return True
    corners = [line[0] for line in rest]
    if not first[0] and (0 in texts or len(_axis(corners, grid.decimal)) or corners == ["0"]):
        names = headings.positions(first[1:], grid.decimal)
        if is_counter(names) or (not of_readings and len(_axis(first[1:], grid.decimal))):
            return True
    axis = _axis(over_numbers, grid.decimal)
    if not len(axis) or not rest:
        return False
    if any(map(is_text, over_numbers)):
        return True
    numbers = [[cell for i, cell in enumerate(line) if i not in texts] for line in lines[:50]]
    if is_counter(axis):
        if len(axis) >= 6 or _fractions(_values(numbers[1:], grid.decimal)):
            return True
        raise InputError(
            f"The first numbers of {grid.name} count up from {axis[0]:g}, so they could be"
            " headings or values. Say which with --header or --no-header."
        )
    if of_readings:
        return False
    for index in texts:  # a word of its own, above words that all repeat
        below = Counter(line[index] for line in rest)
        if len(axis) >= 3 and first[index] not in below and min(below.values()) > 1:
            return True
    others_ordered = np.mean([is_ordered(line) for line in _values(numbers[1:], grid.decimal)])
    return _stands_out(numbers, grid.decimal) or (len(axis) >= 8 and bool(others_ordered < 0.2))


def _axis(names: Sequence[str], decimal: str) -> Array:
    """The ordered numbers among headings, if they are most of them; else none."""
    values = headings.positions(names, decimal)
    known = values[~np.isnan(values)]
    return known if 2 * len(known) >= len(names) and is_ordered(known) else known[:0]


def _repeats(cells: Sequence[str]) -> bool:
    filled = [cell for cell in cells if cell]
    stems = {cell.rpartition(".")[0] for cell in filled} & set(filled)  # pandas' oak, oak.1
    return 3 * len(set(filled)) <= 2 * len(filled) or bool(stems)


def _captions_labels(first: Sequence[str], wanted: Sequence[str], over_axis: bool) -> bool:
    """Whether a first row reads "label, 0, 1, 0" or, above wavelengths, "label, oak, ash"."""
    if not (means(LABEL, first[0]) or any(headings.find(name, first[:1]) for name in wanted)):
        return False
    return len(set(first[1:])) < len(first) - 1 or (over_axis and not any(map(_digits, first[1:])))


def _digits(cell: str) -> bool:
    return any(map(str.isdigit, cell))


def _values(lines: Cells, decimal: str) -> Array:
    return np.array([[number(cell, decimal) for cell in line] for line in lines], dtype=float)


def _fractions(values: Array) -> bool:
    return bool((np.abs(values - np.round(np.nan_to_num(values))) > 0).any())


def _stands_out(lines: Cells, decimal: str) -> bool:
    """Whether the first line is unlike the others: evenly spaced, or far outside their range."""
    values = _values([line[:200] for line in lines[:50]], decimal)
    if len(values) < 2:
        return False
    values[0] = headings.positions(lines[0][:200], decimal)
    values = values[:, np.isfinite(values[0]) & np.isfinite(values[1:]).any(axis=0)]
    first, rest = values[0], values[1:]
    if len(first) >= 4 and is_regular(first) and not any(map(is_regular, rest)):
        return True
    with np.errstate(all="ignore"):
        low, high = np.fmin.reduce(rest), np.fmax.reduce(rest)
        margin = 3 * (high - low) + 0.5 * np.maximum(np.abs(low), np.abs(high))
        outside = (first > high + margin) | (first < low - margin)
    return len(first) >= 2 and len(rest) >= 2 and bool(outside.mean() >= 0.65)
