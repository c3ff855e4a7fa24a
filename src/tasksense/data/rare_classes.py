"""Classes with too few signals to show their own spread, beside others that have plenty."""

from dataclasses import replace

import numpy as np

from tasksense.data.samples import Samples

_ENOUGH = 24  # signals
_OUTNUMBERED = 5  # times, by the largest class
_FILLED_TO = 39  # below the count at which a class is split into several components


def are_rare(counts: np.ndarray) -> np.ndarray:
    return (counts < _ENOUGH) & (_OUTNUMBERED * counts <= counts.max())


def with_borrowed_spread(samples: Samples, copies: int, rng: np.random.Generator) -> Samples:
    """Fill each rare class with points that stray from its mean as other classes' signals do.

    Training would otherwise draw a tight boundary round the few signals that it has.
    """
    rare = are_rare(samples.counts / copies)
    if not rare.any():
        return samples
    labels = np.repeat(np.arange(len(rare)), np.maximum(_FILLED_TO - samples.counts, 0) * rare)
    lenders = rng.choice(np.flatnonzero(~rare[samples.labels]), len(labels))
    strays = samples.points[lenders] - samples.class_means[samples.labels[lenders]]
    for label in np.unique(labels):
        strays[labels == label] -= strays[labels == label].mean(axis=0)
    # They join a group of their class, since they are no new evidence.
    firsts = np.unique(samples.labels, return_index=True)[1]
    return replace(
        samples,
        points=np.vstack([samples.points, samples.class_means[labels] + strays]),
        labels=np.append(samples.labels, labels),
        groups=np.append(samples.groups, samples.groups[firsts[labels]]),
    )
