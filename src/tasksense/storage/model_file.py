"""A versioned .npz: a JSON header that describes the model, and the arrays that it refers to."""

import json
import zipfile
import zlib
from collections.abc import Callable, Iterable, Mapping
from dataclasses import fields
from typing import Any

import numpy as np

from tasksense.core.errors import InputError
from tasksense.core.files import PathLike, atomic_path

FORMAT_VERSION = 2
MOST_BYTES = 4 * 2**30
_HEADER = "tasksense_model"
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    LookupError,
    TypeError,
    ValueError,
    AttributeError,
    RuntimeError,
    MemoryError,
    OverflowError,
    SyntaxError,
)


def is_model_file(path: PathLike) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            return f"{_HEADER}.npy" in archive.namelist()
    except (OSError, *_DAMAGE):
        return False


def write_model(path: PathLike, content: Mapping[str, Any]) -> None:
    """`content` may nest mappings, lists, arrays, plain values and dataclasses."""
    arrays: dict[str, Any] = {}
    header = {"version": FORMAT_VERSION, "content": _encoded(content, "", arrays)}
    text = np.frombuffer(json.dumps(header, indent=1).encode(), np.uint8)
    arrays = {_HEADER: text, **arrays}
    with atomic_path(path) as scratch, scratch.open("wb") as file:
        np.savez(file, **arrays)


def read_model(path: PathLike, known: Iterable[type], build: Callable[[Any], Any]) -> Any:
    """`build(content)`. Only the `known` dataclasses are made, so no code in the file can run."""
    types = {kind.__name__: kind for kind in known}
    with open(path, "rb") as file:  # noqa: PTH123
        if not is_model_file(path):
            raise InputError(
                f"{path} is not a tasksense model, or is cut short. Give a saved model."
            )
        try:
            with np.load(file, allow_pickle=False) as arrays:
                if sum(entry.file_size for entry in arrays.zip.infolist()) > MOST_BYTES:
                    raise ValueError(f"it unpacks to more than the limit of {MOST_BYTES} bytes")
                header = json.loads(arrays[_HEADER].tobytes())
                if header["version"] <= FORMAT_VERSION:
                    content = _decoded(header["content"], arrays, types)
                    return build(_from_format_1(content) if header["version"] == 1 else content)
        except (OSError, *_DAMAGE) as error:
            raise InputError(
                f"{path} is damaged ({error}). Restore it or design it again."
            ) from error
    raise InputError(
        f"{path} has format version {header['version']}, and this tasksense reads up to"
        f" {FORMAT_VERSION}. Upgrade tasksense."
    )


def _from_format_1(content: dict[str, Any]) -> dict[str, Any]:
    seed = content["settings"]["random_state"] or 0
    added = {
        "noise_floor_": 0.0,
        "noise_seed_": seed,
        "n_held_out_": 0,
        "set_aside_": np.empty(0, np.intp),
    }
    return content | {"fitted": content["fitted"] | added}


def _encoded(value: Any, name: str, arrays: dict[str, Any]) -> Any:
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, Mapping):
        items = enumerate(value.items())
        return {
            "mapping": [
                [_encoded(key, name, arrays), _encoded(item, f"{name}.{at}", arrays)]
                for at, (key, item) in items
            ]
        }
    if hasattr(value, "__dataclass_fields__"):
        parts = {
            f.name: _encoded(getattr(value, f.name), f"{name}.{f.name}", arrays)
            for f in fields(value)
        }
        return {"type": type(value).__name__, "fields": parts}
    if not isinstance(value, list | tuple):
        array = np.asarray(value)
        if array.dtype != object:
            arrays[f"array{name}"] = array
            return {"array": f"array{name}"}
        if array.ndim != 1:
            raise InputError(f"A {type(value).__name__} cannot be saved. Use numbers or text.")
    kind = "list" if isinstance(value, list) else "tuple" if isinstance(value, tuple) else "objects"
    return {kind: [_encoded(item, f"{name}.{at}", arrays) for at, item in enumerate(value)]}


def _decoded(value: Any, arrays: Any, types: Mapping[str, type]) -> Any:
    if not isinstance(value, dict):
        return value
    if "array" in value:
        return arrays[value["array"]]
    if "mapping" in value:
        return {key: _decoded(item, arrays, types) for key, item in value["mapping"]}
    if "type" in value:
        parts = {name: _decoded(item, arrays, types) for name, item in value["fields"].items()}
        return types[value["type"]](**parts)
    ((kind, items),) = value.items()
    decoded = [_decoded(item, arrays, types) for item in items]
    if kind == "objects":
        return np.array(decoded, object)
    return tuple(decoded) if kind == "tuple" else decoded
