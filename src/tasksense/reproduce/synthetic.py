"""Figures 1 and 2 and Table I of Reboredo et al.: classes on random subspaces."""

import numpy as np
from matplotlib.axes import Axes

from tasksense.analysis import error_probability, log_union_bound, low_noise_expansion
from tasksense.core.arrays import Array
from tasksense.core.estimate import Estimate
from tasksense.core.linalg import orthonormal
from tasksense.designs import fewest_measurements
from tasksense.designs.methods import design
from tasksense.hardware.instrument import Instrument
from tasksense.hardware.sensor import Sensor
from tasksense.model.class_model import ClassModel
from tasksense.report import new_figure
from tasksense.report.style import WARNING, open_frame
from tasksense.reproduce import published
from tasksense.reproduce.effort import METHOD_NAMES, Effort, Workers
from tasksense.reproduce.exhibits import (
    COLOURS,
    CountRow,
    Exhibit,
    Table,
    count_differences,
    count_table,
)

DEFAULT_COUNT = 5  # half of Proposition 5's, on both models
_VANISHING_NOISE, _VANISHED_ERROR = 1e-10, 1e-3
_MOST_COUNT = 20
_EXACT = ("random", "null_space")  # their ranks decide, and the noise does not shape them
_NAMES = {**METHOD_NAMES, "fewest": "fewest, verified", "bound": "lower bound"}
_OPTIMISER = (
    "The paper gives no optimiser settings. Ours lowers the noise in steps and finds patterns under"
    " which several classes lose rank at once, so the published counts are not minima: the last"
    " two columns show what is possible."
)
_REASONS = dict.fromkeys(published.METHODS, _OPTIMISER) | dict.fromkeys(
    _EXACT, "The propositions hold for generic subspaces, so this draw was close to degenerate."
)


def random_subspaces(n_classes: int, rank: int, seed: int) -> ClassModel:
    """Equally likely classes on uniformly random subspaces, with eigenvalues of 1."""
    draws = np.random.default_rng([seed, n_classes]).normal(
        size=(n_classes, rank, published.N_FEATURES)
    )
    return ClassModel.from_factors([orthonormal(rows).T for rows in draws])


def designed_error(model: ClassModel, method: str, count: int, noise: float, seed: int) -> Estimate:
    """The error of a method's design for this very noise variance."""
    sensor = design(model, count, Instrument(noise_variance=noise), method, seed)
    return error_probability(model.through(sensor), seed)


def synthetic_exhibits(effort: Effort, seed: int, workers: Workers) -> list[Exhibit]:
    figures = [
        _figure(number, shape, effort, seed, workers.stage(0.2 * number - 0.2, 0.2 * number))
        for number, shape in enumerate(published.THRESHOLDS, 1)
    ]
    return [*figures, _first_table(effort, seed, workers.stage(0.4, 1))]


def _figure(
    number: int, shape: tuple[int, int], effort: Effort, seed: int, workers: Workers
) -> Exhibit:
    model, noises = random_subspaces(*shape, seed), effort.noise_variances
    figure = new_figure(9, 5)
    panels = figure.subplots(1, 3, sharey=True)
    errors = {}
    for ax, method in zip(panels, _EXACT, strict=False):
        threshold = published.THRESHOLDS[shape][method]
        for count, colour in zip(
            range(threshold - 1, threshold + 2), ("C3", "k", "C2"), strict=True
        ):
            patterns = design(model, count, Instrument(), method, seed).patterns
            errors[method, count] = _plot_fixed(ax, model, patterns, noises, f"M = {count}", colour)
        ax.set_title(METHOD_NAMES[method])
    fewest, full = (
        fewest_measurements(model, seed).patterns,
        published.THRESHOLDS[shape]["null_space"],
    )
    _plot_fixed(panels[2], model, fewest, noises, f"fewest, M = {len(fewest)}", WARNING)
    ours = workers.map(designed_error, [(model, "auto", DEFAULT_COUNT, v, seed) for v in noises])
    theirs = errors["null_space", full]
    _plot(panels[2], noises, theirs, f"Prop. 5, M = {full}", "k")
    _plot(panels[2], noises, ours, f"our default, M = {DEFAULT_COUNT}", COLOURS["auto"])
    panels[2].set_title("beyond the paper")
    panels[0].set(ylabel="error (solid) and union bound (dotted)", yscale="log", ylim=(1e-8, 15))
    for ax in panels:
        ax.set_xlabel("1 / noise variance, dB")
        ax.legend(frameon=False, fontsize="small", loc="lower left")
        ax.grid(alpha=0.2)
        open_frame(ax)
    columns = zip(noises, theirs, ours, strict=True)
    return Exhibit(
        f"reboredo-figure-{number}",
        f"Figure {number}: {shape[0]} classes of rank {shape[1]}",
        "Model estimates by importance sampling, with 95% intervals, on one draw of subspaces in"
        f" {published.N_FEATURES} dimensions. The paper states no eigenvalues, and ours are 1. One"
        " measurement below the published threshold the error has a floor; from it on, none. Our"
        " default is designed anew for each noise.",
        figure,
        Table(
            ["noise variance", f"Prop. 5, M = {full}", f"our default, M = {DEFAULT_COUNT}"],
            [[f"{noise:g}", *map(_shown, pair)] for noise, *pair in columns],
        ),
    )


def _shown(error: Estimate) -> str:
    return f"{error.value:.2e} ± {(error.high - error.low) / 2:.0e}"


def _plot(
    ax: Axes, noises: tuple[float, ...], errors: list[Estimate], label: str, colour: str
) -> None:
    values, lows, highs = np.array([tuple(error) for error in errors]).T
    ax.plot(-10 * np.log10(noises), values, "o-", ms=3, color=colour, label=label)
    ax.fill_between(-10 * np.log10(noises), lows, highs, color=colour, alpha=0.2, lw=0)


def _plot_fixed(
    ax: Axes, model: ClassModel, patterns: Array, noises: tuple[float, ...], label: str, colour: str
) -> list[Estimate]:
    """The error and the union bound of one set of patterns at each noise."""
    seen = [model.through(Sensor(patterns, Instrument(noise_variance=v))) for v in noises]
    errors = [error_probability(measured, 0) for measured in seen]
    _plot(ax, noises, errors, label, colour)
    bounds = np.exp([log_union_bound(measured) for measured in seen])
    ax.plot(-10 * np.log10(noises), bounds, ":", color=colour)
    return errors


def _threshold(shape: tuple[int, int], method: str, seed: int) -> float:
    """The least M at which the error vanishes with the noise."""
    model = random_subspaces(*shape, seed)
    fewest = fewest_measurements(model, seed)
    if method not in METHOD_NAMES:
        return fewest.lower_bound if method == "bound" else fewest.n_measurements
    for count in range(1 if method in _EXACT else fewest.lower_bound, _MOST_COUNT + 1):
        if method in _EXACT:
            sensor = design(model, count, Instrument(), method, seed)
            if not low_noise_expansion(model.through(sensor)).has_floor:
                return count
        elif designed_error(model, method, count, _VANISHING_NOISE, seed).value < _VANISHED_ERROR:
            return count
    return np.inf


def _first_table(effort: Effort, seed: int, workers: Workers) -> Exhibit:
    methods, seeds = (*effort.methods, "fewest", "bound"), range(seed, seed + effort.n_models)
    jobs = [(shape, m, s) for shape in published.THRESHOLDS for m in methods for s in seeds]
    found = dict(zip(jobs, workers.map(_threshold, jobs), strict=True))
    rows = [
        CountRow(
            f"Figure {number}",
            theirs,
            {method: [found[shape, method, s] for s in seeds] for method in methods},
            _MOST_COUNT,
        )
        for number, (shape, theirs) in enumerate(published.THRESHOLDS.items(), 1)
    ]
    return Exhibit(
        "reboredo-table-1",
        "Table I: measurements at which the error vanishes with the noise",
        f"Median and range over {effort.n_models} draw(s) of subspaces. Random, Prop. 5 and fewest"
        " are decided exactly, from ranks. The paper gives no test for the optimised designs: ours"
        f" must err less than {_VANISHED_ERROR:g} when made for a noise variance of"
        f" {_VANISHING_NOISE:g}, trying from the lower bound upwards.",
        table=count_table(rows, _NAMES),
        differences=count_differences(rows, _REASONS),
    )
