"""Labels or groups from a second file: a list, a table with identifiers, or a map."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path

import numpy as np

from tasksense.core.errors import InputError
from tasksense.core.files import PathLike
from tasksense.io import headings
from tasksense.io.array_files import load_variables
from tasksense.io.cells import clean
from tasksense.io.envi import envi_source, header_path
from tasksense.io.formats import format_of, open_header
from tasksense.io.grid import is_remark, open_grid
from tasksense.io.headings import GROUP, LABEL, means
from tasksense.io.images import read_image
from tasksense.io.labels import label_candidates, named_field, refines, typed
from tasksense.io.limits import existing
from tasksense.io.options import Options
from tasksense.io.source import Column, Scene
from tasksense.io.wording import counted, names_of, quoted


@dataclass(frozen=True)
class LabelFile:
    """`option` is "--label" or "--groups"; `column` is the part of FILE:COLUMN after the colon."""

    name: str
    option: str
    values: Column
    column: str | None = None
    class_names: list[str] = field(default_factory=list)

    def for_pixels(self, scene: Scene) -> Column:
        if self.values.shape != (scene.height, scene.width):
            raise InputError(
                f"{self.name} has shape {self.values.shape}, but the cube has {scene.height} x"
                f" {scene.width} pixels. Give {self.option} a map with one code for each pixel."
            )
        return self.values.reshape(-1)

    def for_samples(self, n_samples: int, ids: Column | None, notes: list[str]) -> Column:
        """An entry for each sample: matched by identifier if the file lists them, else in order."""
        cells = self.values.reshape(len(self.values), -1)
        if cells.shape[1] in (n_samples, n_samples + 1) and len(cells) < min(n_samples, 4):
            cells = cells.T
        titles = len(cells) - n_samples - 1
        if titles > 0 and any(means(LABEL, str(cell)) for cell in cells[titles]):
            cells = cells[titles:]
        key = None if ids is None or cells.shape[1] < 2 else _key_column(cells, typed(ids)[0])
        if key is not None and ids is not None:
            is_headed = str(typed(cells[:1, key])[0][0]) not in set(typed(ids)[0].astype(str))
        else:
            is_headed = cells.dtype.kind == "O" and (
                len(cells) == n_samples + 1 or headings.describes_samples(cells[0, -1])
            )
        names = [f"column {index + 1}" for index in range(cells.shape[1])]
        if is_headed:
            heading, cells = cells[0], cells[1:]
            if key is None and len(cells) == n_samples and (cells == heading).any(axis=0).all():
                raise self._miscount(n_samples + 1, n_samples)
            names = [str(cell) or name for cell, name in zip(heading, names, strict=True)]
        if key is not None and ids is not None:
            cells = cells[self._rows_of(typed(ids)[0], typed(cells[:, key])[0])]
            notes.append(f"matched {self.name} by {quoted(names[key])}")
        elif len(cells) != n_samples:
            raise self._miscount(len(cells), n_samples)
        fields = {name: cells[:, index] for index, name in enumerate(names) if index != key}
        return fields[self._chosen(fields, notes)]

    def _miscount(self, found: int, n_samples: int) -> InputError:
        return InputError(
            f"{self.name} has {counted(found, 'row')} for {counted(n_samples, 'sample')}. Give"
            f" {self.option} a file with one row for each, or check --layout and --header."
        )

    def _rows_of(self, ids: Column, keys: Column) -> list[int]:
        wanted, listed = ids.astype(str).tolist(), keys.astype(str).tolist()
        if wanted == listed:
            return list(range(len(wanted)))
        rows = {key: row for row, key in enumerate(listed)}
        if len(rows) < len(listed):
            raise InputError(f"{self.name} lists an identifier twice. Keep one row for each.")
        if absent := [name for name in wanted if name not in rows]:
            raise InputError(
                f"{self.name} has no row for {names_of(absent)}. Add them; an empty label leaves"
                " a sample out."
            )
        return [rows[name] for name in wanted]

    def _chosen(self, fields: dict[str, Column], notes: list[str]) -> str:
        if self.column is not None:
            return named_field(fields, self.column, self.option, self.name)
        if len(fields) == 1:
            return next(iter(fields))
        groups = [name for name in fields if means(GROUP, name) and self.option == "--groups"]
        rivals = groups or label_candidates(fields)
        levels = [typed(fields[name])[0] for name in rivals]
        if not rivals or not all(refines(fine, coarse) for coarse, fine in pairwise(levels)):
            raise InputError(
                f"{self.name} has the columns {names_of(fields)}. Choose one with {self.option}"
                f" {self.name}:COLUMN."
            )
        notes.append(f"took its column {quoted(rivals[0])}")
        if rivals[1:]:
            notes[-1] += f" ({self.option} FILE:COLUMN takes {names_of(rivals[1:])})"
        return rivals[0]


def open_label_file(
    given: PathLike | int | None, option: str, data: Path, encoding: str | None
) -> LabelFile | None:
    """The file that `given` names, here or beside the data; None if it names a column instead."""
    if isinstance(given, os.PathLike):
        return read_label_file(existing(given), option, None, encoding)
    for path, column in meant_files(given, data) if isinstance(given, str) else ():
        return read_label_file(path, option, column, encoding)
    return None


def meant_files(given: str, data: Path) -> Iterator[tuple[Path, str | None]]:
    """The files that FILE or FILE:COLUMN may mean, here or beside the data, with that column."""
    stem, _, column = given.rpartition(":")
    for name, part in ((given, None), (stem, column)):
        for path in (Path(name), data.parent / name):
            # os.path.isfile, unlike Path's, takes any text without raising.
            if os.path.isfile(path) and (path.suffix or header_path(path)):  # noqa: PTH113
                yield path, part


def read_label_file(path: Path, option: str, column: str | None, encoding: str | None) -> LabelFile:
    options = Options(encoding=encoding)
    match format_of(path):
        case "images":
            return LabelFile(path.name, option, read_image(path, as_codes=True))
        case "arrays":
            return LabelFile(path.name, option, _variable(path, option, column))
        case "envi":
            header = open_header(path, options)
            source = envi_source(path, header)
            codes = source.values[..., 0] if source.n_features == 1 else source.values
            codes = codes if source.no_data is None else np.where(codes == source.no_data, 0, codes)
            return LabelFile(path.name, option, codes, None, header.items("class names"))
    grid = open_grid(path, options, of_labels=True)
    cells = []
    with grid.open() as file:
        for row in grid.split(grid.lines(file)):
            if row.line < grid.head[0].line or not any(map(str.strip, row.cells)):
                continue
            if row.line == grid.head[0].line:
                cells.append(grid.head[0].cells)
            elif any(map(str.strip, row.cells[grid.width :])):
                raise InputError(
                    f"{path.name}, line {row.line}, has more cells than the other lines. Put text"
                    " with separators in quotes."
                )
            elif not (is_remark(row.cells) and row.cells[0].startswith("```")):
                cells.append([*map(clean, row.cells), *[""] * grid.width][: grid.width])
    return LabelFile(path.name, option, np.array(cells, dtype=object), column)


def _variable(path: Path, option: str, chosen: str | None) -> Column:
    arrays = {name: np.squeeze(array) for name, array in load_variables(path).items()}
    arrays = {name: array for name, array in arrays.items() if array.size > 1}
    if chosen is not None:
        return arrays[named_field(arrays, chosen, option, path.name)]
    usual, letter = (GROUP, "groups") if option == "--groups" else (LABEL, "y")
    rivals = [name for name in arrays if means(usual, name) or name == letter] or list(arrays)
    if len(rivals) != 1:
        raise InputError(
            f"{path.name} has the arrays {names_of(arrays)}. Choose one with {option}"
            f" {path.name}:NAME."
        )
    return arrays[rivals[0]]


def _key_column(cells: Column, ids: Column) -> int | None:
    """The column that holds most of the samples' identifiers, if there is one."""
    known = set(ids.astype(str).tolist())
    for index, column in enumerate(cells.T):
        entries = set(typed(column)[0].astype(str).tolist())
        if 2 * len(known & entries) > len(known) and 2 * len(entries) > len(column):
            return index
    return None
