"""The rows below a table's headings, in parts of bounded size.

pandas parses a part that holds nothing but plain rows. Any other part is read cell by cell,
which skips blank lines and remarks, and names the line of what is wrong.
"""

import io
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tasksense.core.arrays import Array, Indices
from tasksense.core.errors import InputError
from tasksense.io.cells import clean, is_text, is_total, number
from tasksense.io.grid import Grid, Row, is_remark
from tasksense.io.limits import MAX_LOADED_BYTES, check_loadable
from tasksense.io.text import not_text
from tasksense.io.wording import counted, listing, quoted

PART_CHARACTERS = 2**23
_LEAST_FOR_PANDAS = 2**16
_WIDE = 64


@dataclass(frozen=True)
class Part:
    values: Array  # (rows, number columns)
    texts: NDArray[Any]  # (rows, text columns)
    lines: Indices | None = None


@dataclass
class Body:
    """How to read the rows from `first_line` on, and what was met there besides samples.

    Rows whose first text column `sets_aside` accepts go to `aside`. With `keeps_gaps`, a row of
    bare separators between samples is a sample without values.
    """

    grid: Grid
    first_line: int
    text_columns: Sequence[int]
    heading: Sequence[str] = ()
    sets_aside: Callable[[str], bool] | None = None
    keeps_gaps: bool = False
    aside: list[Row] = field(default_factory=list)
    skipped: list[int] = field(default_factory=list)

    @cached_property
    def number_columns(self) -> list[int]:
        return sorted(set(range(self.grid.width)) - set(self.text_columns))

    def parts(self) -> Iterator[Part]:
        self.aside, self.skipped = [], []
        line, is_empty = self.first_line, True
        for text, is_last in self._texts():
            n_lines = text.count("\n")
            part = None
            if len(text) > _LEAST_FOR_PANDAS and "\0" not in text:
                part = self._parse_plain(io.BytesIO(text.encode()), low_memory=False)
            if part is not None and len(part.values) == n_lines:
                part = replace(part, lines=np.arange(line, line + n_lines))
            else:
                part = self._parse_cells(text, line, is_last)
            line += n_lines
            if len(part.values):
                is_empty = False
                yield part
        if is_empty:
            raise InputError(f"{self.grid.name} has no rows of numbers. Check that it is complete.")

    def whole(self) -> Part:
        """All rows. A plain file goes to pandas in one piece, which it can share among threads."""
        path = self.grid.path
        if path is not None and _LEAST_FOR_PANDAS < path.stat().st_size < MAX_LOADED_BYTES / 4:
            # pandas counts records where we count lines, and the two agree on one-line headings.
            above = [row.cells for row in self.grid.head if row.line < self.first_line]
            if not any("\n" in cell for cells in above for cell in cells):
                part = self._parse_plain(
                    path, skiprows=self.first_line - 1, encoding=self.grid.encoding
                )
                if part is not None and self._starts_right(part):
                    return part
        parts: list[Part] = []
        size = 0
        for part in self.parts():
            parts.append(part)
            size += part.values.size
            check_loadable(self.grid.name, [size])
        return Part(
            np.concatenate([part.values for part in parts]),
            np.concatenate([part.texts for part in parts]),
            np.concatenate([part.lines for part in parts if part.lines is not None]),
        )

    def _starts_right(self, part: Part) -> bool:
        cells = next(row.cells for row in self.grid.head if row.line == self.first_line)
        first = [number(cells[column], self.grid.decimal) for column in self.number_columns]
        return np.allclose(np.array(first, dtype=float), part.values[0], 1e-9, 0, equal_nan=True)

    def notes(self) -> list[str]:
        lines = listing(sorted(self.skipped))
        return [f"found no sample on line {lines} and skipped it"] if lines else []

    def _texts(self) -> Iterator[tuple[str, bool]]:
        # pandas spends time on each column of a part, so wide tables get longer parts.
        size = min(max(PART_CHARACTERS, 2**12 * self.grid.width), 8 * PART_CHARACTERS)
        with self.grid.open() as file:
            lines = self.grid.lines(file)
            for _ in islice(lines, self.first_line - 1):
                pass
            try:
                text = next(lines, "") + file.read(size)
                while text:
                    text += "" if text.endswith("\n") else next(lines, "")
                    if '"' in text and text.count('"') % 2:  # a line break inside quotes
                        text += _to_closing_quote(lines)
                    following = file.read(size)
                    yield (text, False) if following.strip() else (text.rstrip("\n") + "\n", True)
                    text = following
            except UnicodeError as error:
                raise not_text(self.grid.name, error) from error

    def _parse_plain(self, source: Path | io.BytesIO, **more: Any) -> Part | None:
        """The rows of `source` by pandas, or None unless all are full rows of samples."""
        import pandas as pd

        grid = self.grid
        # Given types, pandas spends time on every column; given converters, on every row.
        if grid.width > _WIDE:
            more["converters"] = dict.fromkeys(self.text_columns, str)
        else:
            more["dtype"] = dict.fromkeys(self.text_columns, object)
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", pd.errors.DtypeWarning)
                frame = pd.read_csv(
                    source,
                    sep=r"\s+" if grid.separator == " " else grid.separator,
                    decimal=grid.decimal,
                    header=None,
                    keep_default_na=False,
                    na_values=["", "nan", "NaN", "NA"],
                    compression=None,
                    **more,
                )
        except (ValueError, IndexError, OverflowError):
            return None
        if frame.shape[1] < grid.width:
            return None
        if any(frame.pop(extra).notna().any() for extra in frame.columns[grid.width :]):
            return None
        if grid.width - 1 not in self.text_columns and frame[grid.width - 1].isna().any():
            return None  # to pandas a short row looks like this, or like one without text
        texts = frame.iloc[:, list(self.text_columns)].to_numpy(object)
        for column in self.text_columns:
            del frame[column]  # picking the others would copy them one by one
        if any(dtype.kind not in "iuf" for dtype in set(frame.dtypes)):
            return None
        part = Part(frame.to_numpy(float), texts)
        return part if self._only_samples(part) else None

    def _only_samples(self, part: Part) -> bool:
        import pandas as pd

        kinds = [pd.unique(column).tolist() for column in part.texts.T]
        if not all(isinstance(cell, str) and cell for cells in kinds for cell in cells):
            return False  # a short row, or a label such as "NA" taken for a missing value
        if any(cell.lstrip().startswith('"') for cells in kinds for cell in cells):
            return False  # a quote after a space; skipping spaces would slow every file by a fifth
        if not kinds:
            return True
        if is_total(part.texts[-1, 0]):
            return False
        if self.sets_aside is not None:
            return not any(self.sets_aside(clean(cell)) for cell in kinds[0])
        return not (self.heading and self.heading[self.text_columns[0]] in kinds[0])

    def _parse_cells(self, text: str, line: int, is_last: bool) -> Part:
        rows = self._sample_rows(list(self.grid.split(io.StringIO(text), line)), is_last)
        columns = self.number_columns
        values = np.empty((len(rows), len(columns)))
        texts = np.empty((len(rows), len(self.text_columns)), dtype=object)
        for index, row in enumerate(rows):
            values[index] = self._numbers(row, columns)
            texts[index] = [row.cells[column] for column in self.text_columns]
        return Part(values, texts, np.array([row.line for row in rows], dtype=np.intp))

    def _sample_rows(self, rows: list[Row], is_last: bool) -> list[Row]:
        if is_last:
            self._drop_footer(rows)
        width, samples = self.grid.width, []
        repeats_heading = any(map(is_text, self.heading))
        for row in rows:
            cells = row.cells
            if not any(map(str.strip, cells)):
                if self.keeps_gaps and len(cells) >= width and (width > 1 or cells == [""]):
                    samples.append(row)
                elif self.keeps_gaps and width == 1:  # perhaps a lost reading, so it is reported
                    self.skipped.append(row.line)
            elif is_remark(cells) or (repeats_heading and self._is_heading(cells)):
                self.skipped.append(row.line)
            elif len(cells) < width or any(map(str.strip, cells[width:])):
                raise InputError(
                    f"{self.grid.name}, line {row.line}, has {counted(len(cells), 'cell')}, but"
                    f" the table has {width}. Complete or remove it; quote text with separators."
                )
            elif self.sets_aside is not None and self.sets_aside(
                clean(cells[self.text_columns[0]])
            ):
                self.aside.append(row)
            else:
                samples.append(row)
        return samples

    def _is_heading(self, cells: list[str]) -> bool:
        return all(clean(cell) == name for cell, name in zip(cells, self.heading, strict=False))

    def _drop_footer(self, rows: list[Row]) -> None:
        while rows:
            filled = [cell.strip() for cell in rows[-1].cells if cell.strip()]
            if filled:
                first = rows[-1].cells[0]
                is_note = len(rows[-1].cells) == 1 < self.grid.width and is_text(first)
                is_summary = is_total(filled[0]) and not any(
                    row.cells[:1] == [first] for row in rows[:-1]
                )
                if not (is_note or is_summary):
                    return
                self.skipped.append(rows[-1].line)
            rows.pop()

    def _numbers(self, row: Row, columns: list[int]) -> list[float | None]:
        values = [number(row.cells[column], self.grid.decimal) for column in columns]
        if None in values:
            column = columns[values.index(None)]
            raise InputError(
                f"{self.grid.name}, line {row.line}, column {column + 1}:"
                f" {quoted(row.cells[column])} is not a plain number. Correct it, or settle how"
                " the table is read with --label, --ignore, --header, --layout or --decimal."
            )
        return values


def _to_closing_quote(lines: Iterator[str]) -> str:
    text = ""
    for line in islice(lines, 100):
        text += line
        if line.count('"') % 2:
            break
    return text
