"""The settings that settle what a file leaves open."""

from collections.abc import Sequence
from dataclasses import dataclass

from tasksense.core.errors import InputError


@dataclass(frozen=True)
class Options:
    """Keywords of every reader, spelled as on the command line. None means: as the file shows.

    layout: "rows" or "columns", whichever holds one sample each.
    header: whether a table starts with headings (with samples in columns: each row does).
    decimal: "." or ",".
    encoding: of a text file that is not UTF-8, UTF-16 or Windows-1252.
    sheet: the worksheet of a workbook.
    variable: the array of signals in a .mat or .npz file.
    ignore, keep: columns that are not features, or that are, whatever they look like.
    is_label_named: set by `read_data` where the labels' column need not be guessed.
    """

    layout: str | None = None
    header: bool | None = None
    decimal: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    variable: str | None = None
    ignore: Sequence[str] = ()
    keep: Sequence[str] = ()
    is_label_named: bool = False

    def __post_init__(self) -> None:
        if self.layout not in (None, "rows", "columns"):
            raise InputError(f"--layout must be rows or columns, not {self.layout!r}.")
        if self.decimal not in (None, ".", ","):
            raise InputError(f"--decimal must be '.' or ',', not {self.decimal!r}.")
        for option in ("ignore", "keep"):
            names = getattr(self, option) or ()
            listed = (names,) if isinstance(names, str) else tuple(map(str, names))
            object.__setattr__(self, option, listed)
