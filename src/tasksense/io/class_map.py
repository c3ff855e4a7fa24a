"""The classes of a cube's pixels, as an ENVI classification file and as a picture."""

import colorsys
import math
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tasksense.core.errors import InputError
from tasksense.core.files import PathLike, atomic_path
from tasksense.io.blocks import Block
from tasksense.io.source import Scene
from tasksense.io.write import spread_indices

UNCLASSIFIED = "Unclassified"
_LEAST_SIDE, _MOST_SIDE = 512, 4096  # of the map in the picture, in pixels
_MOST_LEGEND_ENTRIES = 256
# ENVI lists have no escapes, so their punctuation gives way to the full-width forms.
_LIST_SAFE = str.maketrans(",{}", "，｛｝")


def class_map_paths(path: PathLike) -> tuple[Path, Path, Path]:
    """The picture, the ENVI header and the ENVI data that go by the name `path`."""
    given = Path(path)
    is_known = given.suffix.lower() in (".png", ".hdr", ".img", ".csv")
    stem = given.stem if is_known else given.name
    return given.parent / f"{stem}.png", given.parent / f"{stem}.hdr", given.parent / f"{stem}.img"


@contextmanager
def class_map_writer(
    path: PathLike, scene: Scene, classes: ArrayLike
) -> Iterator[Callable[[Block, ArrayLike], None]]:
    """Yields `write(block, indices)`, to be called for each block of the cube in turn.

    `indices` into `classes` are for the rows of `block.usable`. Class i is stored as i + 1, and
    0 marks pixels without data. The files of `class_map_paths(path)` appear only when the `with`
    block ends without error. An ENVI file that is not a classification is never replaced.
    """
    names = [UNCLASSIFIED, *(_printable(str(name)) for name in np.asarray(classes).tolist())]
    if len(names) > 2**16:
        raise InputError(f"A class map holds at most {2**16 - 1} classes. Write a CSV instead.")
    dtype = np.dtype("u1" if len(names) <= 2**8 else "<u2")
    colours = _colours(len(names) - 1)
    picture_path, header_path, data_path = class_map_paths(path)
    _check_replaceable(header_path, data_path)
    step = math.ceil(max(scene.height, scene.width) / _MOST_SIDE)
    with (
        atomic_path(picture_path) as picture,
        atomic_path(header_path) as header,
        atomic_path(data_path) as data,
    ):
        with data.open("wb") as file:

            def write(block: Block, indices: ArrayLike) -> None:
                codes = spread_indices(block, indices, len(names) - 1) + 1
                file.write(codes.astype(dtype).tobytes())

            yield write
        if data.stat().st_size != scene.height * scene.width * dtype.itemsize:
            raise InputError("A class map needs every block of its cube, once each.")
        header.write_text(_header(scene, dtype, names, colours), encoding="utf-8")
        shown = np.array(
            np.memmap(data, dtype, "r", 0, (scene.height, scene.width))[::step, ::step]
        )
        _draw(picture, shown, names, colours)


def _printable(name: str) -> str:
    return "".join(letter if letter.isprintable() else " " for letter in name)


def _check_replaceable(header: Path, data: Path) -> None:
    """Asking for scene.png must not cost the user scene.hdr and scene.img."""
    taken = [file for file in (header, data) if file.exists()]
    is_map = header.is_file() and b"envi classification" in header.read_bytes().lower()
    if taken and not (is_map and b"tasksense" in header.read_bytes()):
        raise InputError(
            f"The class map would replace {taken[0]}, which is not an earlier class map. Choose"
            " another name for the output."
        )


def _colours(n_classes: int) -> NDArray[np.uint8]:
    """Black for no data, then Matplotlib's twenty class colours, then hues a golden angle apart."""
    from matplotlib import colormaps

    paired = colormaps["tab20"](np.arange(20))[:, :3].tolist()
    more = [
        colorsys.hsv_to_rgb(0.618034 * i % 1, 0.5 + 0.25 * (i % 3), 0.95 - 0.4 * (i % 2))
        for i in range(max(0, n_classes - 20))
    ]
    colours = [(0, 0, 0), *paired[::2], *paired[1::2], *more][: n_classes + 1]
    return np.round(255 * np.array(colours)).astype(np.uint8)


def _header(scene: Scene, dtype: np.dtype[Any], names: list[str], colours: NDArray[Any]) -> str:
    fields = {
        "description": "{Class map written by tasksense}",
        "samples": scene.width,
        "lines": scene.height,
        "bands": 1,
        "header offset": 0,
        "file type": "ENVI Classification",
        "data type": 1 if dtype.itemsize == 1 else 12,
        "interleave": "bsq",
        "byte order": 0,
        "classes": len(names),
        "class names": "{" + ", ".join(name.translate(_LIST_SAFE) for name in names) + "}",
        "class lookup": "{" + ", ".join(map(str, colours.ravel())) + "}",
        **scene.map_fields,
    }
    return "ENVI\n" + "".join(_folded(f"{key} = {value}\n") for key, value in fields.items())


def _folded(line: str) -> str:
    """A long list on several lines, since GDAL stops reading at one of 10,000 bytes."""
    return line if len(line.encode()) < 4000 else re.sub(r"(.{80,}?,) ?", "\\1\n ", line)


def _draw(path: Path, codes: NDArray[Any], names: list[str], colours: NDArray[np.uint8]) -> None:
    """The map at the top left, enlarged by a whole factor, with the legend to its right."""
    from PIL import Image

    zoom = max(1, _LEAST_SIDE // max(codes.shape))
    picture = Image.fromarray(colours[codes].repeat(zoom, axis=0).repeat(zoom, axis=1))
    entries = (
        list(range(1, len(names)))
        if len(names) <= _MOST_LEGEND_ENTRIES
        else np.unique(codes[codes > 0])[:_MOST_LEGEND_ENTRIES].tolist()
    )
    entries += [0] * (not codes.all())
    legend = Image.fromarray(_legend([names[code] for code in entries], colours[entries]))
    size = (picture.width + legend.width, max(picture.height, legend.height))
    page = Image.new("RGB", size, "white")
    page.paste(picture)
    page.paste(legend, (picture.width, 0))
    page.save(path, "PNG")


def _legend(names: list[str], colours: NDArray[np.uint8]) -> NDArray[np.uint8]:
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure
    from matplotlib.patches import Patch

    figure = Figure(dpi=100, facecolor="white")
    canvas = FigureCanvasAgg(figure)
    legend = figure.legend(
        [Patch(facecolor=tuple(colour / 255), edgecolor="0.3") for colour in colours],
        [" "] * len(names),  # set below, as a legend would hide names that start with "_"
        loc="upper left",
        ncols=math.ceil(len(names) / 24),
        frameon=False,
    )
    for text, name in zip(legend.get_texts(), names, strict=True):
        text.set(text=_drawable(name), parse_math=False, usetex=False)
    box = legend.get_window_extent(canvas.get_renderer())
    figure.set_size_inches(box.width / 100 + 0.2, box.height / 100 + 0.2)
    canvas.draw()
    return np.array(canvas.buffer_rgba())[..., :3]


def _drawable(name: str) -> str:
    """The name, cut short, with code points for letters that the font lacks."""
    from matplotlib import font_manager

    font = font_manager.get_font(font_manager.findfont(font_manager.FontProperties()))
    text = "".join(c if font.get_char_index(ord(c)) else f"<U+{ord(c):04X}>" for c in name)
    return text if len(text) <= 60 else f"{text[:57]}..."
