"""Formats that we do not read, refused by name and with what to export instead."""

import re
from pathlib import Path

from tasksense.core.errors import InputError
from tasksense.io.text import encoding_of

_EXPORT = "Export the spectra from the instrument's software as CSV, text or JCAMP-DX."
_ARRAYS = "Save the signals as .npy, .npz, .mat or ENVI."
_TABLE = "Save the table as CSV or xlsx."
_UNPACK = "Unpack it, and give the file or folder that it holds."
# Name, first bytes, suffixes and remedy. A suffix counts only for a binary file.
_FORMATS = (
    ("a Bruker OPUS file", rb"\n\n\xfe\xfe", r"\d+", _EXPORT),
    ("a Thermo OMNIC file", rb"Spectral (Data|Exte) File", "spa|spg|srs", _EXPORT),
    ("a PerkinElmer file", rb"PEPE2D|PEPE.*\0", "sp|fsm", _EXPORT),
    ("a Renishaw WiRE file", rb"WDF1", "wdf", _EXPORT),
    ("a WITec project", rb"WIT_(PR|DA)", "wip|wid", _EXPORT),
    ("an SPC file (GRAMS or Shimadzu)", None, "spc", _EXPORT),
    ("an ASD FieldSpec file", None, "asd", _EXPORT),
    ("a Princeton Instruments SPE file", None, "spe", _EXPORT),
    ("an Andor SIF file", rb"Andor Technology Multi", "sif", _EXPORT),
    ("a Horiba LabSpec file", None, "l6[sm]|ng[sc]", _EXPORT),
    ("a JASCO file", None, "jw[sb]", _EXPORT),
    ("an Agilent Cary file", None, "[bd]sw", _EXPORT),
    ("an Avantes AvaSoft file", None, r"\w{3}8|roh", _EXPORT),
    ("an Ocean Optics file", None, "procspec", _EXPORT),
    ("an HDF5 or NetCDF file", rb"\x89HDF|CDF[\x01\x02]", "h5|hdf5?|he5|nc", _ARRAYS),
    ("a FITS file", rb"SIMPLE  = ", "fits?", _ARRAYS),
    ("a Python pickle", rb"\x80[\x02-\x05]", "pkl|pickle|joblib|pt", _ARRAYS),
    ("an R data file", None, "rds|rdata|rda", _TABLE),
    ("a Parquet or Feather file", rb"PAR1\x15|ARROW1", "parquet|feather", _TABLE),
    ("an OpenDocument or binary workbook", None, "ods|xlsb", _TABLE),
    ("a PDF document", rb"%PDF-", "pdf", _TABLE),
    ("an XML or HTML document", rb"(?i:\s*<(\?xml|!doctype|html))", "", _TABLE),
    ("a JSON document", rb'\s*(\{\s*"|\[\s*(\{|\[[^\]]*\]\s*,\s*\[))', "", _TABLE),
    ("an archive", rb"PK\x03\x04|\x1f\x8b|7z\xbc|Rar!", "zip|gz|tar|bz2|xz", _UNPACK),
    ("raw data without an ENVI header", None, "raw|img|bi[lp]|bsq", "Put its .hdr file beside it."),
    ("a binary file of no known format", None, ".*", _EXPORT),
)


def refuse_foreign(path: Path) -> None:
    """Raise unless the file could be a table."""
    with path.open("rb") as file:
        start = file.read(4096)
    controls = len(re.findall(rb"[\0-\x08\x0e-\x1f]", start))
    is_binary = controls > 2 + len(start) / 16 and not re.match("utf-(16|32)", encoding_of(path))
    for name, signature, suffixes, remedy in _FORMATS:
        has_suffix = is_binary and suffixes and re.fullmatch(suffixes, path.suffix[1:].lower())
        if has_suffix or (signature and re.match(signature, start)):
            raise InputError(f"{path.name} is {name}, a format that is not read. {remedy}")
