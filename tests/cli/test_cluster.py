import os
import subprocess
import sys
from contextlib import suppress

import numpy as np
import pytest

import tasksense
from tasksense.cli import cluster as sharing

distributed = pytest.importorskip("distributed")
DESIGN = ("-m", 2, "--patterns", "binary", "--noise-variance", 1)


@pytest.fixture
def cluster(monkeypatch):
    monkeypatch.setattr("tasksense.core.arrays.BLOCK_VALUES", 300)
    with distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    ) as started:
        yield started


def test_a_cluster_gives_what_one_machine_does(cli, trees, tmp_path, cluster):
    model, labels = tmp_path / "model.npz", tmp_path / "labels.csv"
    np.save(tmp_path / "signals.npy", trees.X)
    remote = ("--scheduler", cluster.scheduler_address)
    cli.succeed("design", trees.table, *DESIGN, "--no-compare", *remote, "-o", model)
    cli.succeed("classify", model, tmp_path / "signals.npy", "--signals", *remote, "-o", labels)
    worked_on = " ".join(cluster.scheduler.task_prefixes)
    assert "summarise" in worked_on
    assert "decide" in worked_on
    shared, local = tasksense.load(model), tasksense.load(trees.model)
    np.testing.assert_allclose(shared.class_means_, local.class_means_)
    assert [row["label"] for row in cli.read(labels)] == trees.y.tolist()

    words = ("plan", trees.table, "--target-error", 0.2, "--snr-db", -3, "--folds", 2)
    there, here = cli.succeed(*words, *remote), cli.succeed(*words)
    assert "rates" in " ".join(cluster.scheduler.task_prefixes)
    assert there["n_measurements"] == here["n_measurements"]
    assert there["error"] == pytest.approx(here["error"], abs=1e-3)


def test_a_design_outlives_a_worker_that_stops_with_its_blocks(
    cli, trees, tmp_path, cluster, monkeypatch
):
    scattered, sendings = sharing._scattered, []

    def lose_the_first(X, client):
        sendings.append(scattered(X, client))
        if len(sendings) == 1:
            victim = next(worker for worker, keys in client.has_what().items() if keys)
            with suppress(OSError):
                client.run(os._exit, 1, workers=[victim])
        return sendings[-1]

    monkeypatch.setattr(sharing, "_scattered", lose_the_first)
    model, remote = tmp_path / "model.npz", ("--scheduler", cluster.scheduler_address)
    cli.succeed("design", trees.table, *DESIGN, "--no-compare", *remote, "-o", model)
    assert len(sendings) == 2
    shared, local = tasksense.load(model), tasksense.load(trees.model)
    np.testing.assert_allclose(shared.class_means_, local.class_means_)
    np.testing.assert_array_equal(shared.class_counts_, local.class_counts_)


def test_a_blank_address_starts_no_cluster(cli, trees, tmp_path):
    words = ("design", trees.table, "-m", 2, "-o", tmp_path / "model.npz", "--scheduler", "")
    assert "address" in cli.refuse(*words)


LOSING_THE_SCHEDULER = """
import subprocess, sys
from tasksense.cli import cluster
from tasksense.cli.app import main

serve = (
    "import distributed, sys\\n"
    "local = distributed.LocalCluster(n_workers=1, processes=False, protocol='tcp',"
    " host='127.0.0.1', dashboard_address='127.0.0.1:0')\\n"
    "print(local.scheduler_address, flush=True); sys.stdin.read()"
)
pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
server = subprocess.Popen([sys.executable, "-c", serve], text=True, **pipes)
send = cluster._scattered

def send_and_stop(X, client):
    sent = send(X, client)
    server.kill()
    server.wait()
    return sent

cluster._scattered, cluster._WAIT_SECONDS = send_and_stop, 3
sys.argv += ["--scheduler", server.stdout.readline().strip()]
main()
"""


def test_a_cluster_that_stops_is_reported_in_one_line(trees, tmp_path, monkeypatch):
    monkeypatch.delenv("TASKSENSE_DEBUG", raising=False)
    words = map(str, ("design", trees.table, *DESIGN, "-o", tmp_path / "model.npz"))
    command = [sys.executable, "-c", LOSING_THE_SCHEDULER, *words]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 4
    (line,) = done.stderr.splitlines()
    assert line.startswith("Error: Lost the cluster at tcp://127.0.0.1")
