"""How many measurements suffice: Propositions 1 to 6 of Reboredo et al.

They hold for zero-mean classes on generic subspaces of one rank r < N, as the noise vanishes.
`exponent` is the paper's d0: the union bound must fall faster than (noise variance)^d0, so 0 asks
only that the error has no floor.
"""

from dataclasses import dataclass
from math import floor

from tasksense.analysis.subspaces import component_bases, low_rank_model
from tasksense.core.arrays import amount, whole_number
from tasksense.core.errors import InputError
from tasksense.core.labels import MOST_CLASSES
from tasksense.model.class_model import ClassModel


@dataclass(frozen=True)
class MeasurementCounts:
    """Measurements that suffice as the noise vanishes, for classes of this `rank`.

    random: Propositions 1 and 2. allocation: the rows from each component's null space, by
    Proposition 6, which contains 3 to 5. designed: their sum.
    """

    rank: int
    random: int
    allocation: tuple[int, ...]

    @property
    def designed(self) -> int:
        return sum(self.allocation)


def measurement_counts(
    model: ClassModel,
    exponent: float = 0.0,
    *,
    rank: int | None = None,
    energy: float | None = None,
) -> MeasurementCounts:
    """The propositions' counts for a model, or for a fitted one cut by `rank` or `energy`.

    Unequal ranks count as the largest, and a mixture's components as classes. Means only help, and
    are ignored. For subspaces that are not generic, `fewest_measurements` verifies its answer.
    """
    bases = component_bases(low_rank_model(model, rank=rank, energy=energy))
    largest = max(basis.shape[1] for basis in bases)
    allocation = null_space_allocation(model.n_features, len(bases), largest, exponent)
    return MeasurementCounts(largest, random_measurements(largest, exponent), allocation)


def best_exponent(n_features: int, rank: int) -> float:
    """min(r, N - r) / 2: the decay exponent with no compression, which no patterns exceed."""
    if not 0 < whole_number(rank, "rank", 0) < whole_number(n_features, "n_features"):
        raise InputError(
            f"The propositions need a rank from 1 to N - 1, but it is {rank} with {n_features}"
            " features. Cut fitted classes down with rank=... or energy=..., and give classes with"
            " no spread to fewest_measurements."
        )
    return min(rank, n_features - rank) / 2


def random_measurements(rank: int, exponent: float = 0.0) -> int:
    """Propositions 1 and 2: floor(2 d0 + r) + 1 random patterns, for any number of classes.

    >>> random_measurements(14), random_measurements(14, exponent=1)
    (15, 17)
    """
    _check_reach(exponent, whole_number(rank, "rank") / 2)
    return floor(2 * exponent) + rank + 1


def two_class_measurements(exponent: float = 0.0) -> int:
    """Propositions 3 and 4: floor(4 d0) + 1 designed patterns, for d0 below `best_exponent`."""
    return floor(4 * amount(exponent, "exponent")) + 1


def one_versus_all_measurements(n_classes: int, rank: int) -> int:
    """Proposition 5: min(L - 1, r + 1) patterns, each from another class's null space."""
    return min(whole_number(n_classes, "n_classes", 2) - 1, whole_number(rank, "rank") + 1)


def null_space_allocation(
    n_features: int, n_classes: int, rank: int, exponent: float = 0.0
) -> tuple[int, ...]:
    """Proposition 6: the rows M_i to take from each class's null space, with the least sum M.

    Solves in closed form the integer programme of eqs 37 and 38, with their lost factor of 4:

        max(M - r, M_i) + max(M - r, M_j) - 2 max(M - 2r, M_i - r, M_j - r, 0) > 4 d0

    >>> null_space_allocation(64, 3, 14, exponent=0.5)
    (2, 2, 1)
    """
    reach = best_exponent(n_features, rank)
    _check_reach(exponent, reach)
    if whole_number(n_classes, "n_classes", 2) > 100 * MOST_CLASSES:
        raise InputError(f"n_classes is limited to {100 * MOST_CLASSES:,}.")
    quarters, others = two_class_measurements(exponent), n_classes - 1
    half = -(-quarters // 2)
    crowded = max(-(-others * (quarters + rank) // n_classes), rank + quarters - round(2 * reach))
    options = [
        (half,) * others + (quarters // 2,),
        spread_evenly(rank + half, n_classes),
        (*spread_evenly(crowded, others), 0),
    ]
    return min(options, key=sum)


def spread_evenly(total: int, places: int) -> tuple[int, ...]:
    return tuple(total // places + (place < total % places) for place in range(places))


def _check_reach(exponent: float, reach: float) -> None:
    if amount(exponent, "exponent") >= reach:
        raise InputError(
            f"No patterns make the bound decay with an exponent above {reach:g} on these classes."
            f" Ask for an exponent below that, not {exponent:g}."
        )
