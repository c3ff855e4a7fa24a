"""The rows of a table that give places on the spectral axis. None of them is ever a sample."""

import numpy as np

from tasksense.core.arrays import Array
from tasksense.io.axes import first_spectrum, is_counter, is_regular, restates
from tasksense.io.cells import TEXT, kind
from tasksense.io.headings import AXIS, PIXEL, UNIT, describes_samples, means, position
from tasksense.io.quantities import quantity_of
from tasksense.io.table import MOST_SEEN, Table


def title_column(table: Table) -> int | None:
    """The column of words that names the rows: the one with most to say of axes and quantities."""

    def merit(at: int) -> tuple[int, int, int]:
        words = {cell.strip() for cell in table.columns[at][:20] if kind(cell) == TEXT}
        known = [word for word in words if means(AXIS, word) or quantity_of(word)]
        score = sum(1 + means(AXIS, word) + (not UNIT.fullmatch(word)) for word in known)
        return score, len(words), -at

    best = max(sorted(table.columns)[:100], key=merit, default=None)
    return best if best is not None and merit(best)[1] else None


def spectrum_along(table: Table, row: int) -> Array:
    """The points of the first spectrum, if a row could be an axis; else none."""
    places = table.places(row, MOST_SEEN)
    is_filled = 2 * np.isfinite(places).sum() >= len(places) - len(table.word_columns)
    return first_spectrum(places if is_filled else places[:0])


def axis_rows(table: Table, titles: list[str], leading: list[int]) -> tuple[list[int], bool]:
    """The axes, pixel numbers last; and whether the evidence is plain, and not order alone.

    They are the rows titled as axes or else the first that could be one, and all that restate it.
    """
    ends_in_signal = quantity_of(titles[leading[-1]]) != ""
    named = {t for t in set(titles) if means(AXIS, t) or (ends_in_signal and means(PIXEL, t))}
    rows = {*leading, *(at for at, title in enumerate(titles) if title in named)}
    spectra = {at: points for at in sorted(rows) if len(points := spectrum_along(table, at))}
    counters = [at for at in spectra if len(spectra[at]) > 2 and is_counter(spectra[at], 4)]
    titled = [at for at in spectra if titles[at] in named]
    found, is_plain = [at for at in titled if at not in counters], bool(titled)
    # Pixel numbers may come first, and in the long form so may the names of the spectra.
    passed = [
        at for at in leading[:-2] if table.is_turned and (at in counters or _is_steady(table, at))
    ]
    first = min(set(leading) - set(passed))
    if not found and first in spectra and first not in counters:
        points, title = spectra[first], titles[first]
        is_long = 2 * len(points) <= np.isfinite(table.places(first, MOST_SEEN)).sum()
        follows_pixels = first - 1 in counters and not title and stands_out(table, first)
        is_sure = len(points) >= 5 and is_regular(points) and not quantity_of(title)
        is_long &= leading[-2:-1] == [first] and (first > 0 or not _is_steady(table, first))
        is_sure &= ends_in_signal or follows_pixels or is_long
        has_units = first in table.word_rows and np.isfinite(position(table.rows[first][-1]))
        is_plain |= has_units or (is_sure and not describes_samples(title))
        found = [first] if is_plain or first == leading[0] else []
    if not found:
        return [at for at in counters if at in (leading[0], *titled)], is_plain
    axis = table.places(found[0], MOST_SEEN)
    others = set(range(found[0], len(titles) - 1) if table.is_turned else ()) - set(found)
    found += [at for at in sorted(others) if restates(table.numbers[at, :MOST_SEEN], axis)]
    return found + counters, is_plain or (len(found) > 1 and is_regular(spectra[found[0]]))


def _is_steady(table: Table, row: int) -> bool:
    entries = table.entries(row)[:MOST_SEEN]
    return 2 * (entries[1:] == entries[:-1]).sum() >= len(entries)


@np.errstate(all="ignore")
def stands_out(table: Table, row: int) -> bool:
    """Whether a row is unlike those below: evenly spaced, or far outside their range."""
    first, rest = table.places(row, 200), table.numbers[row + 1 : row + 50, :200]
    rest = rest[2 * np.isfinite(rest).sum(axis=1) > np.isfinite(first).sum()]
    shared = np.isfinite(first) & np.isfinite(rest).any(axis=0)
    first, rest = first[shared], rest[:, shared]
    if len(first) >= 4 and is_regular(first) and not any(map(is_regular, rest)):
        return True
    if len(first) < 2 or len(rest) < (2 if len(first) < 8 else 1):
        return False
    low, high = np.fmin.reduce(rest), np.fmax.reduce(rest)
    margin = 3 * (high - low) + 0.5 * np.maximum(np.abs(low), np.abs(high))
    return bool(((first > high + margin) | (first < low - margin)).mean() >= 0.65)
