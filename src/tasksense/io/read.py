"""Reading labelled signals from any kind of file."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from tasksense.core.errors import InputError
from tasksense.core.files import PathLike
from tasksense.io.cells import is_text
from tasksense.io.dataset import Dataset
from tasksense.io.formats import format_of, open_source
from tasksense.io.gather import Mask, gather, usable
from tasksense.io.headings import GROUP, IDENTIFIER, IS_TEST, means
from tasksense.io.label_files import LabelFile, open_label_file, read_label_file
from tasksense.io.labels import (
    identifier_field,
    label_candidates,
    named_field,
    repeated_identifier,
    same_classes,
    typed,
)
from tasksense.io.limits import existing
from tasksense.io.options import Options
from tasksense.io.source import Column, Source
from tasksense.io.wording import counted, listing, names_of, quoted


def read_data(
    path: PathLike,
    label: PathLike | int | None = None,
    *,
    groups: PathLike | int | None = None,
    layout: str | None = None,
    header: bool | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    variable: str | None = None,
    ignore: Sequence[str] = (),
    keep: Sequence[str] = (),
) -> Dataset:
    """Signals and their labels from a table, ENVI, .mat, .npy, .npz or a folder of images.

    `label` and `groups` each name a column, a heading row or a variable, or a second file
    (`FILE` or `FILE:COLUMN`). A column without a heading goes by its number from 1, or "first"
    or "last". A cube takes a map in which 0 is unlabelled. Without `label`, the one column that
    can hold labels is taken; with none, `y` is None. The other keywords settle what a file
    leaves open: see `Options`.

    Samples without a label or with missing values are left out, and `Dataset.describe` says so.
    """
    options = Options(layout, header, decimal, encoding, sheet, variable, ignore, keep)
    file = existing(path)
    label_from = _origin(label, "--label", file, encoding)
    groups_from = _origin(groups, "--groups", file, encoding)
    source = open_source(
        file,
        replace(options, is_label_named=isinstance(label_from, str)),
        [origin if isinstance(origin, str) else None for origin in (label_from, groups_from)],
        label_from.values.shape if isinstance(label_from, LabelFile) else (),
    )
    unread = _Fields(source)
    label_from = _sidecar(label_from, "--label", file, source, encoding)
    if groups_from is not None:
        groups_from = _sidecar(groups_from, "--groups", file, source, encoding)
    group_column = unread.take(groups_from, "--groups")
    y, wanted = _labels(unread.take(label_from or unread.likely_labels(), "--label"), source)
    if y is not None and isinstance(label_from, LabelFile):
        y = _class_names(y, wanted, label_from.class_names)
        if format_of(file) == "table" and source.wavelengths is None:
            _check_no_copy_of_labels(source, y, options)
    if group_column is None:
        group_column = unread.take(unread.likely_groups(y), "--groups")
    if group_column is None and y is not None:
        group_column = unread.repeats(y)
    is_test = unread.take_test_marks()
    ids = unread.take_identifiers()
    kept, good = usable(source, wanted)

    def of_kept(column: Any) -> Any:
        return column if column is None or kept.all() else column[kept]

    positions = of_kept(source.positions)
    if (scene := source.scene) is not None:
        positions = np.column_stack(np.divmod(np.flatnonzero(kept), scene.width))
    return Dataset(
        X=gather(source, kept, good),
        good_features=good,
        y=of_kept(y),
        wavelengths=source.wavelengths,
        feature_names=source.feature_names,
        groups=None if group_column is None else _groups(group_column, kept, source),
        ids=of_kept(ids),
        positions=positions,
        image_shape=source.image_shape,
        is_test=of_kept(is_test),
        axis_unit=source.axis_unit,
        source=f"{source.name} ({source.kind})",
        notes=tuple(source.notes),
    )


class _Fields:
    """Hands out a source's fields, and notes what each was used for."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.left = dict(source.fields)

    def take(self, origin: LabelFile | str | None, option: str) -> Column | None:
        source, role = self.source, "labels" if option == "--label" else "groups"
        if origin is None:
            return None
        if isinstance(origin, str):
            name = named_field(source.fields, origin, option, source.name)
            source.notes.append(f"{role} from {quoted(name)}")
            self.left.pop(name, None)
            return source.fields[name]
        source.notes.append(f"{role} from {origin.name}")
        if source.scene is not None:
            return origin.for_pixels(source.scene)
        key = identifier_field(self.left)
        return origin.for_samples(source.n_samples, self.left.get(key or ""), source.notes)

    def likely_labels(self) -> str | None:
        rivals = label_candidates(self.left)
        if len(rivals) > 1:
            raise InputError(
                f"Any of {names_of(rivals)} in {self.source.name} could be the labels. Choose"
                " with --label."
            )
        return next(iter(rivals), None)

    def likely_groups(self, y: Column | None) -> str | None:
        for name, column in self.left.items():
            if means(GROUP, name) and (y is None or not same_classes(typed(column)[0], y)):
                return name
        return None

    def repeats(self, y: Column) -> Column | None:
        """Groups from an identifier that repeats. A sample without one stands alone."""
        if (name := repeated_identifier(self.left, y)) is None:
            return None
        self.source.notes.append(f"groups from {quoted(name)}, whose entries repeat")
        column, filled = typed(self.left[name] if means(IDENTIFIER, name) else self.left.pop(name))
        if filled.all():
            return column
        return np.where(filled, column.astype(str), [f"({at + 1})" for at in range(len(column))])

    def take_test_marks(self) -> Mask | None:
        name = next((name for name in self.left if means(IS_TEST, name)), None)
        if name is None:
            return self.source.is_test
        marks = np.char.lower(typed(self.left.pop(name))[0].astype(str))
        is_test = np.isin(marks, ("1", "1.0", "true", "yes", "test"))
        if not (is_test | np.isin(marks, ("", "0", "0.0", "false", "no", "train"))).all():
            raise InputError(f"{quoted(name)} in {self.source.name} must hold 1 and 0. Mend it.")
        self.source.notes.append(f"test marks from {quoted(name)}")
        return is_test

    def take_identifiers(self) -> Column | None:
        """The last field to be taken: any that remain are noted as left out."""
        name = identifier_field(self.left)
        if name is not None and not means(IDENTIFIER, name):
            self.source.notes.append(f"identifiers from {quoted(name)}")
        ids = None if name is None else typed(self.left.pop(name))[0]
        if self.left:
            self.source.notes.append(f"not used as features: {names_of(self.left)}")
        return ids


def _origin(
    given: PathLike | int | None, option: str, data: Path, encoding: str | None
) -> LabelFile | str | None:
    return open_label_file(given, option, data, encoding) or (None if given is None else str(given))


def _sidecar(
    origin: LabelFile | str | None, option: str, data: Path, source: Source, encoding: str | None
) -> LabelFile | str | None:
    """A spectral library keeps its classes in a CSV file of the same name."""
    table = data.with_suffix(".csv") if format_of(data) == "envi" else None
    if table is None or source.scene or isinstance(origin, LabelFile) or origin in source.fields:
        return origin
    return read_label_file(table, option, origin, encoding) if table.is_file() else origin


def _labels(column: Column | None, source: Source) -> tuple[Column | None, Mask]:
    """The labels of all samples, and which samples have one."""
    if column is None:
        return None, np.ones(source.n_samples, dtype=bool)
    y, labelled = typed(column, source.notes)
    if source.scene is not None:
        if y.dtype.kind == "U" and not any(map(is_text, np.unique(y)[:100].tolist())):
            codes = np.char.replace(np.where(labelled, y, "0"), ",", ".")
            y, labelled = typed(np.array([float(code) for code in codes.tolist()]))
            if y.dtype.kind == "U":
                raise InputError("A label map must hold whole numbers, with 0 for unlabelled.")
        labelled &= y != "0" if y.dtype.kind == "U" else y > 0
    if not labelled.any():
        raise InputError(f"No sample of {source.name} has a label. Check --label.")
    if source.scene is not None and not labelled.all():
        source.notes.append(f"left out {counted((~labelled).sum(), 'unlabelled pixel')}")
    elif not labelled.all():
        where = listing(map(source.place, np.flatnonzero(~labelled)[:6].tolist()), 5)
        source.notes.append(f"left out {counted((~labelled).sum(), 'unlabelled sample')} ({where})")
    return y, labelled


def _class_names(codes: Column, labelled: Mask, names: list[str]) -> Column:
    is_named = codes.dtype.kind in "iu" and codes.max() < len(names) == len(set(names))
    return typed(np.array(["", *names[1:]]))[0][np.where(labelled, codes, 0)] if is_named else codes


def _check_no_copy_of_labels(source: Source, y: Column, options: Options) -> None:
    for index in (0, source.n_features - 1):
        column = source.values[:, index]
        if not options.keep and y.dtype.kind == "i" and len(y) > 5 and (column == y).all():
            raise InputError(
                f"The {'last' if index else 'first'} feature of {source.name} equals the labels."
                " Leave it out with --ignore, or confirm it with --keep."
            )


def _groups(column: Column, kept: Mask, source: Source) -> Column:
    groups, filled = typed(column)
    if (absent := kept & ~filled).any():
        raise InputError(
            f"In {source.name}, {source.place(int(absent.argmax()))} has no group. Give it one,"
            " or check --groups."
        )
    return groups[kept]
