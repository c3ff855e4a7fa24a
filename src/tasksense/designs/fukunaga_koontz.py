"""The Fukunaga-Koontz transform: where one of two classes has much more power than the other."""

import numpy as np

from tasksense.analysis.subspaces import column_space
from tasksense.core.errors import InputError
from tasksense.core.linalg import invert_lower, lower_root
from tasksense.designs.request import DesignRequest
from tasksense.hardware.sensor import Sensor


def fukunaga_koontz_design(request: DesignRequest) -> Sensor:
    """The solutions of (S_1 + noise) v = t (S_2 + noise) v with the largest t + 1/t.

    S_i is the second moment of class i. For zero-mean classes and white noise, no orthonormal
    patterns have a larger Bhattacharyya distance. The search is within the span of the factors,
    the means and the features whose floors differ most, so no N x N matrix is formed.
    """
    model, count, scatter = request.model, request.n_measurements, request.scatter
    if model.n_classes != 2:
        raise InputError(
            f"The Fukunaga-Koontz design is for two classes, not {model.n_classes}. Use"
            " method='auto' or 'ida'."
        )
    scale = (scatter.floor + scatter.noise) ** -0.5
    passed = request.instrument.passed(model.n_features)
    columns, floors = [], []
    for label in range(2):
        members = np.flatnonzero(model.owners == label)
        shares = model.weights[members] / model.priors[label]
        parts = [np.column_stack([model.factor(k), model.means[k]]) for k in members.tolist()]
        weighted = [part * share**0.5 for part, share in zip(parts, shares, strict=True)]
        columns.append(np.hstack(weighted) * (passed * scale)[:, None])
        floors.append((shares @ model.floors[members] * passed**2 + scatter.noise) * scale**2)
    contrasts = np.abs(np.log(floors[0] / floors[1]))
    n_single = count + sum(part.shape[1] for part in columns)
    features = np.argsort(-contrasts, kind="stable")[:n_single]
    singles = np.zeros((model.n_features, len(features)))
    singles[features, np.arange(len(features))] = 1
    basis = column_space(np.hstack([column_space(np.hstack(columns))[0], singles]))[0]
    first, second = (
        lower_root(basis.T @ part, basis.T * np.sqrt(floor))
        for part, floor in zip(columns, floors, strict=True)
    )
    whitener = invert_lower(lower_root(first, second))
    axes, cosines, _ = np.linalg.svd(whitener @ first)
    best = np.argsort(-np.abs(cosines**2 - 0.5), kind="stable")[:count]
    return request.along(axes[:, best].T @ whitener @ basis.T * scale)
