import numpy as np
import pytest
from synthetic import bright_classes

from tasksense import Instrument, design, log_union_bound
from tasksense.analysis.pairs import Gaussians
from tasksense.core import jit
from tasksense.optimise import exchange


def plain_distances(means, covariances, pairs):
    first, second = pairs.T
    pooled, gaps = (covariances[first] + covariances[second]) / 2, means[first] - means[second]
    own = np.linalg.slogdet(covariances)[1]
    spread = np.linalg.slogdet(pooled)[1] / 2 - (own[first] + own[second]) / 4
    return spread + (gaps * np.linalg.solve(pooled, gaps[..., None])[..., 0]).sum(axis=1) / 8


@pytest.mark.parametrize(("count", "size"), [(2, 1), (30, 5), (10, 20), (3, 33)])
def test_pairs_in_lanes_alone_and_on_threads_match_the_formula(count, size, monkeypatch):
    monkeypatch.setattr(jit, "_WORK_FOR_A_THREAD", 30_000)
    rng = np.random.default_rng(0)
    means, factors = rng.normal(size=(count, size)), rng.normal(size=(count, size, 2 * size))
    roots = np.linalg.cholesky(factors @ factors.swapaxes(1, 2))
    pairs = np.column_stack(np.triu_indices(count, 1))
    slopes = rng.normal(size=len(pairs))
    moves = rng.normal(size=means.shape), rng.normal(size=roots.shape)

    def moved(step):
        """The distances, and their sum without the terms that `gradient` leaves out."""
        root = roots + step * moves[1]
        distances = plain_distances(means + step * moves[0], root @ root.swapaxes(1, 2), pairs)
        return distances, slopes @ (distances + np.linalg.slogdet(root)[1][pairs].sum(axis=1) / 2)

    gaussians = Gaussians(means, roots)
    np.testing.assert_allclose(gaussians.distances(pairs), moved(0)[0], rtol=1e-10)
    gradient = gaussians.gradient(pairs, slopes)
    along = np.vdot(gradient.means, moves[0]) + np.vdot(gradient.roots, moves[1])
    assert along == pytest.approx((moved(1e-6)[1] - moved(-1e-6)[1]) / 2e-6, rel=1e-5)


@pytest.mark.parametrize("kind", ["select", "binary"])
def test_a_search_on_sampled_pairs_is_nearly_as_good_as_one_on_all(kind, monkeypatch):
    model, instrument = bright_classes(n_classes=30, n_features=40), Instrument(kind, 0.01)

    def bound():
        return log_union_bound(model.through(design(model, 3, instrument, random_state=0)))

    on_all = bound()
    monkeypatch.setattr(exchange, "SAMPLED_PAIRS", 200)
    by_lda = log_union_bound(model.through(design(model, 3, instrument, "lda")))
    assert abs(bound() - on_all) < (by_lda - on_all) / 10
