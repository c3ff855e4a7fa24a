"""White and dark references: (signal - dark) / (white - dark)."""

import re
from pathlib import Path

import numpy as np

from tasksense.core.arrays import Array
from tasksense.core.errors import InputError
from tasksense.io.folders import open_source
from tasksense.io.formats import format_of
from tasksense.io.limits import existing
from tasksense.io.options import Request
from tasksense.io.resampling import Spectra, on_one_axis
from tasksense.io.source import Source

_REFERENCE = re.compile(r"(?i)(?:^|[\W_](?=\w+[ -]?ref))(white|dark)(?:[ _-]?ref|\d*\.)")


def with_references(source: Source, path: Path, request: Request) -> Source:
    """Applies the references that are named. Unnamed ones beside a cube are asked about."""
    given = {"white": request.white, "dark": request.dark}
    if not any(given.values()) and source.scene is not None:
        _point_out(path)
    folder = path if path.is_dir() else path.parent
    named = {name: Path(file) for name, file in given.items() if file and file != "none"}
    files = {name: existing(f if f.exists() else folder / f) for name, f in named.items()}
    if files:
        levels = {name: _level(file, source, request) for name, file in files.items()}
        dark = levels.get("dark", 0.0)
        lit = levels["white"] - dark if "white" in levels else np.ones(1)
        lit = np.where(lit > 0, lit, np.nan)  # a dead pixel gives no value
        source.gain = (1 if source.gain is None else source.gain) / lit
        source.offset = (source.offset - dark) / lit
        source.notes += [f"applied the {name} reference {files[name].name}" for name in files]
    return source


def _point_out(path: Path) -> None:
    suffix = ".hdr" if format_of(path) == "envi" else path.suffix.lower()
    names = sorted(file.name for file in path.parent.iterdir() if file.suffix.lower() == suffix)
    # Where references are named after cubes, those of this cube come last, and count.
    names.sort(key=lambda name: Path(name).stem.endswith(path.stem))
    found = {match[1].lower(): name for name in names if (match := _REFERENCE.search(name))}
    if found and not _REFERENCE.search(path.name):
        options = " ".join(f"--{option} {found[option]}" for option in sorted(found, reverse=True))
        raise InputError(
            f"References lie beside {path.name}. Apply them with {options}, or take the values as"
            " they are with --white none."
        )


def _level(file: Path, source: Source, request: Request) -> Array:
    """The mean over a reference's samples, or over its lines if it is as wide as the cube."""
    own = open_source(file, Request(encoding=request.encoding, decimal=request.decimal))
    values = np.concatenate([block for _, block in own.blocks()])
    if own.wavelengths is not None and source.wavelengths is not None and own.scene is None:
        spectra = Spectra(own.name, own.wavelengths, values)
        _, values = on_one_axis([spectra], [], source.wavelengths)
    if source.n_features not in (values.shape[1], values.size):
        raise InputError(
            f"{own.name} has {values.shape[1]} bands, but {source.name} has {source.n_features}."
            " Give a reference that was taken with the same settings."
        )
    is_as_wide = own.scene is not None and own.values.shape[1:] == source.values.shape[1:]
    if is_as_wide and own.values.shape == source.values.shape and format_of(file) == "image":
        return values.reshape(own.values.shape).astype(float)  # a frame camera's flat field
    shape = own.values.shape if is_as_wide else (-1, source.n_features)
    return values.reshape(shape).mean(axis=0, dtype=float)
