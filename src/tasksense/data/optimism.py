"""What a sample hides or exaggerates, measured on held-out signals and corrected."""

from dataclasses import dataclass, replace

import numpy as np

from tasksense.core.arrays import Array
from tasksense.data.rare_classes import are_rare
from tasksense.data.samples import Samples

_FEW_SIGNALS = 4
_MOST_SHRINKAGE = 0.8


def _kinds(samples: Samples) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Masks of the axes along which signals vary, only class means vary, and nothing does."""
    varied = samples.within > 0
    between = (samples.between**2).sum(axis=0)
    separating = ~varied & (between > 1e-13 * between.max())
    return varied, separating, ~varied & ~separating


def _spread(held_out: Samples, training: Samples) -> Array:
    return ((held_out.points - training.class_means[held_out.labels]) ** 2).mean(axis=0)


@dataclass(frozen=True, eq=False)
class Optimism:
    """How new signals differ from a sample.

    Sample eigenvalues are too spread out, the small ones far too small. `excess` is the variance
    that they lack, from the loudest axis to the quietest. With fewer signals than features, new
    ones also vary along the axes that separate the classes perfectly (`separating`, an axis) and
    outside the sample's span (`outside`, in all).
    """

    excess: Array
    separating: float
    outside: float
    copies: int

    @classmethod
    def of(cls, folds: list[tuple[Samples, Samples]], copies: int) -> "Optimism":
        """From pairs of training and held-out samples, with `copies` of each signal."""
        from scipy.optimize import isotonic_regression

        first = folds[0][0]
        places = np.linspace(0, 1, max(_kinds(first)[0].sum(), 1))
        ratios, separating, outside = [], [], []
        for training, held_out in folds:
            varied, apart, empty = _kinds(training)
            spread = _spread(held_out, training)
            outside.append(spread[empty].sum())
            ratios.append(_resampled(spread[varied] / training.within[varied], len(places)))
            shrunk = _with_shrunk_means(training, outside[-1], copies)
            separating.append(_spread(held_out, shrunk)[apart].sum() / max(apart.sum(), 1))
        sizes = [len(held_out.labels) for _, held_out in folds]
        # The ratio of true to sample variance can only rise from loud axes to quiet ones.
        ratio = np.maximum(isotonic_regression(np.average(ratios, 0, sizes)).x, 1)
        excess = first.within[: len(places)] * (ratio - 1)
        return cls(
            excess,
            float(np.average(separating, 0, sizes)),
            float(np.average(outside, 0, sizes)),
            copies,
        )

    def corrected(self, samples: Samples) -> Samples:
        varied, separating, _ = _kinds(samples)
        excess = np.where(separating, self.separating, 0.0)
        excess[varied] = _resampled(self.excess, varied.sum())
        samples = _with_shrunk_means(samples, self.outside, self.copies)
        return replace(samples, excess=excess)


def _resampled(values: Array, size: int) -> Array:
    """Axes at the same place in two spectra have about the same true variance."""
    if not len(values):
        return np.zeros(size)
    return np.interp(np.linspace(0, 1, size), np.linspace(0, 1, len(values)), values)


def _with_shrunk_means(samples: Samples, outside: float, copies: int) -> Samples:
    """Take out the distance that a class owes to the noise in its few signals (James and Stein).

    Patterns turn towards that noise, so new signals would fall short of their class. To the
    separating axes each signal brings the energy `outside`. Along the others only the smallest
    classes are moved, since a move would take a well-sampled class out of its own subspace.
    """
    counts, (varied, separating, _) = samples.counts / copies, _kinds(samples)
    uncertainty = 1 / counts - 1 / counts.sum()
    offsets = samples.class_means - counts @ samples.class_means / counts.sum()
    moves = np.zeros_like(offsets)
    few = max(varied.sum() - 2, 0) * ((counts <= _FEW_SIGNALS) | are_rare(counts))
    for axes, scale, noise in (separating, 1.0, outside), (varied, samples.within[varied], few):
        energy = (offsets[:, axes] ** 2 / scale).sum(axis=1)
        share = np.minimum(noise * uncertainty, _MOST_SHRINKAGE * energy) / (energy + 1e-300)
        moves[:, axes] = offsets[:, axes] * share[:, None]
    if not moves.any():
        return samples
    points = samples.points - moves[samples.labels]
    return replace(samples, points=points, class_means=samples.class_means - moves)


def denoised(samples: Samples, noise: Array) -> Samples:
    """Shrink each signal towards its class mean until the variance `noise` (N,) is gone."""
    assert samples.axes is not None
    along_axes = noise @ samples.axes**2
    # Few signals pack the noise of all N features into the axes that they span.
    packing = max(1.0, np.count_nonzero(noise) / len(samples.labels))
    within = np.maximum(samples.within - along_axes * packing, 0)
    kept = np.sqrt(within / np.maximum(samples.within, 1e-300))
    centres = samples.class_means[samples.labels]
    unseen = noise * (1 - (samples.axes[:, samples.within > 0] ** 2).sum(axis=1))
    return replace(
        samples,
        points=centres + (samples.points - centres) * kept,
        within=within,
        excess=np.where(
            samples.within > 0, samples.excess * kept**2, np.maximum(samples.excess - along_axes, 0)
        ),
        leftover=np.maximum(samples.leftover - unseen, 0),
    )
