"""The rows of a table that give places on the spectral axis. None of them is ever a sample."""

from collections import Counter

import numpy as np

from tasksense.core.arrays import Array
from tasksense.io.axes import first_spectrum, is_counter, is_linear, is_regular, restates
from tasksense.io.cells import TEXT, kind
from tasksense.io.headings import AXIS, LABEL, PIXEL, UNIT, describes_samples, means, position
from tasksense.io.quantities import quantity_of
from tasksense.io.table import MOST_SEEN, Table


def title_column(table: Table) -> int | None:
    """The column of words that names the rows: the one with most to say of axes and quantities."""

    def merit(at: int) -> tuple[int, int, int]:
        words = {cell.strip() for cell in table.columns[at][:20] if kind(cell) == TEXT}
        known = [word for word in words if means(AXIS, word) or quantity_of(word)]
        score = sum(1 + means(AXIS, word) + (not UNIT.fullmatch(word)) for word in known)
        return score, len(words), -at

    columns = sorted(table.columns)[:100]
    above = [at for place, at in enumerate(columns) if at == place]  # not the text below a table
    best = max(above if table.is_turned else columns, key=merit, default=None)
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
    named = _titled_rows(table, titles, ends_in_signal := quantity_of(titles[leading[-1]]) != "")
    spectra = {at: spectrum_along(table, at) for at in sorted({*leading, *named})}
    counters = [at for at, points in spectra.items() if len(points) > 2 and is_counter(points, 4)]
    titled = [at for at in named if len(spectra[at])]
    found, is_plain = [at for at in titled if at not in counters], bool(titled)
    # Pixel numbers may come first, and in the long form so may the names of the spectra.
    before = leading[:-2] if table.is_turned else []
    first = min(set(leading) - {at for at in before if at in counters or _is_steady(table, at)})
    if not found and len(points := spectra[first]) and first not in counters:
        title, n_points = titles[first], np.isfinite(table.places(first, MOST_SEEN)).sum()
        restarts = 2 * len(points) <= n_points and leading[-2:-1] == [first]
        restarts &= first > 0 or not _is_steady(table, first)
        follows_pixels = first - 1 in counters and not title
        follows_pixels &= is_linear(points) or stands_out(table, first)
        is_even = len(points) >= 5 and is_regular(points)
        is_free = not (quantity_of(title) or describes_samples(title))
        has_units = first in table.word_rows and np.isfinite(position(table.rows[first][-1]))
        if has_units or (is_even and is_free and (ends_in_signal or follows_pixels or restarts)):
            found, is_plain = [first], True
        elif first == leading[0]:
            found = [first]
    if not found:
        return [at for at in counters if at in (leading[0], *titled)], is_plain
    axis = table.places(found[0], MOST_SEEN)
    others = set(range(found[0], len(titles) - 1) if table.is_turned else ()) - set(found)
    more = [at for at in sorted(others) if restates(table.numbers[at, :MOST_SEEN], axis)]
    # Untitled copies come next, or at equal distances. Others are spectra much like the first.
    are_spaced = len({*np.diff([found[0], *more, len(titles)])}) == 1
    found += more if is_plain or are_spaced or more == [found[0] + 1] else []
    return found + counters, is_plain or (len(found) > 1 and is_regular(spectra[found[0]]))


def _titled_rows(table: Table, titles: list[str], has_signal: bool) -> list[int]:
    """A title that most rows have is a unit. Pixels are samples, unless beside a signal."""
    few = {title for title, count in Counter(titles).items() if 2 * count <= len(titles) + 1}
    named = {title for title in few if means(AXIS, title) or (has_signal and means(PIXEL, title))}
    # The column that names a second row of headings "label" names all rows, wherever it stands.
    second = table.columns.get(1, ())[:MOST_SEEN] if table.is_turned else ()
    captions = [at for at, cell in enumerate(second) if cell[:1].isalpha() and means(LABEL, cell)]
    return [at for at, title in enumerate(titles) if title in named or captions == [at]]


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
