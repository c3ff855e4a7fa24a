"""Bytes to text."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tasksense.core.errors import InputError

_SAMPLE_BYTES = 2**22
_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")


def encoding_of(path: Path) -> str:
    import chardet

    with path.open("rb") as file:
        start = file.read(_SAMPLE_BYTES)
    found = chardet.detect(start, max_bytes=_SAMPLE_BYTES, include_encodings=_ENCODINGS)["encoding"]
    return (found or "ascii").lower().replace("ascii", "utf-8")


@contextmanager
def decoding(name: str) -> Iterator[None]:
    try:
        yield
    except UnicodeError as error:
        raise InputError(
            f"{name} is not text in the expected encoding ({error}). Save it as UTF-8, or name its"
            " encoding with --encoding."
        ) from error
