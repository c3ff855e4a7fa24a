"""Class models as the exactly low-rank ones that the subspace theory speaks of."""

import numpy as np

from tasksense.core.arrays import Array, amount, whole_number
from tasksense.core.errors import InputError
from tasksense.model.class_model import ClassModel

RANK_TOLERANCE = 1e-10  # singular values below this share of the largest count as zero


def column_space(columns: Array) -> tuple[Array, Array]:
    """An orthonormal basis (N, r) of the columns' span, and the singular values (r,)."""
    basis, values, _ = np.linalg.svd(columns, full_matrices=False)
    kept = values > RANK_TOLERANCE * values.max(initial=0)
    return basis[:, kept], values[kept]


def low_rank_model(
    model: ClassModel, *, rank: int | None = None, energy: float | None = None
) -> ClassModel:
    """The model with each covariance cut to its leading directions, and its floor dropped.

    Each component keeps at most `rank` directions, or the fewest that hold the share `energy` of
    its variance above the floor. With neither, the model must already be exactly low-rank.
    """
    if not isinstance(model, ClassModel):
        raise InputError(f"Expected a ClassModel, not a {type(model).__name__}.")
    if rank is not None and energy is not None:
        raise InputError("Give rank or energy, not both.")
    if rank is not None:
        whole_number(rank, "rank", 0)
    elif energy is not None:
        if amount(energy, "energy", positive=True) > 1:
            raise InputError(f"energy is a share between 0 and 1, not {energy}.")
    elif model.floors.any():
        raise InputError(
            "The classes have a floor of variance in every direction, so they lie in no subspace."
            " Say what counts as signal, with rank=... or energy=0.99."
        )
    factors = []
    for k in range(len(model.owners)):
        basis, values = column_space(model.factor(k))
        kept = rank
        if energy is not None:
            left_over = np.cumsum(values[::-1] ** 2)
            kept = int((left_over > (1 - energy + 1e-14 * (energy < 1)) * values @ values).sum())
        factors.append((basis * values)[:, :kept])
    return ClassModel.from_factors(factors, model.means, model.weights, owners=model.owners)


def component_bases(model: ClassModel) -> list[Array]:
    """An orthonormal basis (N, r_k) for each component of a `low_rank_model`."""
    kept = [factor[:, factor.any(axis=0)] for factor in model.factors]
    return [factor / np.linalg.norm(factor, axis=0) for factor in kept]
