"""Patterns under which many subspaces lose rank at once, by Gauss-Newton steps."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tasksense.core.arrays import Array
from tasksense.core.linalg import orthonormal, transposed

_MOST_STEPS = 60
_SOLVED = 1e-14
_MOST_ENTRIES = 20_000_000  # of one Jacobian
_PATIENCE = 10  # steps in which the residual must fall by a tenth


def n_conditions(bases: Sequence[Array], count: int, drop: int) -> int:
    """How many equations leave each basis (N, r) a rank of count - drop under `count` patterns."""
    return sum(drop * (basis.shape[1] - count + drop) for basis in bases)


@dataclass
class RankLossSolver:
    """Drives the smallest singular values of each patterns @ F_i to zero.

    `budget` is the count of multiplications left: once it is spent, nothing more is found.
    """

    rng: np.random.Generator
    budget: float = 1e11

    def solve(self, bases: Sequence[Array], count: int, drop: int) -> Array | None:
        """Orthonormal patterns (count, N) that give each basis (N, r) rank <= count - drop."""
        from scipy.linalg import lstsq

        conditions, unknowns = n_conditions(bases, count, drop), count * len(bases[0])
        work = conditions * unknowns * min(conditions, unknowns)
        if conditions * unknowns > _MOST_ENTRIES:
            return None
        shapes = sorted({basis.shape for basis in bases})
        stacks = [np.stack([one for one in bases if one.shape == shape]) for shape in shapes]
        patterns = orthonormal(self.rng.standard_normal((count, len(bases[0]))))
        sizes = [np.inf] * _PATIENCE
        for _ in range(_MOST_STEPS):
            parts = [_linearised(patterns, stack, count - drop) for stack in stacks]
            residual, jacobian = (np.concatenate(part) for part in zip(*parts, strict=True))
            if np.abs(residual).max() < _SOLVED:
                return patterns
            sizes.append(float(np.linalg.norm(residual)))
            if self.budget < work or min(sizes[-_PATIENCE:]) > 0.9 * min(sizes[:-_PATIENCE]):
                return None
            self.budget -= work
            step = lstsq(jacobian, residual, cond=1e-10, lapack_driver="gelsy")[0]
            step /= max(np.linalg.norm(step), 1)
            patterns = orthonormal(patterns - step.reshape(patterns.shape))
        return None


def _linearised(patterns: Array, bases: Array, rank: int) -> tuple[Array, Array]:
    """u' patterns F v for the singular vectors u and v beyond `rank`, and its Jacobian."""
    left, _, right = np.linalg.svd(patterns @ bases)
    blind, directions = transposed(left[..., rank:]), right[:, rank:] @ transposed(bases)
    seen = directions @ patterns.T
    # Steps along the rows themselves would only shrink them towards zero.
    jacobian = np.einsum("kbm,kdn->kbdmn", blind, directions - seen @ patterns)
    return (blind @ transposed(seen)).ravel(), jacobian.reshape(-1, patterns.size)
