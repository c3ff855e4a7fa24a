"""Images at their full depth and with every band: one as a sample or a cube, or many as samples."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tasksense.core.errors import InputError
from tasksense.io.limits import check_loadable, parsing
from tasksense.io.source import Source

IMAGE_SUFFIXES = (
    *(".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp", ".gif", ".webp"),
    *(".pgm", ".ppm", ".pbm"),
)
_FORMATS = ("PNG", "JPEG", "BMP", "GIF", "WEBP", "PPM")
_TAGS = _ORIENTATION, _GDAL_NO_DATA = 274, 42113  # of TIFF and Exif
Pixels = NDArray[Any]


def read_image(path: Path, *, as_codes: bool = False) -> Pixels:
    """(height, width) if grey, else with the bands last; `as_codes` keeps a palette's indices."""
    pixels = _decoded(path, as_codes)[0]
    return pixels[..., 0] if pixels.shape[2] == 1 else pixels


def image_source(path: Path) -> Source:
    """A picture is one sample. A TIFF of bands other than grey, colours and alpha is a cube."""
    pixels, is_picture, no_data = _decoded(path, False)
    if not is_picture:
        return Source(path.name, pixels, "a cube", no_data=no_data)
    shape = pixels.shape[: 2 if pixels.shape[2] == 1 else 3]
    return Source(path.name, pixels.reshape(1, -1), "images", image_shape=shape)


def stack_source(name: str, files: list[Path]) -> Source:
    """Images of one size. If some have colour or alpha, all get them."""
    images = []
    for file in files:
        images.append(image := _decoded(file, False)[0])
        check_loadable(name, (len(files), *image.shape), image.itemsize)
        if _format(image) != _format(images[0]):
            raise InputError(
                f"{file.parent.name}/{file.name} is {_format(image)}, but {files[0].name} is"
                f" {_format(images[0])}. Bring all the images to one size and depth."
            )
    if len(bands := {image.shape[2] for image in images}) > 1:
        n_colours, has_alpha = 3 if max(bands) > 2 else 1, bool(bands & {2, 4})
        images = [_widened(image, n_colours, has_alpha) for image in images]
    shape = images[0].shape[: 2 if bands == {1} else 3]
    return Source(name, np.reshape(images, (len(files), -1)), "images", image_shape=shape)


def _format(image: Pixels) -> str:
    bands = f" in {image.shape[2]} bands" * (image.shape[2] > 4)
    return f"{image.shape[1]} x {image.shape[0]} at {8 * image.itemsize} bits{bands}"


def _opaque(image: Pixels) -> Any:
    return np.iinfo(image.dtype).max if image.dtype.kind in "iu" else 1


def _widened(image: Pixels, n_colours: int, has_alpha: bool) -> Pixels:
    own = 3 if image.shape[2] > 2 else 1
    alpha = image[..., own:]
    alpha = alpha if alpha.size else np.full_like(image[..., :1], _opaque(image))
    return np.dstack([image[..., :own].repeat(n_colours // own, 2), *[alpha] * has_alpha])


def _decoded(path: Path, as_codes: bool) -> tuple[Pixels, bool, float | None]:
    """Upright (height, width, bands), whether they are a picture's, and the mark of no data."""
    with parsing(path, "an image"):
        with path.open("rb") as file:
            start = file.read(26)
        decode = _tiff if start[:2] in (b"II", b"MM") else partial(_picture, start=start)
        pixels, tags, is_picture = decode(path, as_codes)
        no_data = float(tags[_GDAL_NO_DATA]) if _GDAL_NO_DATA in tags else None
    turn = tags.get(_ORIENTATION, 1)
    pixels = np.atleast_3d(pixels.swapaxes(0, 1) if turn in (5, 6, 7, 8) else pixels)
    pixels = pixels[:: -1 if turn in (3, 4, 7, 8) else 1, :: -1 if turn in (2, 3, 6, 7) else 1]
    if pixels.dtype == bool and not as_codes:
        pixels = pixels * np.uint8(255)
    if is_picture and pixels.shape[2] in (2, 4) and (pixels[..., -1] == _opaque(pixels)).all():
        pixels = pixels[..., :-1]
    if is_picture and pixels.shape[2] > 2 and (pixels[..., :3] == pixels[..., :1]).all():
        pixels = pixels[..., 2:]
    return pixels, is_picture, no_data


def _picture(path: Path, as_codes: bool, start: bytes) -> tuple[Pixels, Any, bool]:
    """Pillow rescales PGM, PPM and shallow PNG, and cuts deep colour PNG to 8 bits."""
    from imagecodecs import png_decode
    from netpbmfile import imread
    from PIL import Image

    with Image.open(path, formats=_FORMATS) as image:
        if getattr(image, "n_frames", 1) > 1 and image.format != "MPO":
            raise InputError(f"{path.name} has several frames. Save each as its own image.")
        depth = start[24] if image.format == "PNG" else 8
        if start[:2] in (b"P2", b"P3", b"P5", b"P6"):
            pixels = imread(path)
        elif depth == 16:
            pixels = png_decode(path.read_bytes())
        elif image.mode in ("1", "L", "F") or (as_codes and image.mode == "P"):
            pixels = np.asarray(image)
            pixels = pixels // (255 // (2**depth - 1)) if image.mode == "L" else pixels
        else:
            pixels = np.asarray(image.convert("RGBA"))
        return pixels.astype(pixels.dtype.newbyteorder("=")), image.getexif(), True


def _tiff(path: Path, as_codes: bool) -> tuple[Pixels, Any, bool]:
    """Samples of a pixel, planes and pages of one size are all bands."""
    from tifffile import PHOTOMETRIC, TiffFile

    with TiffFile(path) as file:
        page = file.pages.first
        series = [one for one in file.series if one.shape == file.series[0].shape]
        check_loadable(path.name, (len(series), *series[0].shape), series[0].dtype.itemsize)
        sides = [series[0].axes.index(side) for side in "YX"]
        planes = [np.moveaxis(one.asarray(), sides, (0, 1)) for one in series]
        pixels = np.dstack([plane.reshape(*plane.shape[:2], -1) for plane in planes])
        tags = {tag.code: tag.value for tag in page.tags if tag.code in _TAGS}
        is_colour = page.photometric in (PHOTOMETRIC.RGB, PHOTOMETRIC.YCBCR)
        has_alpha = tuple(page.extrasamples) in ((1,), (2,))
        is_picture = pixels.shape[2] == 1 + 2 * is_colour + has_alpha
        shown = page.photometric if is_picture and not as_codes else None
        if shown == PHOTOMETRIC.PALETTE:
            pixels = (np.asarray(page.colormap).T[pixels[..., 0].astype(int)] >> 8).astype(np.uint8)
        elif shown == PHOTOMETRIC.MINISWHITE and pixels.dtype.kind in "bu":
            pixels = ~pixels if pixels.dtype == bool else 2**page.bitspersample - 1 - pixels
    return pixels, tags, is_picture
