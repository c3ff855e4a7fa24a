"""A table as read, before any row or column has a role. Turned, its columns are rows."""

from dataclasses import dataclass, replace

import numpy as np

from tasksense.core.arrays import Array, Indices
from tasksense.io.headings import positions
from tasksense.io.source import Column

MOST_SEEN = 20_000  # rows or columns that roles are judged from


@dataclass(frozen=True)
class Table:
    """`numbers` is NaN at words. The first rows, and any with words, are also kept as written."""

    name: str
    decimal: str
    numbers: Array
    rows: dict[int, Column]
    columns: dict[int, Column]
    word_rows: set[int]  # with no fewer words than numbers
    word_columns: set[int]
    lines: Indices  # of the file's rows
    is_turned: bool = False

    @property
    def T(self) -> "Table":
        sides = (self.columns, self.rows, self.word_columns, self.word_rows, self.lines)
        return Table(self.name, self.decimal, self.numbers.T, *sides, not self.is_turned)

    def text(self, row: int, most: int | None = None) -> Column:
        """A row as written, with "" where only a number was kept."""
        if row in self.rows:
            return self.rows[row][:most]
        cells = np.full(len(self.numbers[row, :most]), "", dtype=object)
        kept = [at for at in self.columns if at < len(cells)]
        cells[kept] = [self.columns[at][row] for at in kept]
        return cells

    def entries(self, row: int) -> Column:
        return self.rows.get(row, self.numbers[row])

    def filled(self, row: int) -> float:
        """The share of a row's first cells that hold anything."""
        is_number = np.isfinite(self.numbers[row, :200])
        return float((is_number | (self.text(row, 200) != "")).mean())

    def places(self, row: int, most: int | None = None) -> Array:
        """What a row gives as places on an axis, where "400 nm" counts too."""
        places = self.numbers[row, :most]
        if row not in self.rows:
            return places
        # Headings are text to most programs, so they may keep a point among decimal commas.
        places, is_open = places.copy(), np.isnan(places) | (self.decimal == ",")
        cells = self.rows[row][:most][is_open].tolist()
        names = list(dict.fromkeys(cells))
        found = positions([name.strip() for name in names], self.decimal, bool(is_open.all()))
        places[is_open] = list(map(dict(zip(names, found, strict=True)).get, cells))
        return places

    def title(self, row: int) -> str:
        """What a row without a name goes by."""
        return f"column {row + 1}" if self.is_turned else f"row {self.lines[row]}"

    def followed_by(self, more: list["Table"]) -> "Table":
        parts, start = [self, *more], 0
        rows, word_rows = dict[int, Column](), set[int]()
        for part in parts:
            rows |= {start + at: cells for at, cells in part.rows.items()}
            word_rows |= {start + at for at in part.word_rows}
            start += len(part.lines)
        columns = {at: np.concatenate([part.columns[at] for part in parts]) for at in self.columns}
        numbers, lines = np.vstack([p.numbers for p in parts]), np.hstack([p.lines for p in parts])
        return replace(
            self, numbers=numbers, rows=rows, columns=columns, word_rows=word_rows, lines=lines
        )
