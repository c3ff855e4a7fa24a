"""The sweep's features that learn from labelled signals, and that classify."""

import warnings
from collections.abc import Callable
from copy import copy
from functools import partial
from importlib.util import find_spec

import onnxruntime
from sklearn.decomposition import PCA, IncrementalPCA
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis
from sklearn.neural_network import MLPClassifier
from sweep_bench import BINARY, NOISE, REAL, SELECT, Bench
from sweep_features import ALL, DATA, READINGS, Feature, Job, Work

import tasksense
from tasksense import AdaptiveClassifier, ClassModel, SubspaceClassifier


def sqfa_peer(bench: Bench) -> dict[str, Work]:
    if find_spec("sqfa") is None:
        return {}
    import sqfa
    import torch

    X, y = torch.tensor(bench.data[0], dtype=torch.float32), torch.tensor(bench.data[1])
    settings = {"n_dim": X.shape[1], "n_filters": bench.size.measurements, "feature_noise": NOISE}
    return {"sqfa": lambda: sqfa.model.SQFA(**settings).fit(X=X, y=y, show_progress=False)}


def fit(bench: Bench) -> Job:
    X, y = bench.data
    network = MLPClassifier((bench.size.measurements, 64), max_iter=50, tol=0, random_state=0)

    def train_network() -> None:
        with warnings.catch_warnings(action="ignore"):  # it is meant to stop at max_iter
            network.fit(X - X.mean(axis=0), y)

    baseline = {"50 epochs of an MLP through M units": train_network}
    return Job(partial(bench.classifier().fit, X, y), sqfa_peer(bench), baseline)


def beside_fit(estimator: object, bench: Bench) -> Job:
    return Job(partial(estimator.fit, *bench.data), baselines={"fit, real": None})


def from_samples(bench: Bench) -> Job:
    qda = QuadraticDiscriminantAnalysis(reg_param=0.1)
    if "shrinkage" in qda.get_params():  # only then can it fit fewer samples than features
        qda.set_params(solver="eigen", shrinkage=0.1)
    return Job(
        partial(ClassModel.from_samples, *bench.data), {"QDA": partial(qda.fit, *bench.data)}
    )


def partial_fit(bench: Bench) -> Job:
    X, y = bench.data

    def feed(make: Callable[[], object]) -> None:
        estimator = make()
        for start in range(0, len(X), 500):
            estimator.partial_fit(X[start : start + 500], y[start : start + 500])

    pca = partial(IncrementalPCA, bench.size.measurements)
    return Job(partial(feed, bench.classifier), {"IncrementalPCA": partial(feed, pca)})


def classify(method: str, output: str, bench: Bench) -> Job:
    path, readings = tasksense.export_onnx(bench.fitted, bench.file("m.onnx"))[0], bench.readings
    options = onnxruntime.SessionOptions()
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    graph = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    peers = {
        "QDA": partial(getattr(bench.qda, method), readings),
        "ONNX Runtime": partial(graph.run, [output], {"readings": readings}),
    }
    return Job(partial(getattr(bench.fitted, f"{method}_readings"), readings), peers)


def predict_signals(bench: Bench) -> Job:
    X = bench.data[0]
    return Job(
        partial(bench.fitted.predict, X), {"PCA and QDA": partial(bench.pipeline.predict, X)}
    )


def plan(bench: Bench) -> Job:
    work = partial(tasksense.plan, *bench.data, 0.2, REAL, None, 0, max_measurements=8)
    return Job(work, baselines={"fit, real": None})


def adaptive(bench: Bench) -> AdaptiveClassifier:
    return AdaptiveClassifier(REAL, max(bench.size.measurements / 2, 1.5), random_state=0)


def adaptive_fit(bench: Bench) -> Job:
    def work() -> None:
        adaptive(bench).fit(*bench.data).save(bench.file("adaptive.npz"))

    return Job(work, baselines={"fit, real": None})


def simulate(bench: Bench) -> Job:
    X, path = bench.data[0], bench.file("adaptive.npz")
    fitted = tasksense.load(path) if path.exists() else adaptive(bench).fit(*bench.data)
    return Job(
        partial(fitted.simulate, X, 0),
        baselines={"PCA and QDA": partial(bench.pipeline.predict, X)},
    )


def score(bench: Bench) -> Job:
    baseline = {"PCA and QDA, without noise": partial(bench.pipeline.score, *bench.data)}
    return Job(partial(bench.fitted.score, *bench.data), baselines=baseline)


def recalibrate(bench: Bench) -> Job:
    labels = bench.data[1]
    drifted = 1.1 * bench.readings[: len(labels)] + 1
    return Job(
        lambda: copy(bench.fitted).recalibrate(drifted, labels), baselines={"fit, real": None}
    )


def compare_designs(bench: Bench) -> Job:
    work = partial(tasksense.compare_designs, bench.classifier(), *bench.data)
    return Job(work, baselines={"fit, real": None})


def subspace_fit(bench: Bench) -> Job:
    size = bench.size.measurements
    baseline = {"PCA": partial(PCA(size, random_state=0).fit, bench.data[0])}
    return Job(partial(SubspaceClassifier(size).fit, *bench.data), baselines=baseline)


ESTIMATORS = [
    Feature("ClassModel.from_samples", DATA, from_samples),
    Feature("fit, real", ALL, fit),
    Feature("fit, binary", ALL, lambda bench: beside_fit(bench.classifier(BINARY), bench)),
    Feature("fit, select", ALL, lambda bench: beside_fit(bench.classifier(SELECT), bench)),
    Feature("partial_fit, before the design", DATA, partial_fit),
    Feature("predict_readings", READINGS, partial(classify, "predict", "label")),
    Feature(
        "predict_proba_readings", READINGS, partial(classify, "predict_proba", "probabilities")
    ),
    Feature("predict from signals", ALL, predict_signals),
    Feature("score", ALL, score),
    Feature("recalibrate", READINGS, recalibrate),
    Feature("compare_designs", DATA, compare_designs),
    Feature("plan", DATA, plan, patience=1.5),
    Feature("adaptive fit", ALL, adaptive_fit),
    Feature("adaptive simulate", ALL, simulate),
    Feature("SubspaceClassifier.fit", ALL, subspace_fit),
]
