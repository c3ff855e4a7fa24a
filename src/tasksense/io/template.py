"""Reading a file of one spectrum at NumPy's speed, where another file has shown the layout."""

import re

import numpy as np

from tasksense.core.arrays import Array
from tasksense.io.grid import Grid
from tasksense.io.resampling import Spectra

_STARTS_AS_NUMBER = re.compile(r'[\s"]*[-+.]*\d')
_FROM_DECIMAL_COMMA = str.maketrans(",.", ".?")


class Template:
    """The lines and columns where a spectrum stood: see `Source.cells`."""

    def __init__(self, grid: Grid, cells: tuple[int, int, int | None, int]) -> None:
        self.grid, (first, last, self.axis, self.signal) = grid, cells
        with grid.open() as file:
            lines = file.read().split("\n")
        self.above, self.below = [*filter(None, lines[: first - 1])], [*filter(None, lines[last:])]
        # Which of more than two columns is the signal depends on their headings.
        self.n_headings = sum(row.line < first for row in grid.head) if grid.width > 2 else 0
        self.ends_in_separator = lines[first - 1].endswith(grid.separator)

    def read(self, name: str, content: bytes) -> Spectra | None:
        """None unless the file has the same headings, and nothing but one spectrum between."""
        separator = self.grid.separator
        try:
            rows = self._rows(content.decode(self.grid.encoding or "").replace("\r", "\n"))
            if len(rows) < 3:
                return None
            table = np.loadtxt(rows, comments=None, delimiter=separator.strip(" ") or None, ndmin=2)
        except ValueError:
            return None
        if table.shape[1] != self.grid.width:
            return None
        axis = table[:0, 0] if self.axis is None else table[:, self.axis]
        values = table[None, :, self.signal]
        return Spectra(name, axis.copy(), values.copy()) if _is_one_way(axis) else None

    def _rows(self, text: str) -> list[str]:
        lines = [*filter(None, text.split("\n"))]
        start, stop = len(self.above), max(0, len(lines) - len(self.below))
        if lines[start - self.n_headings : start] != self.above[start - self.n_headings :]:
            return []
        edges = lines[start - 1 : start] + lines[stop : stop + 1]
        for line, own in zip(edges, self.above[-1:] + self.below[:1], strict=False):
            if line != own and _STARTS_AS_NUMBER.match(line):
                return []
        rows = lines[start:stop]
        if self.ends_in_separator:
            rows = [row.removesuffix(self.grid.separator) for row in rows]
        if self.grid.decimal == ",":
            rows = "\n".join(rows).translate(_FROM_DECIMAL_COMMA).split("\n")
        return rows


def _is_one_way(axis: Array) -> bool:
    rises = np.count_nonzero(axis[1:] > axis[:-1])
    return len(axis) - 1 <= int(rises or np.count_nonzero(axis[1:] < axis[:-1]))
