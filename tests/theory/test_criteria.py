import numpy as np
import pytest
from scipy import linalg, stats
from theory.examples import mixture, seen, subspaces

from tasksense import ClassModel, InputError, Instrument, Sensor, bhattacharyya, design
from tasksense import error_probability as error_of
from tasksense.analysis import low_noise_expansion
from tasksense.optimise.criteria import (
    InformationDiscriminant,
    NuclearNorm,
    QuadraticRenyi,
    ShannonInformation,
)
from tasksense.optimise.objectives import UnionBound

OPTIMISED = ["ida", "shannon", "renyi", "nuclear_norm"]
CRITERIA = {
    "ida": lambda shape: InformationDiscriminant(),
    "shannon": lambda shape: ShannonInformation(np.random.default_rng(0).normal(size=shape)),
    "renyi": lambda shape: QuadraticRenyi(),
    "nuclear_norm": lambda shape: NuclearNorm(),
    "auto": lambda shape: UnionBound(),
}
GRID, STEP = np.linspace(-60, 120, 40001, retstep=True)


@pytest.mark.parametrize("name", CRITERIA)
@pytest.mark.parametrize("owners", [(0, 1, 2), (0, 0, 1, 2, 2)])
@pytest.mark.parametrize("shot_noise", [False, True])
def test_gradients_match_central_differences(name, owners, shot_noise):
    model, rng = mixture(owners=owners), np.random.default_rng(1)
    objective = CRITERIA[name]((len(owners), 40, 3))
    instrument = Instrument("nonnegative", 0.2, shot_noise, dark_rate=0.1)

    def measured(point):
        return model.measured_by(Sensor.relaxed(point[:, 1:], instrument, point[:, 0]))

    point = rng.uniform(0.1, 1, (3, 7))
    found = measured(point).pull_back(objective(measured(point))[1])
    steps = 1e-5 * np.eye(point.size).reshape(-1, *point.shape)
    changes = [objective(measured(point + s))[0] - objective(measured(point - s))[0] for s in steps]
    gradient = np.column_stack([found.exposures, found.patterns]).ravel()
    assert gradient == pytest.approx(np.array(changes) / 2e-5, rel=1e-5, abs=1e-9)


@pytest.fixture
def on_a_line():
    """One reading of a mixture, with each class's prior times density on a grid."""
    measured = seen(mixture(), [[1, 0, 2, -1, 0, 1]], 0.5)
    parts = stats.norm.pdf(GRID, measured.means, measured.roots[:, 0]) * measured.weights[:, None]
    return measured, np.array([parts[measured.owners == c].sum(axis=0) for c in range(3)])


def test_renyi_matches_quadrature(on_a_line):
    measured, joint = on_a_line
    own = ((joint / measured.priors[:, None]) ** 2).sum(axis=1) * STEP
    exact = np.log((joint.sum(axis=0) ** 2).sum() * STEP) - measured.priors @ np.log(own)
    assert QuadraticRenyi()(measured)[0] == pytest.approx(exact, rel=1e-8)


def test_shannon_matches_quadrature(on_a_line):
    measured, joint = on_a_line
    joint = joint + 1e-300
    exact = -(joint * np.log(joint / joint.sum(axis=0))).sum() * STEP
    draws = np.tile(stats.norm.ppf((np.arange(4000) + 0.5) / 4000)[:, None], (5, 1, 1))
    assert ShannonInformation(draws)(measured)[0] == pytest.approx(exact, rel=1e-3)


def test_ida_matches_quadrature(on_a_line):
    measured, joint = on_a_line
    densities = [*joint, joint.sum(axis=0)]
    logs = [np.log(np.cov(GRID, aweights=density, bias=True)) / 2 for density in densities]
    exact = measured.priors @ logs[:3] - logs[3]
    assert InformationDiscriminant()(measured)[0] == pytest.approx(exact, rel=1e-8)


def test_nuclear_norm_matches_that_of_the_samples():
    rng = np.random.default_rng(0)
    X, y, patterns = rng.normal(1, size=(30, 5)), np.arange(30) // 12, rng.normal(size=(3, 5))
    measured = seen(ClassModel.from_samples(X, y, shrinkage=0), patterns)
    parts = sum(np.linalg.norm(X[y == c] @ patterns.T, "nuc") for c in range(3))
    exact = np.log(parts / np.linalg.norm(X @ patterns.T, "nuc"))
    assert NuclearNorm()(measured)[0] == pytest.approx(exact, rel=1e-8)


@pytest.mark.parametrize("method", [*OPTIMISED, "fukunaga_koontz", "null_space"])
def test_each_method_beats_random_patterns(method):
    model, instrument = subspaces(16, [4, 4]), Instrument(noise_variance=1e-3)
    ours, random = (design(model, 2, instrument, name, 0) for name in (method, "random"))
    assert (ours.patterns**2).sum() == pytest.approx(2)
    assert error_of(model.through(ours), 0).high < error_of(model.through(random), 0).low / 3


@pytest.mark.parametrize("method", [*OPTIMISED, "fukunaga_koontz"])
def test_mirrors_get_playable_patterns_for_mixtures(method):
    mirrors = Instrument("binary", shot_noise=True, total_time=20, off=[2])
    sensor = design(mixture(owners=(0, 0, 1)), 2, mirrors, method, 0)
    assert set(sensor.patterns.ravel()) == {0, 1} and not sensor.patterns[:, 2].any()
    assert sensor.exposures.sum() == pytest.approx(20)


@pytest.mark.parametrize("floors", [0.0, [0.02, 0.3]])
def test_fukunaga_koontz_reaches_the_dense_optimum(floors):
    factors = np.random.default_rng(0).normal(size=(2, 40, 3))
    model = ClassModel.from_factors(factors, floors=floors)
    diagonals = (model.floors + 0.1)[:, None] * np.eye(40)
    ratios = linalg.eigvalsh(*(factors @ factors.transpose(0, 2, 1) + diagonals))
    best = np.sort(np.log((ratios**0.5 + ratios**-0.5) / 2) / 2)[-8:].sum()
    sensor = design(model, 8, Instrument(noise_variance=0.1), "fukunaga_koontz")
    assert bhattacharyya(model.through(sensor))[0, 1] == pytest.approx(best, rel=1e-8)


def test_null_space_method_allows_for_the_response_and_features_that_are_off():
    model = subspaces(12, [4] * 4)
    instrument = Instrument(noise_variance=1e-6, response=np.linspace(0.2, 1, 12), off=[3])
    sensor = design(model, 3, instrument, "null_space", 0)
    assert low_noise_expansion(model.through(sensor)).exponent == 0.25


@pytest.mark.parametrize(
    ("method", "kind", "message"),
    [
        *((method, "select", "vary smoothly") for method in OPTIMISED),
        ("null_space", "binary", "cancel a class exactly"),
        ("fukunaga_koontz", "real", "two classes"),
    ],
)
def test_senseless_pairings_are_refused(method, kind, message):
    with pytest.raises(InputError, match=message):
        design(mixture(), 2, Instrument(kind, 0.1), method)
