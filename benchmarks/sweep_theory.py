"""The sweep's features that work on class models: designs, errors, bounds and counts."""

from collections.abc import Callable
from functools import partial

import gx2
import numpy as np
from inputs import spectra_model
from sweep_bench import BINARY, REAL, Bench
from sweep_estimators import sqfa_peer
from sweep_features import MODEL, Feature, Job

import tasksense
from tasksense import ClassModel, Instrument, analysis, designs


def design(instrument: Instrument, bench: Bench) -> Job:
    work = partial(tasksense.design, bench.model, bench.size.measurements, instrument)
    if instrument is not REAL:
        return Job(partial(work, "auto", 0), baselines={"design, real": None})
    peers = sqfa_peer(bench)
    return Job(partial(work, "auto", 0), peers, {"the LDA design": partial(work, "lda", 0)})


def error_probability(bench: Bench) -> Job:
    def count_errors() -> float:
        measured = bench.measured()
        readings, labels = measured.sample(10_000, 0)
        return np.mean(measured.predict(readings) != labels)

    return Job(
        lambda: tasksense.error_probability(bench.measured(), 0),
        baselines={"counting errors in 10,000 draws": count_errors},
    )


def two_class_error(bench: Bench) -> Job:
    model, sensor = spectra_model(bench.size.features, 2), bench.sensor

    def exact() -> float:
        measured = model.through(sensor)
        means, covariances = measured.means, measured.roots @ measured.roots.swapaxes(1, 2)
        precisions = np.linalg.inv(covariances)
        slopes = np.einsum("kij,kj->ki", precisions, means)
        constants = np.linalg.slogdet(covariances)[1] + (slopes * means).sum(axis=1)
        lead = {
            "q2": precisions[1] - precisions[0],
            "q1": 2 * (slopes[0] - slopes[1]),
            "q0": constants[1] - constants[0],
        }
        tails = zip(means, covariances, ("lower", "upper"), strict=True)
        return sum(
            gx2.cdf(0, *gx2.norm_quad_to_gx2_params(mean, covariance, lead)[:5], side=side) / 2
            for mean, covariance, side in tails
        )

    return Job(lambda: tasksense.error_probability(model.through(sensor), 0), {"gx2": exact})


def bound(function: Callable, bench: Bench) -> Job:
    def all_pairs() -> None:
        measured = bench.measured()
        covariances = measured.roots @ measured.roots.swapaxes(1, 2)
        i, j = np.triu_indices(measured.n_classes, 1)
        pooled = covariances[i] + covariances[j]
        np.linalg.slogdet(pooled)
        np.linalg.solve(pooled, (measured.means[i] - measured.means[j])[..., None])

    baseline = {"NumPy's slogdet and solve on all pairs": all_pairs}
    return Job(lambda: function(bench.measured()), baselines=baseline)


def subspaces(function: Callable, bench: Bench) -> Job:
    """The classes' rank stands in for the measurements."""
    shape = (bench.size.classes, bench.size.features, bench.size.measurements)
    factors = np.random.default_rng(0).standard_normal(shape)
    return Job(
        partial(function, ClassModel.from_factors(factors), random_state=0),
        baselines={"a full SVD of each class": partial(np.linalg.svd, factors)},
    )


def criterion(method: str, bench: Bench) -> Job:
    work = partial(tasksense.design, bench.model, bench.size.measurements, REAL, method, 0)
    return Job(work, baselines={"design, real": None})


def mismatched_error(bench: Bench) -> Job:
    return Job(
        lambda: analysis.mismatched_error(bench.measured(), bench.measured(), 0),
        baselines={"error_probability": None},
    )


def low_noise_expansion(bench: Bench) -> Job:
    return Job(
        lambda: analysis.low_noise_expansion(bench.measured()), baselines={"error_bounds": None}
    )


def plan(bench: Bench) -> Job:
    work = partial(tasksense.plan, bench.model, None, 0.2, REAL, None, 0, max_measurements=8)
    return Job(work, baselines={"design, real": None})


THEORY = [
    Feature("design, real", MODEL, partial(design, REAL)),
    Feature("design, binary", MODEL, partial(design, BINARY)),
    *(
        Feature(f"design, {method}", MODEL, partial(criterion, method))
        for method in ("ida", "renyi", "shannon", "nuclear_norm")
    ),
    Feature("error_probability", MODEL, error_probability),
    Feature("error_probability, two classes", ("measurements",), two_class_error),
    Feature("mismatched_error", MODEL, mismatched_error),
    Feature("log_union_bound", MODEL, partial(bound, tasksense.log_union_bound)),
    Feature("error_bounds", MODEL, partial(bound, tasksense.error_bounds)),
    Feature("low_noise_expansion", MODEL, low_noise_expansion),
    Feature("fewest_measurements", MODEL, partial(subspaces, tasksense.fewest_measurements)),
    Feature("null_space_design", MODEL, partial(subspaces, designs.null_space_design)),
    Feature("plan, on a class model", MODEL[:2], plan, patience=1.5),
]
