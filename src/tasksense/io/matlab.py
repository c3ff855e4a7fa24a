"""The variables of a MATLAB file."""

import math
import os
import pickle
import subprocess
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tasksense.core.errors import InputError
from tasksense.io.limits import MAX_DEFLATE_RATIO, check_holds, check_loadable, parsing

# Bytes 124 to 132 of a version 5 file: version, byte order, and "an uncompressed matrix follows".
_UNCOMPRESSED = (b"\x00\x01IM\x0e\0\0\0", b"\x01\x00MI\0\0\0\x0e")
_CHILD = f"import sys, {__name__} as reader; reader._read_for_parent(sys.argv[1])"


def load_matlab(path: Path) -> dict[str, NDArray[Any]]:
    """Uncompressed files have no checksum, and damage can crash SciPy, so a child reads them."""
    with path.open("rb") as file:
        if file.read(132)[124:] not in _UNCOMPRESSED:
            return _read(path)
    child = subprocess.run(
        [sys.executable, "-P", "-c", _CHILD, path],
        capture_output=True,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
    )
    if child.returncode:
        raise ValueError("its reader crashed")
    found = pickle.loads(child.stdout)
    if isinstance(found, InputError):
        raise found
    return found


def _read_for_parent(name: str) -> None:
    found: Any
    try:
        with parsing(Path(name), "a .mat file"):
            found = _read(Path(name))
    except InputError as error:
        found = error
    pickle.dump(found, sys.stdout.buffer)


def _read(path: Path) -> dict[str, NDArray[Any]]:
    import h5py
    from pymatreader import read_mat

    sizes: list[int] = []
    if h5py.is_hdf5(path):
        with h5py.File(path, "r") as file:
            file.visititems(lambda _, node: sizes.append(getattr(node, "nbytes", 0)))
        least = sum(sizes)
    else:
        counts = list(_counts(path))
        least, sizes = sum(counts), [8 * count for count in counts]
    check_holds(path.name, least, MAX_DEFLATE_RATIO * path.stat().st_size)
    check_loadable(path.name, [sum(sizes)], 1)
    return dict(_flattened(read_mat(path), ""))


def _counts(path: Path) -> Iterator[int]:
    """The number of values in each full array. SciPy cannot list objects such as strings."""
    from scipy.io.matlab import matfile_version, varmats_from_mat, whosmat

    with path.open("rb") as file:
        for _, part in varmats_from_mat(file) if matfile_version(file)[0] else [("", path)]:
            with suppress(TypeError):
                yield from (
                    math.prod(shape) for _, shape, kind in whosmat(part) if kind != "sparse"
                )


def _flattened(struct: Mapping[str, Any], prefix: str) -> Iterator[tuple[str, NDArray[Any]]]:
    """Arrays and cell arrays of scalars or text, with a struct's fields as "struct.field"."""
    for name, value in struct.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{name}.")
        elif hasattr(value, "toarray"):
            check_loadable(name, value.shape)
            value.check_format()
            yield prefix + name, value.toarray()
        elif isinstance(value, np.ndarray):
            yield prefix + name, value
        elif isinstance(value, list) and value and not name.startswith("__"):
            cells = [cell if np.size(cell) else "" for cell in value]
            if all(map(np.isscalar, cells)):
                yield prefix + name, np.array(cells)
