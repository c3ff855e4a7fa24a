"""What every fitted model knows of its classes and its features."""

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from tasksense.core.arrays import Array, Indices, finite_array
from tasksense.core.errors import InputError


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
    )
    classes_: np.ndarray
    class_counts_: Indices
    class_means_: Array
    priors_: Array
    reject_label_: Any
    n_features_in_: int

    def _signals(self, X: Any) -> Any:
        """Full signals, checked but not copied: they may be memory-mapped or chunked."""
        names = list(getattr(X, "columns", ()))
        is_named = self.feature_names_ is not None and any(isinstance(n, str) for n in names)
        if is_named and names != self.feature_names_:
            raise InputError(
                "The columns are not those that the model was fitted to. Pick them in the order of"
                " its feature_names_."
            )
        return X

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
        if self.reject_label_ is None:
            return self.classes_[indices]
        alike = isinstance(self.reject_label_, str) == (self.classes_.dtype.kind in "US")
        plain = alike and self.classes_.dtype.kind not in "Ob"
        labels = np.array([*self.classes_.tolist(), self.reject_label_], None if plain else object)
        return labels[indices]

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
