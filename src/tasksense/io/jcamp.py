"""JCAMP-DX spectra. nmrglue splits the records and unpacks the compressed forms."""

import re
from pathlib import Path
from typing import Any

import numpy as np

from tasksense.core.errors import InputError
from tasksense.io.limits import MAX_FEATURES, parsing
from tasksense.io.resampling import Spectra, on_one_axis
from tasksense.io.source import Source

_UNITS = {"1/CM": "cm⁻¹", "NANOMETERS": "nm", "MICROMETERS": "µm"}
_REMEDY = "Export the spectrum again, as XYDATA or as two columns of text."


def jcamp_source(path: Path) -> Source:
    """A sample for each block of XYDATA or XYPOINTS."""
    from nmrglue.fileio import jcampdx

    notes: list[str] = []
    with parsing(path, "JCAMP-DX"):
        # A letter from S to s repeats a value, so a few bytes could ask for any amount of memory.
        data = re.sub(r"(?s)##(?!XYDATA|DATA ?TABLE).*?(?=##|\Z)", "", path.read_text("latin-1"))
        if sum(10 ** len(count[:9]) for count in re.findall(r"[S-Zs](\d*)", data)) > MAX_FEATURES:
            raise InputError(f"{path.name} is past the limit of {MAX_FEATURES:,} points.")
        # `read` unpacks a block of NMR or of no type, and files the others under their types.
        records, unpacked = jcampdx.read(path)
        filed = [b for name in records if name.startswith("_datatype_") for b in records[name]]
        blocks = [block for block in filed if "XYDATA" in block or "XYPOINTS" in block]
        blocks = blocks if unpacked is None else [records | {"unpacked": unpacked}, *blocks]
        if not blocks:
            raise InputError(f"{path.name} is JCAMP-DX without XYDATA or XYPOINTS. {_REMEDY}")
        axis, values = on_one_axis([_spectrum(block, path.name) for block in blocks], notes)
    source = Source(path.name, values, "JCAMP-DX", wavelengths=axis, notes=notes)
    source.axis_unit = _UNITS.get(blocks[0].get("XUNITS", [""])[0].upper())
    source.quantity = blocks[0].get("YUNITS", [""])[0]
    source.fields["name"] = np.array([block.get("TITLE", [""])[0] for block in blocks], object)
    return source


def _spectrum(block: dict[str, Any], name: str) -> Spectra:
    from nmrglue.fileio.jcampdx import getdataarray

    def stated(record: str, default: float = np.nan) -> float:
        return float(block[record][0].replace(",", ".")) if record in block else default

    form, _, table = block.get("XYDATA", block.get("XYPOINTS", ["++"]))[0].partition("\n")
    if "++" in form:
        values = block["unpacked"] if "unpacked" in block else getdataarray(block)
        axis = np.linspace(stated("FIRSTX"), stated("LASTX"), len(values))
    else:
        axis, values = np.array(re.findall(r"[^\s,;]+", table), float).reshape(-1, 2).T
        axis = axis * stated("XFACTOR", 1)
    if "++" not in form or "," in block.get("YFACTOR", [""])[0]:  # which nmrglue does not apply
        values = values * stated("YFACTOR", 1)
    if stated("NPOINTS", len(values)) != len(values) or not np.isfinite(axis).all():
        raise InputError(
            f"The {len(values):,} points of {name} do not fit its JCAMP-DX records NPOINTS, FIRSTX"
            f" and LASTX. {_REMEDY}"
        )
    return Spectra(name, axis, values[None])
