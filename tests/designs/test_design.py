import itertools
from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import norm
from synthetic import INSTRUMENTS, bright_classes, exact_poisson_error

from tasksense import ClassModel, Instrument, Sensor, Variation, design, log_union_bound
from tasksense.designs.request import DesignRequest
from tasksense.optimise.objectives import UnionBound
from tasksense.optimise.solver import Problem


def simulated_error(model, sensor):
    measured = model.through(sensor)
    readings, labels = measured.sample(30_000, 0)
    return np.mean(measured.predict(readings) != labels)


@pytest.mark.parametrize("name", INSTRUMENTS)
def test_the_default_spends_the_budget_and_beats_the_closed_forms(name):
    # Loud spread of each class's own, which the closed forms pool, hides the class means.
    model, instrument = bright_classes(2, n_classes=5, floors=1.0), INSTRUMENTS[name]
    model = replace(model, factors=8 * model.factors)
    sensor = design(model, 2, instrument, random_state=0)
    if instrument.patterns == "real":
        assert (sensor.patterns**2).sum() == pytest.approx(2)
    if instrument.total_time:
        assert instrument.time_spent(sensor.exposures) == pytest.approx(instrument.total_time)
    if instrument.bits:
        assert len(np.unique(sensor.patterns)) <= 2**instrument.bits
    rivals = [
        simulated_error(model, design(model, 2, instrument, m, 0)) for m in ("lda", "pca", "random")
    ]
    bar = 0.97 * min(rivals)
    if instrument.picks_options:  # among so few choices, a closed form may hit on the best
        pairs = itertools.combinations(instrument.family(16).options.toarray(), 2)
        best = min(simulated_error(model, Sensor(pair, instrument)) for pair in pairs)
        bar = max(bar, 1.03 * best)
    assert 0.01 < simulated_error(model, sensor) < bar


def test_one_pattern_for_equal_covariances_is_fishers():
    rng = np.random.default_rng(0)
    factor, means = rng.normal(size=(8, 8)), rng.normal(size=(2, 8))
    sensor = design(
        ClassModel.from_factors([factor] * 2, means),
        1,
        Instrument(noise_variance=0.7),
        random_state=0,
    )
    fisher = np.linalg.solve(factor @ factor.T + 0.7 * np.eye(8), means[0] - means[1])
    assert abs(sensor.patterns[0] @ fisher) == pytest.approx(np.linalg.norm(fisher), rel=1e-4)


@pytest.mark.parametrize("seed", range(6))
def test_binary_design_is_within_5_percent_of_exhaustive_search(seed):
    spectra = np.random.default_rng(seed).gamma(0.8, 2.0, (2 + seed % 2, 5))
    model = ClassModel.from_factors(np.zeros((len(spectra), 5, 0)), spectra)
    sensor = design(model, 2, Instrument("binary", shot_noise=True), random_state=0)
    rates = np.array(list(itertools.product([0, 1], repeat=5)))[1:] @ spectra.T
    best = min(
        exact_poisson_error(np.column_stack(pair))
        for pair in itertools.combinations_with_replacement(rates, 2)
    )
    assert exact_poisson_error(spectra @ sensor.patterns.T) <= 1.05 * best


def test_selection_finds_the_best_pair_of_features():
    model, instrument = bright_classes(3), Instrument("select", 0.01)
    bounds = [
        log_union_bound(model.through(Sensor(np.eye(16)[list(pair)], instrument)))
        for pair in itertools.combinations(range(16), 2)
    ]
    found = design(model, 2, instrument, random_state=0)
    assert log_union_bound(model.through(found)) == pytest.approx(min(bounds))


@pytest.mark.parametrize("name", ["binary, every noise", "signed"])
def test_no_single_flip_improves_a_searched_pattern(name):
    model, instrument = bright_classes(1), INSTRUMENTS[name]
    request = DesignRequest(model, 2, instrument, np.random.default_rng(0))
    problem = Problem(model, UnionBound(), request.constraint)
    sensor = problem.rounded(request.random())
    for row, feature in itertools.product(range(2), np.flatnonzero(instrument.usable(16))):
        patterns = sensor.patterns.copy()
        patterns[row, feature] = sum(request.constraint.limits) - patterns[row, feature]
        assert (
            problem.value(Sensor(patterns, instrument, sensor.exposures))
            > problem.value(sensor) - 1e-4
        )


def test_smooth_filters_change_slowly():
    spectra = np.random.default_rng(0).uniform(1, 2, (3, 80))
    model = ClassModel.from_factors(np.zeros((3, 80, 0)), spectra)
    sensor = design(
        model, 2, Instrument("nonnegative", shot_noise=True, smoothness=10), random_state=0
    )
    assert np.abs(np.diff(sensor.patterns)).max() <= 0.1 < np.ptp(sensor.patterns)


def test_costs_turn_the_pattern_to_the_pair_that_matters():
    model = ClassModel.from_factors([np.eye(2)] * 3, [[0, 0], [3, 0], [0, 3]])
    costs = [[0, 1000, 1], [1000, 0, 1], [1, 1, 0]]
    pattern = design(model, 1, Instrument(), random_state=0, costs=costs).patterns[0]
    assert norm.sf(1.5 * abs(pattern[0])) == pytest.approx(norm.sf(1.5), rel=0.02)


def test_a_widened_model_has_the_moments_of_varied_signals():
    model, rng = bright_classes(), np.random.default_rng(0)
    variation = Variation(brightness=0.3, baseline=2, baseline_degree=2, shift=0.5)
    varied, wide = (
        variation.apply(np.tile(model.means[0], (40_000, 1)), rng),
        variation.widen(model),
    )
    added = wide.factor(0) @ wide.factor(0).T - model.factor(0) @ model.factor(0).T
    np.testing.assert_allclose(wide.means[0], varied.mean(axis=0), atol=0.15)
    np.testing.assert_allclose(added, np.cov(varied.T), atol=0.3)
