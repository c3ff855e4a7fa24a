"""Images at their full depth, cubes in TIFF, and white and dark references."""

import struct
import zlib

import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import Image, ImageOps
from spectral.io import envi

from tasksense.core.errors import InputError
from tasksense.io import open_signals, read_data

DEEP = np.random.default_rng(0).integers(300, 4000, size=(4, 5, 6), dtype=np.uint16)
BYTES = (DEEP % 251).astype(np.uint8)


def pixels_of(path):
    data = read_data(path)
    return data.X.reshape(data.image_shape)


@pytest.mark.parametrize("bands", [np.s_[..., 0], np.s_[..., :3]])
def test_sixteen_bits_stay_sixteen_bits(tmp_path, bands):
    pixels = np.ascontiguousarray(DEEP[bands])
    (tmp_path / "a.png").write_bytes(imagecodecs.png_encode(pixels))
    tifffile.imwrite(tmp_path / "a.tif", pixels, compression="lzw")
    header = f"P{5 + (pixels.ndim == 3)} 5 4 4095\n".encode()
    (tmp_path / "a.ppm").write_bytes(header + pixels.astype(">u2").tobytes())
    for name in ("a.png", "a.tif", "a.ppm"):
        np.testing.assert_array_equal(pixels_of(tmp_path / name), pixels)


def test_signed_bytes_keep_their_sign(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", BYTES[..., 0].view(np.int8))
    np.testing.assert_array_equal(pixels_of(tmp_path / "a.tif"), BYTES[..., 0].view(np.int8))


def test_ink_on_a_transparent_ground_is_kept(tmp_path):
    ink = np.dstack([np.zeros((4, 5, 3), np.uint8), BYTES[..., 0]])
    Image.fromarray(ink).save(tmp_path / "a.png")
    Image.new("L", (5, 4), 9).save(tmp_path / "b.png")
    images = read_data(tmp_path).X.reshape(2, 4, 5, 2)
    np.testing.assert_array_equal(images[0], ink[..., 2:])
    assert (images[1] == [9, 255]).all()


@pytest.mark.parametrize("orientation", range(1, 9))
def test_images_are_turned_upright(tmp_path, orientation):
    image, exif = Image.fromarray(BYTES[..., 0]), Image.Exif()
    exif[274] = orientation
    image.save(tmp_path / "a.png", exif=exif)
    tifffile.imwrite(tmp_path / "a.tif", BYTES[..., 0], extratags=[(274, "H", 1, orientation)])
    with Image.open(tmp_path / "a.png") as saved:
        upright = np.asarray(ImageOps.exif_transpose(saved))
    for name in ("a.png", "a.tif"):
        np.testing.assert_array_equal(pixels_of(tmp_path / name), upright)


def test_label_codes_are_not_rescaled(tmp_path):
    codes = np.arange(20, dtype=np.uint8).reshape(4, 5) % 3 + 1
    np.save(tmp_path / "cube.npy", DEEP)
    (tmp_path / "map.pgm").write_bytes(b"P5 5 4 3\n" + codes.tobytes())
    tifffile.imwrite(tmp_path / "map.tif", codes, colormap=np.zeros((3, 256), np.uint16))
    (tmp_path / "map.png").write_bytes(two_bit_png(codes))
    for name in ("map.pgm", "map.tif", "map.png"):
        np.testing.assert_array_equal(read_data(tmp_path / "cube.npy", name).y, codes.ravel())


def two_bit_png(codes):
    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    bits = np.unpackbits(codes[..., None], axis=2)[..., 6:].reshape(len(codes), -1)
    rows = b"".join(b"\0" + row.tobytes() for row in np.packbits(bits, axis=1))
    size = struct.pack(">IIBBBBB", *codes.shape[::-1], 2, 0, 0, 0, 0)
    parts = (b"IHDR" + size, b"IDAT" + zlib.compress(rows), b"IEND")
    return b"\x89PNG\r\n\x1a\n" + b"".join(map(chunk, parts))


@pytest.mark.parametrize("n_bands", [2, 3, 6])
@pytest.mark.parametrize("storage", ["contig", "separate", "pages"])
def test_a_tiff_of_many_bands_is_a_cube(tmp_path, storage, n_bands):
    cube = DEEP[..., :n_bands]
    with tifffile.TiffWriter(tmp_path / "a.tif") as file:
        if storage == "pages":
            for band in cube.transpose(2, 0, 1):
                file.write(band)
        else:
            stored = cube if storage == "contig" else cube.transpose(2, 0, 1)
            file.write(stored, photometric="minisblack", planarconfig=storage)
    np.testing.assert_array_equal(read_data(tmp_path / "a.tif").X, cube.reshape(20, -1))
    assert open_signals(tmp_path / "a.tif", n_bands).scene.width == 5


def test_the_no_data_value_of_a_geotiff(tmp_path):
    cube, tag = DEEP.copy(), (42113, "s", 0, "0")
    cube[1, 1] = 0
    options = {"photometric": "minisblack", "planarconfig": "contig", "extratags": [tag]}
    tifffile.imwrite(tmp_path / "a.tif", cube, **options)
    assert "pixel (1, 1)" in read_data(tmp_path / "a.tif").describe()


def test_references_beside_a_cube_are_pointed_out_and_applied_on_request(tmp_path):
    white, dark = DEEP[:2] + 4000, DEEP[:3] // 20
    for name, cube in (("leaf", DEEP), ("WHITEREF_leaf", white), ("darkReference", dark)):
        envi.save_image(str(tmp_path / f"{name}.hdr"), cube, interleave="bil")
    path, named = tmp_path / "leaf.hdr", {"white": "WHITEREF_leaf.hdr", "dark": "darkReference.hdr"}
    with pytest.raises(InputError, match=r"--white WHITEREF_leaf\.hdr --dark darkReference\.hdr"):
        read_data(path)
    np.testing.assert_array_equal(read_data(path, white="none").X, DEEP.reshape(20, 6))
    expected = ((DEEP - dark.mean(0)) / (white.mean(0) - dark.mean(0))).reshape(20, 6)
    np.testing.assert_allclose(read_data(path, **named).X, expected)
    np.testing.assert_allclose(open_signals(path, 6, **named).read().X, expected)


def test_a_white_sample_beside_a_cube_is_no_reference(tmp_path):
    for name in ("paper_white", "white_oak", "paper_grey"):
        np.save(tmp_path / f"{name}.npy", DEEP)
    assert len(read_data(tmp_path / "paper_grey.npy").X) == 20


def test_a_pixel_that_the_white_reference_leaves_dark_has_no_value(tmp_path):
    white = np.full((1, 5, 6), 5000.0)
    white[0, 2, 3] = 0
    np.save(tmp_path / "cube.npy", DEEP)
    np.save(tmp_path / "tile.npy", white)
    data = read_data(tmp_path / "cube.npy", white="tile.npy")
    np.testing.assert_allclose(data.X, np.delete(DEEP, 2, axis=1).reshape(16, 6) / 5000)
    np.save(tmp_path / "tile.npy", white[..., :4])
    with pytest.raises(InputError, match="4 bands"):
        read_data(tmp_path / "cube.npy", white="tile.npy")
