"""Spectra with axes of their own in one table: one below the other, or in pairs of columns."""

import numpy as np

from tasksense.core.arrays import Indices
from tasksense.core.errors import InputError
from tasksense.io.axes import first_spectrum, is_counter, spectrum_numbers
from tasksense.io.headings import LABEL, describes_samples, means, places
from tasksense.io.labels import typed
from tasksense.io.resampling import Spectra, on_one_axis
from tasksense.io.roles import Roles
from tasksense.io.source import Column, Source


class LongForm:
    """`runs` hold each spectrum's points. `keys`: the rows that stay the same along each."""

    def __init__(self, roles: Roles) -> None:
        self.roles, self.table = roles, roles.side.table
        points = np.flatnonzero(roles.is_feature)
        self.runs, self.keys = [points], dict[int, Column]()
        is_on_axis = self.table.is_turned and roles.axes
        if not (is_on_axis and (numbers := spectrum_numbers(roles.places[points])).any()):
            return
        ends = np.cumsum(np.bincount(numbers))[:-1]
        self.runs = runs = np.split(points[np.argsort(numbers, kind="stable")], ends)
        # Sorted by the axis, one missing line would mix up the spectra.
        has_gap = (np.diff(numbers) < 0).any() and len(runs[-1]) != len(runs[0])
        if has_gap or not all(len(first_spectrum(roles.places[run])) for run in runs):
            raise InputError(
                f"The axis of {self.table.name} is out of order, or has gaps. Sort the lines by"
                " sample and then by the axis, or check --axis and --layout."
            )
        starts = np.array([run[0] for run in runs])[numbers]
        for at in range(len(self.table.numbers)):
            row = self.table.entries(at)
            row = typed(row, roles.notes)[0] if at in self.table.word_rows else row
            if (row[points] == row[starts]).all():
                self.keys[at] = row[[run[0] for run in runs]]
            elif at in self.table.word_rows and means(LABEL, roles.side.title(at)):
                line = self.table.lines[points[(row[points] != row[starts]).argmax()]]
                raise InputError(
                    f"{self.table.name}, line {line}, has another label than the start of its"
                    " spectrum. Correct it, or check --layout."
                )

    def split(self, source: Source, signals: Indices) -> None:
        """Makes a sample of each run of each signal, which lies on the nearest axis before it."""
        table, side, runs, parts = self.table, self.roles.side, self.runs, []
        axes = {at: table.places(at) for at in self.roles.axes}
        for run in runs:
            for row in signals:
                axis = axes[max((at for at in axes if at < row), default=min(axes))]
                known = run[np.isfinite(axis[run])]
                name = f"In {table.name}, {table.title(row)} from {table.T.title(run[0])} on"
                parts.append(Spectra(name, axis[known], table.numbers[row, known][None]))
        source.notes += [f"the axis starts again for {len(runs):,} spectra"] * (len(runs) > 1)
        axis, source.values = on_one_axis(parts, source.notes)
        source.wavelengths = None if is_counter(axis) else axis
        fields = source.fields.items() if len(signals) > 1 else ()
        source.fields = {name: np.tile(column, len(runs)) for name, column in fields}
        asked = {at: name for name in side.request.wanted for at in places([name], side.titles)}
        for at, entries in self.keys.items():
            # Numbers that recur, such as a map's x and y, are no labels unless they are named so.
            tells = len(set(entries)) >= (2 if at in table.word_rows else len(runs))
            if tells or at in asked or describes_samples(side.title(at)):
                source.fields[asked.get(at, side.title(at))] = entries.repeat(len(signals))
