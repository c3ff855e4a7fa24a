"""A paper's figure or table as we made it, and the comparison of counts with published ones."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.figure import Figure

from tasksense.report import new_figure
from tasksense.report.style import SERIES
from tasksense.reproduce.effort import METHOD_NAMES

COLOURS = dict(zip(METHOD_NAMES, (*SERIES[1:6], SERIES[0]), strict=True))


@dataclass(frozen=True)
class Table:
    """Cells as they are shown."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]

    def picture(self) -> Figure:
        widths = [max(map(len, column)) + 3 for column in zip(self.header, *self.rows, strict=True)]
        figure = new_figure(0.08 * sum(widths), 0.3 * len(self.rows) + 0.5)
        ax = figure.subplots()
        ax.set_axis_off()
        cells = ax.table(
            [self.header, *self.rows],
            colWidths=widths,
            cellLoc="center",
            bbox=ax.get_position().unit(),
        )
        cells.auto_set_font_size(False)
        cells.set_fontsize(9)
        for column in range(len(widths)):
            cells[0, column].set_text_props(weight="bold")
        return figure


@dataclass(frozen=True, eq=False)
class Exhibit:
    """`name` is the stem of its picture. `differences` says what did not reproduce, and why."""

    name: str
    title: str
    caption: str
    figure: Figure | None = None
    table: Table | None = None
    differences: Sequence[str] = ()

    def picture(self) -> Figure:
        if self.figure is not None:
            return self.figure
        assert self.table is not None
        return self.table.picture()


@dataclass(frozen=True)
class CountRow:
    """The least M that each method needed in each repeat: infinite if none up to `most` did."""

    label: str
    published: Mapping[str, int]
    ours: Mapping[str, Sequence[float]]
    most: int

    def shown(self, method: str) -> str:
        """The median, and the range if the repeats differ."""
        counts = sorted(self.ours[method])
        low, middle, high = (
            f"{count:g}" if np.isfinite(count) else f">{self.most}"
            for count in (counts[0], counts[len(counts) // 2], counts[-1])
        )
        return middle if low == high else f"{middle} ({low} to {high})"

    def misses(self, method: str) -> bool:
        """Whether the published count lies outside the range of ours."""
        if method not in self.published:
            return False
        counts = self.ours[method]
        return not min(*counts, self.most + 1) <= self.published[method] <= max(counts)


def count_table(rows: Sequence[CountRow], names: Mapping[str, str] = METHOD_NAMES) -> Table:
    methods, cells = list(rows[0].ours), []
    for row in rows:
        cells.append([row.label, "published", *(str(row.published.get(m, "")) for m in methods)])
        cells.append(["", "ours", *(row.shown(m) + " *" * row.misses(m) for m in methods)])
    return Table(["", "", *(names[method] for method in methods)], cells)


def count_differences(rows: Sequence[CountRow], reasons: Mapping[str, str]) -> list[str]:
    """A sentence for each reason that explains some published counts outside our range."""
    misses: dict[str, list[str]] = {}
    for method in rows[0].ours:
        found = [
            f"{row.label}: published {row.published[method]}, ours {row.shown(method)}"
            for row in rows
            if row.misses(method)
        ]
        if found:
            sentence = f"{METHOD_NAMES[method]} does not reproduce at {'; '.join(found)}."
            misses.setdefault(reasons[method], []).append(sentence)
    return [" ".join([*sentences, reason]) for reason, sentences in misses.items()]
