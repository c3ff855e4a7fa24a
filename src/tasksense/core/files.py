"""Writing files so that an interrupted run leaves the old file or the new one, never a part."""

import errno
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from tasksense.core.errors import InputError

PathLike = str | os.PathLike[str]
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)  # raised by a write, which names no file


@contextmanager
def atomic_path(path: PathLike) -> Iterator[Path]:
    """A scratch path with the same suffix, which replaces `path` if the block succeeds."""
    target = _target(path)
    target.parent.mkdir(parents=True, exist_ok=True)
    with _scratch(target.parent, path) as scratch:
        yield scratch
        scratch.replace(target)


def check_writable(path: PathLike) -> None:
    """Raise now what `atomic_path` would raise after the work. Nothing is left behind."""
    with _scratch(_nearest_folder(_target(path)), path) as scratch:
        scratch.touch()


def _target(path: PathLike) -> Path:
    target = Path(path).resolve()
    if target.exists() and not target.is_file():
        kind = "a folder" if target.is_dir() else "not a plain file"
        raise InputError(f"{path} is {kind}. Give the name of a file to write.")
    if not (folder := _nearest_folder(target)).is_dir():
        raise InputError(
            f"Cannot write {path}: {folder.name} is a file. Give a folder in its place."
        )
    return target


def _nearest_folder(target: Path) -> Path:
    return next(filter(Path.exists, target.parents), target.parent)


@contextmanager
def _scratch(folder: Path, path: PathLike) -> Iterator[Path]:
    """A hidden file's path, removed afterwards. A failure to write it is reported for `path`."""
    scratch = folder / f".partial-{secrets.token_hex(4)}{Path(path).resolve().suffix}"
    try:
        yield scratch
    except OSError as error:
        is_ours = scratch.name in str(error) or (error.errno in _NO_ROOM and not error.filename)
        if not (is_ours and error.errno):
            raise
        raise OSError(error.errno, os.strerror(error.errno), os.fspath(path)) from error
    finally:
        with suppress(OSError):
            scratch.unlink()
