"""What every fitted model knows of its classes and its features."""

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from tasksense.core.arrays import Array, Indices, finite_array, row_blocks
from tasksense.core.errors import InputError
from tasksense.core.noise import KeyedNoise
from tasksense.fitted.columns import in_model_order
from tasksense.fitting.hashing import row_hashes


def noise_keys(seed: int, signals: np.ndarray) -> np.ndarray:
    """(n,) for `KeyedNoise`. They follow from each signal's values, whatever its company.

    Only about eight digits count, so that a trip through a text file changes nothing.
    """
    hashes, half = np.empty(len(signals), np.uint64), np.uint64(2**25)
    for rows in row_blocks(len(signals), 100 * signals.shape[1]):
        bits = np.add(signals[rows], 0.0, dtype=float, order="C").view(np.uint64)
        bits += half
        bits &= ~(half + half - np.uint64(1))
        hashes[rows] = row_hashes(bits.view(float))
    return KeyedNoise.seeded(hashes, seed).keys


class FittedModel:
    """The attributes named in `_stored` are those of the model file."""

    _stored: ClassVar[tuple[str, ...]] = (
        "classes_",
        "class_counts_",
        "class_means_",
        "priors_",
        "reject_label_",
        "n_features_in_",
        "feature_names_",
        "wavelengths_",
        "image_shape_",
        "noise_floor_",
        "noise_seed_",
        "set_aside_",
    )
    classes_: np.ndarray
    class_counts_: Indices
    class_means_: Array
    priors_: Array
    reject_label_: Any
    n_features_in_: int
    instrument: Any
    noise_floor_: float
    noise_seed_: int
    set_aside_: Indices

    def _signals(self, X: Any) -> Any:
        """Full signals, checked but not copied: they may be memory-mapped or chunked."""
        return in_model_order(X, self.n_features_in_, False, self.wavelengths_, self.feature_names_)

    def _describe_features(
        self,
        wavelengths: ArrayLike | None = None,
        feature_names: Sequence[str] | None = None,
        image_shape: Sequence[int] | None = None,
    ) -> None:
        names = getattr(self, "feature_names_in_", None) if feature_names is None else feature_names
        self.feature_names_: list[str] | None = None if names is None else list(map(str, names))
        self.wavelengths_: Array | None = (
            None if wavelengths is None else finite_array(wavelengths, "wavelengths", 1)
        )
        self.image_shape_ = None if image_shape is None else tuple(map(int, image_shape))
        sizes = {
            "feature_names": None if names is None else len(names),
            "wavelengths": None if self.wavelengths_ is None else len(self.wavelengths_),
            "image_shape": None if image_shape is None else np.prod(image_shape),
        }
        for name, size in sizes.items():
            if size not in (None, self.n_features_in_):
                raise InputError(
                    f"{name} describes {size} features; the signals have {self.n_features_in_}."
                )

    def _named(self, indices: Indices) -> np.ndarray:
        """Labels for class indices, where -1 is a rejection."""
        is_whole = not len(indices) or (indices[0] if len(indices) == 1 else indices.min()) >= 0
        return (self.classes_ if is_whole else self._label_table())[indices]

    def _label_table(self) -> np.ndarray:
        """The classes and the label of a rejection, in a type that holds them all."""
        if self.reject_label_ is None:
            return self.classes_
        alike = isinstance(self.reject_label_, str) == (self.classes_.dtype.kind in "US")
        plain = alike and self.classes_.dtype.kind not in "Ob"
        return np.array([*self.classes_.tolist(), self.reject_label_], None if plain else object)

    def _state(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self._stored}

    def _restore(self, state: dict[str, Any]) -> None:
        """The inverse of `_state`. It raises unless the parts fit together."""
        for name in self._stored:
            setattr(self, name, state[name])
        shapes = (self.class_means_.shape, self.class_counts_.shape, self.priors_.shape)
        n_classes = len(self.classes_)
        if shapes != ((n_classes, self.n_features_in_), (n_classes,), (n_classes,)):
            raise ValueError("its classes and their means disagree")
        self._describe_features(self.wavelengths_, self.feature_names_, self.image_shape_)
