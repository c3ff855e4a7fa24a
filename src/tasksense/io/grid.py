"""A table's file as rows of cells: its separator, its decimal mark and its first rows."""

import csv
import io
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple, TextIO

from tasksense.core.errors import InputError
from tasksense.io.cells import clean, decimal_mark, is_number, is_text, mostly_text
from tasksense.io.headings import IDENTIFIER, means
from tasksense.io.limits import MAX_FEATURES, MAX_LINE_CHARACTERS
from tasksense.io.options import Options
from tasksense.io.text import not_text, open_text
from tasksense.io.wording import counted
from tasksense.io.workbook import WORKBOOK_SUFFIXES, sheet_text

_HEAD_LINES = 500
_HEAD_CHARACTERS = 100_000
_LEAST_HEAD_ROWS = 16


class Row(NamedTuple):
    line: int
    cells: list[str]


@dataclass(frozen=True)
class Grid:
    """`head` holds the first rows below any titles, cleaned and padded to `width` cells."""

    name: str
    open: Callable[[], TextIO]
    separator: str
    decimal: str
    head: list[Row]
    width: int
    notes: list[str]
    path: Path | None  # of a text file
    encoding: str | None

    def lines(self, file: TextIO) -> Iterator[str]:
        return _lines(file, self.name)

    def split(self, lines: Iterable[str], first_line: int = 1) -> Iterator[Row]:
        return _split(lines, self.separator, self.name, first_line)


def open_grid(path: Path, options: Options, *, of_labels: bool = False) -> Grid:
    """Look at the start of a text file or a worksheet. Spaces separate no words `of_labels`."""
    opener: Callable[[], TextIO]
    encoding = None
    if path.suffix.lower() in WORKBOOK_SUFFIXES:
        text, notes = sheet_text(path, options.sheet)
        opener, separator = partial(io.StringIO, text), "\t"
    else:
        with open_text(path, options.encoding) as file:
            encoding = file.encoding
        notes = [] if encoding.startswith(("utf", "ascii")) else [f"decoded as {encoding}"]
        opener, separator = partial(open_text, path, encoding), ""
    with opener() as file:
        lines = _first_lines(_lines(file, path.name))
    if "".join(lines)[:2000].count("\0") > 200:
        raise InputError(
            f"{path.name} is not a table or another known kind of file. Give CSV, xlsx, ENVI,"
            " .mat, .npy or .npz; for UTF-16 without a byte-order mark, add --encoding utf-16-le."
        )
    separator = separator or _separator(lines, options.decimal, of_labels)
    rows = [
        Row(line, list(map(clean, cells))) for line, cells in _split(lines, separator, path.name, 1)
    ]
    head = _below_titles([row for row in rows if any(row.cells)], separator, of_labels)
    if not head:
        raise InputError(f"{path.name} is empty. Check that it was saved or exported in full.")
    titles = sum(row.line < head[0].line and row.cells not in ([], [""]) for row in rows)
    width = _square_up(head, path.name)
    if width > MAX_FEATURES:
        raise InputError(f"{path.name} has {width:,} columns, and the limit is {MAX_FEATURES:,}.")
    decimal = options.decimal or ("." if of_labels else _decimal(head, separator, path.name))
    notes += [f"skipped {counted(titles, 'title line')}"] * (titles > 0)
    notes += ["decimal commas"] * (decimal == ",")
    return Grid(
        path.name,
        opener,
        separator,
        decimal,
        head,
        width,
        notes,
        path if encoding else None,
        encoding,
    )


def is_remark(cells: Sequence[str]) -> bool:
    """Whether a row is a comment or a code fence, with no numbers beside it."""
    first = cells[0].strip()
    return first.startswith(("#", "```")) and is_text(first) and not any(map(is_number, cells[1:]))


def _lines(file: TextIO, name: str) -> Iterator[str]:
    try:
        while line := file.readline(MAX_LINE_CHARACTERS):
            if len(line) == MAX_LINE_CHARACTERS:
                raise InputError(
                    f"{name} has a line past the limit of {len(line):,} characters. Save it as"
                    " .npy instead."
                )
            yield line.removeprefix("\ufeff")
    except UnicodeError as error:
        raise not_text(name, error) from error


def _first_lines(lines: Iterator[str]) -> list[str]:
    first: list[str] = []
    filled = characters = 0
    for line in lines:
        first.append(line)
        filled += not line.isspace()
        characters += len(line)
        if filled >= _HEAD_LINES or (characters > _HEAD_CHARACTERS and filled >= _LEAST_HEAD_ROWS):
            break
    return first


def _split(lines: Iterable[str], separator: str, name: str, first_line: int) -> Iterator[Row]:
    if separator == " ":
        lines = (line.replace("\t", " ").strip(" \n") for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    line = first_line
    try:
        for cells in reader:
            yield Row(line, cells)
            line = first_line + reader.line_num
    except csv.Error as error:
        raise InputError(
            f"{name}, line {line}, cannot be split into cells ({error}). Look for an open quote."
        ) from error


def _separator(lines: list[str], decimal: str | None, of_labels: bool) -> str:
    """The separator that splits most lines and sets free the most numbers."""
    sample = [line[:500].strip("\n") for line in lines if not line.isspace()][-30:]

    def split(separator: str) -> list[list[str]]:
        return [next(_split([line], separator, "", 1)).cells for line in sample]

    def numbers(separator: str) -> int:
        return sum(is_number(cell) for row in split(separator) for cell in row)

    def splits(separator: str) -> bool:
        return 2 * sum(len(row) > 1 for row in split(separator)) >= max(1, len(sample))

    candidates = "\t;|" if decimal == "," and not any('"' in line for line in sample) else "\t;|,"
    best = max(filter(splits, candidates), key=numbers, default="")
    if best in ("", ",", "\t") and splits(" "):
        cells = [cell for row in split(" ") for cell in row]
        if best == "\t":  # tabs and spaces mixed, as in aligned text
            spaced = any(" " in c.strip() and is_text(c) for c in split(best)[-1][1:-1])
            better = spaced and all(map(is_number, split(" ")[-1]))
        else:
            better = numbers(" ") > (numbers(best) if best else 0) and "," not in cells
        if better and (not of_labels or all(map(is_number, cells))):
            return " "
    return best or "\t"


def _usual(sizes: list[int]) -> int:
    """The size of the rows that hold most of the cells."""
    counts = Counter(sizes)
    return max(counts, key=lambda size: (size * counts[size], size))


def _below_titles(rows: list[Row], separator: str, of_labels: bool) -> list[Row]:
    """The rows from the first that is as full as the table's."""
    if not rows:
        return rows
    span = _usual([_span(row.cells) for row in rows[-200:]])
    for index, row in enumerate(rows):
        first = next(filter(None, row.cells))
        below = rows[index + 1].cells if index + 1 < len(rows) else []
        if first.startswith("#") and not (of_labels or first[1:2].isdigit()) and is_text(first):
            # NumPy writes its header as the last comment.
            cells = row.cells[1:] if separator == " " and first == "#" else row.cells
            if _span(cells) == _span(below) and not below[0].startswith("#"):
                names = [cells[0].lstrip("# ") or cells[0], *cells[1:]]
                is_header = _span(cells) > 1 or " " not in names[0]
                if is_header and not any(name.endswith(":") for name in names[:-1]):
                    return [Row(row.line, names), *rows[index + 1 :]]
        elif first.startswith(("```", "sep=")):
            continue
        elif not is_text(first) or not _is_title(row.cells, span, below):
            return rows[index:]
    return []


def _span(cells: list[str]) -> int:
    return next((end for end in range(len(cells), 0, -1) if cells[end - 1]), 0)


def _is_title(cells: list[str], usual_span: int, below: list[str]) -> bool:
    span = _span(cells)
    if span == usual_span or span == 1 or 2 * span <= usual_span:
        return span != usual_span
    if not mostly_text(cells) or usual_span < span <= len(below):
        return False
    # A heading may lack one name: that of the row names, or of the labels.
    return span != usual_span - 1 or cells[0].endswith(":") or mostly_text(below)


def _square_up(head: list[Row], name: str) -> int:
    """Pad the rows to the table's width, which leaves out columns after a last separator."""
    width = _usual([len(row.cells) for row in head])
    while width > 1 and not any(row.cells[width - 1 : width] not in ([], [""]) for row in head):
        width -= 1
    first = head[0].cells
    if _span(first) > width:
        raise InputError(
            f"{name}, line {head[0].line}, has {_span(first)} cells, but the lines below have"
            f" {width}. Correct it; quote text with separators."
        )
    if len(first) == width - 1 and len(head) > 1 and not means(IDENTIFIER, first[0]):
        row_name = head[1].cells[0]
        if is_text(row_name) or row_name.isdecimal():
            first.insert(0, "")  # R leaves out the heading of its row names
    for row in head:
        row.cells[:] = (row.cells + [""] * width)[:width]
    return width


def _decimal(head: list[Row], separator: str, name: str) -> str:
    # Headings are text to most programs, so they may keep another mark than the values.
    rows = [row.cells for row in (head[1:] or head)[-100:]]
    columns = list(zip(*rows, strict=True))
    spread = columns[1 :: max(1, len(columns) // 20)]
    for chosen in (spread, columns[:1]):
        if any("." in cell or "," in cell for column in chosen for cell in column):
            return decimal_mark(chosen, separator, name)
    return "," if any("," in cell and is_number(cell) for cell in head[0].cells) else "."
