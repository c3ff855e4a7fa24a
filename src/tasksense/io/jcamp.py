"""JCAMP-DX spectra. nmrglue splits the records and unpacks the compressed forms."""

import re
from pathlib import Path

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
        every = jcampdx._readrawdic(path).values()  # `read` hands out only NMR blocks in full
        blocks = [b for kind in every for b in kind if "XYDATA" in b or "XYPOINTS" in b]
        if not blocks:
            raise InputError(f"{path.name} is JCAMP-DX without XYDATA or XYPOINTS. {_REMEDY}")
        axis, values = on_one_axis([_spectrum(block, path.name) for block in blocks], notes)
    first = {name: entries[0] for name, entries in blocks[0].items()}
    source = Source(path.name, values, "JCAMP-DX", wavelengths=axis, notes=notes)
    source.axis_unit = _UNITS.get(first.get("XUNITS", "").upper())
    source.quantity = first.get("YUNITS", "")
    source.fields["name"] = np.array([block.get("TITLE", [""])[0] for block in blocks], object)
    return source


def _spectrum(block: dict[str, list[str]], name: str) -> Spectra:
    from nmrglue.fileio.jcampdx import getdataarray

    def stated(record: str, default: float = np.nan) -> float:
        return float(block[record][0].replace(",", ".")) if record in block else default

    form, _, table = block.get("XYDATA", block.get("XYPOINTS"))[0].partition("\n")  # type: ignore[index]
    if "++" in form:
        values = getdataarray({"XYDATA": block["XYDATA"]})
        axis = np.linspace(stated("FIRSTX"), stated("LASTX"), len(values))
    else:
        axis, values = np.array(re.findall(r"[^\s,;]+", table), float).reshape(-1, 2).T
        axis = axis * stated("XFACTOR", 1)
    if stated("NPOINTS", len(values)) != len(values) or not np.isfinite(axis).all():
        raise InputError(
            f"The {len(values):,} points of {name} do not fit its JCAMP-DX records NPOINTS, FIRSTX"
            f" and LASTX. {_REMEDY}"
        )
    return Spectra(name, axis, values[None] * stated("YFACTOR", 1))
