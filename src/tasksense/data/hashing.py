"""64-bit fingerprints of signals and groups, the same in every process and every block."""

from hashlib import blake2b

import numpy as np
from numpy.typing import ArrayLike

from tasksense.core.arrays import row_blocks
from tasksense.core.errors import InputError


def row_hashes(signals: np.ndarray) -> np.ndarray:
    """(n,) equal for rows of equal values, whatever their type."""
    keys = np.random.default_rng(0).integers(2**63, size=signals.shape[1], dtype=np.uint64)
    keys = keys * np.uint64(2) + np.uint64(1)
    hashes = np.empty(len(signals), np.uint64)
    for rows in row_blocks(len(signals), 100 * signals.shape[1]):  # small enough to stay in cache
        bits = np.add(signals[rows], 0.0, dtype=float, order="C").view(np.uint64)
        bits ^= bits >> np.uint64(32)
        hashes[rows] = bits @ keys
    return hashes


def group_hashes(groups: ArrayLike, n_signals: int) -> np.ndarray:
    """(n,) equal for groups of the same name."""
    given = np.asarray(groups)
    if given.shape != (n_signals,):
        raise InputError(f"Give one group for each of {n_signals} signals, not {given.shape}.")
    comparable = given.astype(str) if given.dtype == object else given
    names, indices = np.unique(comparable, return_inverse=True)
    digests = b"".join(blake2b(str(name).encode(), digest_size=8).digest() for name in names)
    return np.frombuffer(digests, np.uint64)[indices]
