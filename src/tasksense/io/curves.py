"""Filter curves and spectral responses, brought onto the features of the signals."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from tasksense.core.arrays import finite_array
from tasksense.core.errors import InputError
from tasksense.core.files import PathLike
from tasksense.io.dataset import Dataset
from tasksense.io.folders import open_source
from tasksense.io.labels import identifier_field, typed
from tasksense.io.limits import existing
from tasksense.io.options import Request
from tasksense.io.quantities import quantity_of
from tasksense.io.resampling import Spectra, on_one_axis


def read_curves(
    path: PathLike, n_features: int, wavelengths: ArrayLike | None = None, **options: Any
) -> Dataset:
    """A catalogue of K filters, or one response, as `X` (K, n_features) with names in `ids`.

    Where both the file and the caller give wavelengths, the curves are interpolated linearly
    onto the caller's, which they must cover. Otherwise each needs `n_features` values. Curves
    headed as percentages or optical densities become shares. `options` are those of `Options`.
    """
    wanted = None if wavelengths is None else finite_array(wavelengths, "wavelengths", 1)
    file, request = existing(path), Request(purpose="curves", wavelengths=wanted, **options)
    source = open_source(file, request)
    curves = np.concatenate([values for _, values in source.blocks()]).astype(float)
    if request.layout is None and curves.shape == (n_features, 1):
        curves, source.fields, source.wavelengths = curves.T, {}, None
    if not np.isfinite(curves).all():
        curve, point = np.argwhere(~np.isfinite(curves))[0] + 1
        raise InputError(f"In {source.name}, curve {curve} lacks its value {point}. Fill it in.")
    if "%" in source.quantity and curves.max() > 1:
        curves = curves / 100
        source.notes.append("divided the percentages by 100")
    elif quantity_of(source.quantity) == "absorbance" and not any(
        map(str.isdigit, source.quantity)
    ):
        curves = 10 ** -curves.clip(-9)
        source.notes.append("turned the optical density into transmittance")
    axis = source.wavelengths
    if wanted is not None and axis is not None:
        axis, curves = on_one_axis([Spectra(source.name, axis, curves)], source.notes, wanted)
    if curves.shape[1] != n_features:
        raise InputError(
            f"The curves in {source.name} have {curves.shape[1]} values, but the signals have"
            f" {n_features} features. Give both files wavelengths, or check --layout."
        )
    key = identifier_field(source.fields) or next(iter(source.fields), None)
    return Dataset(
        curves,
        np.ones(n_features, dtype=bool),
        wavelengths=axis,
        ids=None if key is None else typed(source.fields[key])[0],
        source=f"{source.name} ({source.kind})",
        notes=tuple(source.notes),
    )
