import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import logsumexp
from scipy.stats import multivariate_normal, poisson
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis
from synthetic import count_table, exact_poisson_error

from tasksense import ClassModel, InputError, Instrument, Sensor
from tasksense.core.jit import in_threads, kernel
from tasksense.rules.decision import DecisionRule


@given(st.integers(0, 999), st.integers(1, 9), st.integers(1, 3), st.integers(0, 70))
@settings(max_examples=25, deadline=None, derandomize=True)
def test_posteriors_of_mixtures_match_scipy(seed, size, per_class, n_readings):
    rng = np.random.default_rng(seed)
    owners = rng.permutation(np.repeat(np.arange(3), per_class))
    factors, means = rng.normal(size=(len(owners), 9, 2)), rng.normal(size=(len(owners), 9))
    weights, floors = rng.uniform(0.1, 1, len(owners)), rng.random((len(owners), 9))
    patterns, readings = rng.normal(size=(size, 9)), 3 * rng.normal(size=(n_readings, size))
    model = ClassModel.from_factors(factors, means, weights, floors=floors, owners=owners)
    measured = model.through(Sensor(patterns, Instrument(noise_variance=0.3)))
    logs = np.empty((n_readings, len(owners)))
    for k, factor in enumerate(factors):
        covariance = patterns @ (factor @ factor.T + np.diag(floors[k])) @ patterns.T
        law = multivariate_normal(patterns @ means[k], covariance + 0.3 * np.eye(size))
        logs[:, k] = [np.log(weights[k]) + law.logpdf(reading) for reading in readings]
    scores = np.column_stack([logsumexp(logs[:, owners == c], axis=1) for c in range(3)])
    expected = scores - logsumexp(scores, axis=1, keepdims=True)
    np.testing.assert_allclose(measured.predict_log_proba(readings), expected, atol=1e-9)
    np.testing.assert_array_equal(measured.predict(readings), scores.argmax(axis=1))


def test_threaded_labels_equal_those_of_scikit_learns_qda():
    rng = np.random.default_rng(0)
    truth = ClassModel.from_factors(rng.normal(size=(7, 6, 8)), rng.normal(size=(7, 6)))
    qda = QuadraticDiscriminantAnalysis(store_covariance=True).fit(*truth.sample(3000, 0))
    model = ClassModel.from_covariances(qda.covariance_, qda.means_, qda.priors_)
    readings = truth.sample(50_001, 1)[0]
    measured = model.through(Sensor(np.eye(6), Instrument()))
    np.testing.assert_array_equal(measured.predict(readings), qda.predict(readings))
    np.testing.assert_allclose(
        measured.predict_proba(readings), qda.predict_proba(readings), atol=1e-9
    )
    readings[40_000, 2] = np.nan
    with pytest.raises(InputError, match=r"NaN.*\[40000, 2\]"):
        measured.predict(readings)


def test_subspaces_are_told_apart_at_a_noise_of_1e_minus_16():
    rng = np.random.default_rng(1)
    model = ClassModel.from_factors(rng.normal(size=(4, 12, 3)))
    measured = model.through(Sensor(rng.normal(size=(4, 12)), Instrument(noise_variance=1e-16)))
    readings, labels = measured.sample(5000, 0)
    np.testing.assert_array_equal(measured.predict(readings), labels)
    whitened = np.einsum("nij,nj->ni", measured.whiteners[labels], readings)
    np.testing.assert_allclose(np.cov(whitened.T), np.eye(4), atol=0.08)


def test_costs_move_the_boundary_to_where_bayes_puts_it():
    model = ClassModel.from_factors(np.zeros((2, 1, 0)), [[-1], [1]])
    scores = model.through(Sensor([[1]], Instrument(noise_variance=1))).rule.scores
    rule, boundary = DecisionRule(scores, costs=np.array([[0, 1], [9, 0]])), -np.log(9) / 2
    assert rule.predict([[boundary - 1e-6], [boundary + 1e-6]]).tolist() == [0, 1]


@pytest.mark.parametrize("scale", [0.05, 1, 10])
def test_known_rates_get_the_exact_poisson_map_error(scale):
    spectra, priors = (
        scale * np.array([[0.01, 3, 1], [3, 0, 1], [1, 1, 2.5]]),
        np.array([0.5, 0.3, 0.2]),
    )
    instrument = Instrument("binary", shot_noise=True, dark_rate=0.02, total_time=2)
    sensor = Sensor([[1, 0, 0], [0, 1, 1]], instrument, [1.5, 0.5])
    measured = ClassModel.from_factors(np.zeros((3, 3, 0)), spectra, priors).through(sensor)
    rates = (spectra @ sensor.patterns.T + 0.02) * [1.5, 0.5]
    counts, joint = count_table(rates, priors)
    error = 1 - joint[np.arange(len(counts)), measured.predict(counts)].sum()
    assert error == pytest.approx(exact_poisson_error(rates, priors), rel=1e-9)


def test_spread_rates_get_the_posterior_that_integration_gives():
    means, spreads = np.array([[2.0, 4.0], [5.0, 1.0]]), np.array([[0.4, 0.9], [1.0, 0.2]])
    model = ClassModel.from_factors(spreads[:, :, None], means)
    measured = model.through(Sensor(np.eye(2), Instrument("binary", shot_noise=True)))
    steps = np.linspace(-4, 4, 801)
    counts = np.array([[0, 0], [3, 2], [4, 4], [9, 3]])
    rates = means[:, None] + steps[:, None] * spreads[:, None]
    likelihoods = poisson.pmf(counts[:, None, None], rates).prod(axis=3) @ np.exp(-(steps**2) / 2)
    expected = likelihoods / likelihoods.sum(axis=1, keepdims=True)
    np.testing.assert_allclose(measured.predict_proba(counts), expected, atol=0.005)


@pytest.mark.parametrize(
    "readings", [[1.0, 2.0], [[1.0]], [["a", "b"]], [[np.inf, 0]], [[1e200, 0]]]
)
def test_unusable_readings_are_refused(readings):
    model = ClassModel.from_factors([np.eye(2), 2 * np.eye(2)])
    with pytest.raises(InputError, match="readings"):
        model.through(Sensor(np.eye(2), Instrument())).predict(readings)


def test_a_kernel_compiles_where_no_cache_can_be_written():
    homeless = eval("lambda x: 2 * x")  # like a read-only install, it has no folder for a cache
    assert kernel(homeless)(21) == 42


def test_jobs_on_threads_keep_their_order_and_pass_on_a_failure():
    assert in_threads(abs, range(0, -50, -1)) == list(range(50))
    with pytest.raises(ZeroDivisionError):
        in_threads(lambda number: 1 / number, range(-20, 20))
