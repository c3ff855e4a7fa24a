"""The arrays of a class model, and what follows from them alone."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tasksense.core.arrays import Array, Indices
from tasksense.core.linalg import transposed


@dataclass(frozen=True, eq=False, repr=False)
class FactoredGaussians:
    """`ClassModel` describes the fields."""

    owners: Indices
    weights: Array
    means: Array
    factors: Array
    floors: Array
    shared: Array

    @property
    def n_classes(self) -> int:
        return int(self.owners[-1]) + 1

    @property
    def n_features(self) -> int:
        return self.means.shape[1]

    @property
    def priors(self) -> Array:
        return np.bincount(self.owners, self.weights).astype(float)

    @cached_property
    def mean_signal(self) -> Array:
        return self.weights @ self.means

    def factor(self, component: int) -> Array:
        """(N, r + s) the component's own columns and the shared ones."""
        return np.hstack([self.factors[component], self.shared])

    @cached_property
    def factor_rows(self) -> Array:
        """(K r, N) every column of `factors`, so that one product measures them all."""
        return transposed(self.factors).reshape(-1, self.n_features)

    @cached_property
    def floor_shape(self) -> tuple[Array, Array] | None:
        """`floors` as a scale (K,) times one shape (N,) or (1,), where they are that simple."""
        if self.floors.shape[1] == 1:
            return self.floors[:, 0], np.ones(1)
        if (self.floors == self.floors[0]).all():
            return np.ones(len(self.floors)), self.floors[0]
        return None

    @cached_property
    def variances(self) -> Array:
        """(K, N) the diagonal of each covariance."""
        own = np.einsum("knr,knr->kn", self.factors, self.factors)
        return own + self.floors + (self.shared**2).sum(axis=1)

    @cached_property
    def feature_variances(self) -> Array:
        """(N,) over all classes together."""
        return self.weights @ (self.variances + (self.means - self.mean_signal) ** 2)

    @cached_property
    def rivals(self) -> tuple[Indices, Array]:
        """The pairs (P, 2) of components i < j of different classes, and log sqrt(w_i w_j)."""
        pairs = np.ascontiguousarray(np.argwhere(self.owners[:, None] < self.owners))
        return pairs, np.log(self.weights)[pairs].sum(axis=1) / 2

    def covariances_with(self, rows: Array) -> Array:
        """(K, M, N) rows (M, N) times each covariance."""
        own = rows @ self.factors @ transposed(self.factors)
        return own + rows @ self.shared @ self.shared.T + rows * self.floors[:, None]
