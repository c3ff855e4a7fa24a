import os
import tracemalloc

import dask.array as da
import numpy as np
import pytest
from distributed import Client, LocalCluster, get_worker
from synthetic import blobs

from tasksense import CompressiveClassifier, Instrument, plan
from tasksense.core import arrays
from tasksense.data import reduction, summary


def classifier():
    return CompressiveClassifier(2, Instrument(noise_variance=0.1), random_state=0)


def test_a_memory_map_is_fitted_and_classified_from_a_bounded_sample(tmp_path, monkeypatch):
    monkeypatch.setattr(summary, "MOST_ROWS", 2000)
    X, y = blobs(100_000, n_features=100)
    np.save(tmp_path / "X.npy", X)
    mapped = np.load(tmp_path / "X.npy", mmap_mode="r")
    classifier().fit(X[::1000], y[::1000])
    tracemalloc.start()
    fitted = classifier().fit(mapped, y)
    assert len(fitted.predict(mapped)) == len(y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < X.nbytes / 2
    labels = fitted.predict_readings(fitted.measure(X))
    assert np.mean(labels == y) > np.mean(X[:, :3].argmax(axis=1) == y) - 0.005


def test_a_plan_never_copies_a_memory_map_or_a_fold_of_it(tmp_path, monkeypatch):
    monkeypatch.setattr(summary, "MOST_ROWS", 1000)
    monkeypatch.setattr(arrays, "BLOCK_VALUES", 200_000)
    X, y = blobs(20_000, n_features=200)
    np.save(tmp_path / "X.npy", X)
    settings = {"target_error": 0.05, "instrument": classifier().instrument, "random_state": 0}
    plan(X[::500], y[::500], baselines=(), max_measurements=1, **settings)
    tracemalloc.start()
    found = plan(np.load(tmp_path / "X.npy", mmap_mode="r"), y, baselines=(), **settings)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < X.nbytes / 2
    assert found.n_measurements == 2
    assert found.classifier.class_counts_.sum() == len(X)


def test_wide_signals_need_no_square_matrix(monkeypatch):
    monkeypatch.setattr(reduction, "_MOST_EXACT_VALUES", 0)
    X, y = blobs(20, n_features=60_000, separation=60)
    assert classifier().fit(X[::2], y[::2]).score(X[1::2], y[1::2]) == 1


def test_a_cluster_agrees_with_one_machine_though_a_worker_stops():
    X, y = blobs(400)
    local = classifier().fit(X, y)
    settings = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with (
        LocalCluster(n_workers=2, processes=True, **settings) as cluster,
        Client(cluster) as client,
    ):
        victim = min(client.nthreads())

        def stop_victim(block):
            if get_worker().address == victim:
                os._exit(1)
            return block

        chunks = da.from_array(X, chunks=(170, 4))
        spread = classifier().fit(chunks.map_blocks(stop_victim, meta=X[:0]), y)
        assert victim not in client.nthreads()
        labels = spread.predict(chunks).compute()
    np.testing.assert_allclose(spread.class_means_, local.class_means_, atol=1e-13)
    np.testing.assert_allclose(spread.patterns_, local.patterns_, atol=1e-12)
    np.testing.assert_array_equal(labels, local.predict(X))
    assert spread.score(chunks, y) == pytest.approx(local.score(X, y))
