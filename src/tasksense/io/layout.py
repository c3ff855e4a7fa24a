"""Which way a table lies, and which of its rows names the columns. Words outrank numbers.

The same questions are put to the table and to the table turned.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tasksense.core.errors import InputError
from tasksense.io.axes import has_fractions, is_counter, is_linear, is_ordered, is_regular
from tasksense.io.axis_rows import axis_rows, spectrum_along, stands_out, title_column
from tasksense.io.cells import TEXT, kind
from tasksense.io.headings import AXIS, IDENTIFIER, LABEL, describes_samples, find, means, places
from tasksense.io.options import Request
from tasksense.io.table import MOST_SEEN, Table


class Side:
    """What a table shows when it is taken to have a sample a row."""

    def __init__(self, table: Table, request: Request) -> None:
        self.table, self.request = table, request
        rows, self.title_column = range(len(table.numbers))[:MOST_SEEN], title_column(table)
        self.titles = [""] * len(rows)
        if self.title_column is not None:
            self.titles = [cell.strip() for cell in table.columns[self.title_column][:MOST_SEEN]]
        leading = [at for at in rows[:30] if table.filled(at) >= 0.5][:8] or [0]
        self.axes, self.is_plain = axis_rows(table, self.titles, leading)
        self.first = self.axes[0] if self.axes else leading[0]
        self.axis = spectrum_along(table, self.first)
        self.is_spectral = len(self.axis) > 0 and not is_counter(self.axis)

    def title(self, row: int) -> str:
        return (row < len(self.titles) and self.titles[row]) or self.table.title(row)

    def rows_named(self, names: Sequence[str]) -> list[int]:
        """Beside an axis, options may name samples too."""
        words = [name for name in names if self.axes and not name.isdecimal()]
        return places(words, self.titles) if self.table.is_turned or self.is_plain else []

    def evidence(self) -> tuple[bool, ...]:
        """What speaks for this side, the strongest first."""
        table, names = self.table, self.table.text(self.first)[:MOST_SEEN].tolist()
        rows = [at for at in range(len(self.titles))[:500] if at not in {self.first, *self.axes}]
        rows = [at for at in rows if at not in table.word_rows]
        named = [at for name in self.request.wanted for at in find(name, names)]
        named += [at for at, name in enumerate(names) if name[:1].isalpha() and means(LABEL, name)]
        has_labels = repeats = False
        corner = next((at for at, name in enumerate(names) if name), 0)
        for at in {*named[:3], *sorted(table.word_columns)[:20]}:
            # pandas makes oak, oak.1, oak.2 of repeated headings.
            cells = [re.sub(r"(?<=[^\W\d])\.\d+$", "", str(c)) for c in table.T.entries(at)[rows]]
            n_kinds, is_dense = len(set(cells) - {""}), table.T.filled(at) > 0.5
            if at in named and names.count(names[at]) == 1 and names[at] not in cells:
                has_labels |= is_dense and (at > corner or 1 < n_kinds < len(cells))
            repeats |= is_dense and at in table.word_columns and 3 < 3 * n_kinds <= 2 * len(cells)
        has_axis = self.is_plain and self.is_spectral
        has_even_axis = has_axis and (is_regular(self.axis) or len(self.axis) < 3)
        has_words = bool(table.word_columns - {corner}) and not table.is_turned
        return has_even_axis, has_labels, has_axis, repeats, has_words, self.is_plain

    def is_headed(self) -> bool:
        """Whether the first row, or the axis, names the columns."""
        table, row, axis, request = self.table, self.first, self.axis, self.request
        if request.header is not None:
            return request.header
        if self.is_plain or row in table.word_rows or (len(axis) and row + 1 in table.word_rows):
            return True
        names, may_be_axis = table.text(row), len(axis) > 0 and request.purpose != "readings"
        for at in sorted(table.columns)[:100]:
            name, below = names[at], Counter(table.columns[at][row + 1 : MOST_SEEN].tolist())
            is_known = describes_samples(name) or means(AXIS, name) or name in request.wanted
            is_alone = min(below.values(), default=1) > 1
            is_alone &= may_be_axis and (len(axis) > 2 or table.is_turned)
            if kind(name) == TEXT and name not in below and (is_known or is_alone):
                return True
        corners, rest = table.numbers[row + 1 : row + 50, 0], table.numbers[row + 1 : row + 50]
        if not names[0] and np.isnan(table.numbers[row, 0]) and len(rest):
            is_index = 0 in table.word_columns or is_ordered(np.r_[-1, corners])
            if is_index and (may_be_axis or is_counter(table.places(row)[1:])):
                return True
        if is_counter(axis) and len(rest):
            if len(axis) >= 6 or has_fractions(rest):
                return True
            raise InputError(
                f"The first numbers of {table.name} count up from {axis[0]:g}, so they could be"
                " headings or values. Say which with --header or --no-header."
            )
        n_ordered = sum(is_ordered(line[np.isfinite(line)]) for line in rest[:, :200])
        is_alone = len(axis) >= 8 and 5 * n_ordered < len(rest)
        is_even = table.is_turned and is_linear(axis)
        return may_be_axis and (is_alone or is_even or stands_out(table, row))


def likely_sides(table: Table, request: Request) -> list[Side]:
    """The side that has a sample a row; both if the table could be read either way."""
    if request.layout is not None or min(table.numbers.shape) < 2:
        return [Side(table.T if request.layout == "columns" else table, request)]
    rows, columns = Side(table, request), Side(table.T, request)
    down, is_even = columns.axis, is_regular(columns.axis)
    if request.axis is not None or (request.signal and not rows.is_spectral):
        return [rows if len(rows.axes) > 1 else columns]
    if request.purpose == "curves" and is_even and not is_regular(rows.axis):
        return [Side(table.T, replace(request, header=True))]  # curves have no rising identifiers
    if (for_rows := rows.evidence()) != (for_columns := columns.evidence()):
        return [rows if for_rows > for_columns else columns]
    # A first column in order may be wavelengths, or identifiers, times or a sorted feature.
    if not (columns.is_spectral and columns.axes):
        return [rows]
    if describes_samples(corner := columns.titles[columns.first]):
        is_axis = means(IDENTIFIER, corner) and has_fractions(down) and not rows.is_spectral
        if is_axis or (is_counter(rows.axis) and is_even):
            return [columns]
        is_wide = len(down) >= 8 and down.min() >= 150 and np.ptp(down) >= len(down)
        return [rows, columns] if is_even and is_wide and means(IDENTIFIER, corner) else [rows]
    if rows.is_spectral and (np.isnan(table.numbers[0, 0]) or stands_out(table, rows.first)):
        return [rows, columns] if columns.is_plain or (not corner and is_even) else [rows]
    if len(columns.titles) == 2 and len(down) >= 8:  # a table of one feature is unlikely
        return [columns] if is_even else [rows, columns]
    if not stands_out(table.T, columns.first):
        return [rows, columns] if len(down) >= 8 and is_even else [rows]
    if is_even and (has_fractions(down) or (np.abs(np.diff(down)) != 1).any()):
        return [columns]
    return [rows, columns] if len(down) >= 5 or is_even else [rows]
