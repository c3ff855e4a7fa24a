"""Which reader a file needs. A new format is a function that returns a `Source`, added here."""

import re
from pathlib import Path
from typing import Literal

from tasksense.io.array_files import ARRAY_SUFFIXES
from tasksense.io.envi import envi_source, header_path
from tasksense.io.grid import open_grid
from tasksense.io.images import IMAGE_SUFFIXES, image_source
from tasksense.io.jcamp import jcamp_source
from tasksense.io.limits import parsing
from tasksense.io.options import Request
from tasksense.io.source import Source
from tasksense.io.tables import read_table
from tasksense.io.variables import array_source
from tasksense.io.workbook import WORKBOOK_SUFFIXES


def format_of(path: Path) -> Literal["folder", "image", "arrays", "envi", "jcamp", "table"]:
    suffix = path.suffix.lower()
    if path.is_dir():
        return "folder"
    if suffix in IMAGE_SUFFIXES or suffix in ARRAY_SUFFIXES:
        return "image" if suffix in IMAGE_SUFFIXES else "arrays"
    if suffix in WORKBOOK_SUFFIXES:
        return "table"
    if suffix not in (".csv", ".tsv", ".txt") and header_path(path):
        return "envi"
    with parsing(path, "a file"), path.open("rb") as file:
        start = file.read(4096).replace(b"\0", b"")  # also as UTF-16
    is_jcamp = re.search(rb"(^|[\r\n])\s{0,9}##(JCAMP|XYDATA|XYPOINTS)", start)
    return "jcamp" if is_jcamp else "table"


def open_file(path: Path, request: Request) -> Source:
    match format_of(path):
        case "image":
            return image_source(path)
        case "arrays":
            return array_source(path, request)
        case "envi":
            return envi_source(path, request.encoding)
        case "jcamp":
            return jcamp_source(path)
    return read_table(open_grid(path, request), request)
