import io
import struct
import zipfile

import h5py
import numpy as np
import openpyxl
import pytest
from PIL import Image
from scipy.io import savemat
from spectral.io import envi

from tasksense.core import arrays
from tasksense.core.errors import InputError
from tasksense.io import gather, read_data

CUBE = np.random.default_rng(0).uniform(1, 999, size=(4, 5, 6)).astype(np.float32)
MAP = np.arange(20, dtype=np.uint8).reshape(4, 5) % 3
X = CUBE.reshape(20, 6)
Y = np.arange(20) % 2


def save_envi(folder, cube=CUBE, fields=None, **options):
    envi.save_image(str(folder / "cube.hdr"), cube, metadata=fields or {}, force=True, **options)
    return folder / "cube.hdr"


def save_v73(path, **variables):
    with h5py.File(path, "w", userblock_size=512) as file:
        for name, array in variables.items():
            file.create_dataset(name, data=array.T).attrs["MATLAB_class"] = np.bytes_("double")
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")


@pytest.mark.parametrize("interleave", ["bsq", "bil", "bip"])
@pytest.mark.parametrize("order", [0, 1])
@pytest.mark.parametrize("dtype", ["f4", "u2"])
def test_envi_cubes_in_every_storage(tmp_path, monkeypatch, interleave, order, dtype):
    monkeypatch.setattr(arrays, "BLOCK_VALUES", 70)
    cube = CUBE.astype(dtype)
    header = save_envi(tmp_path, cube, interleave=interleave, byteorder=order)
    np.save(tmp_path / "map.npy", MAP)
    data = read_data(header, tmp_path / "map.npy")
    np.testing.assert_array_equal(data.X, cube[MAP > 0])
    np.testing.assert_array_equal(data.y, MAP[MAP > 0])
    np.testing.assert_array_equal(data.positions, np.argwhere(MAP))
    np.testing.assert_array_equal(read_data(tmp_path / "cube.img").X, cube.reshape(20, 6))


@pytest.mark.parametrize("name", ["map.hdr", "map.png", "map.csv", "map.txt", "map.mat"])
def test_label_maps_in_every_format(tmp_path, name):
    names = np.array(["Unclassified", "oak", "red pine"])
    envi.save_classification(str(tmp_path / "map.hdr"), MAP, class_names=names.tolist())
    picture = Image.fromarray(MAP)
    picture.putpalette([0, 0, 0, 255, 0, 0, 0, 255, 0])
    picture.save(tmp_path / "map.png")
    np.savetxt(tmp_path / "map.csv", MAP, "%.1f", ",")
    np.savetxt(tmp_path / "map.txt", MAP)
    savemat(tmp_path / "map.mat", {"truth": MAP.astype(float)})
    labels = names[MAP] if name == "map.hdr" else MAP
    np.testing.assert_array_equal(read_data(save_envi(tmp_path), name).y, labels[MAP > 0])


def test_a_map_of_another_shape_is_refused(tmp_path):
    np.save(tmp_path / "map.npy", MAP.T)
    with pytest.raises(InputError, match="4 x 5 pixels"):
        read_data(save_envi(tmp_path), "map.npy")


def test_bad_band_list_in_decimals_keeps_the_numbering(tmp_path):
    fields = {"bbl": [1.0, 0.0, 1.0, 1.0, 0.0, 1.0], "wavelength": [*range(400, 460, 10)]}
    data = read_data(save_envi(tmp_path, fields=fields))
    assert data.good_features.tolist() == [True, False, True, True, False, True]
    np.testing.assert_array_equal(data.X, X * data.good_features)
    assert data.wavelengths.tolist() == fields["wavelength"]
    assert "2 features (2, 5)" in data.describe()


def test_a_band_of_nan_is_turned_off_and_nan_pixels_are_left_out(tmp_path):
    cube = np.dstack([CUBE, CUBE[..., :2]])
    cube[..., 3] = cube[1, 2, 0] = cube[3, 4] = np.nan
    np.save(tmp_path / "cube.npy", cube)
    data = read_data(tmp_path / "cube.npy")
    assert np.flatnonzero(~data.good_features).tolist() == [3]
    np.testing.assert_array_equal(data.X, np.delete(np.nan_to_num(cube).reshape(20, 8), [7, 19], 0))
    assert "1 feature (4)" in data.describe()
    assert "pixel (1, 2), pixel (3, 4)" in data.describe()


def test_a_band_that_would_cost_most_pixels_is_an_error(tmp_path):
    cube = CUBE.copy()
    cube[:3, :, 1] = np.nan
    with pytest.raises(InputError, match=r"pixel \(0, 0\).*1 feature \(2\)"):
        read_data(save_envi(tmp_path, cube))


def test_gain_offset_scale_ignore_value_and_header_offset(tmp_path):
    cube = CUBE.copy()
    cube[0, 1] = -9999.9
    gain = np.arange(1.0, 7.0)
    fields = {
        "data gain values": gain.tolist(),
        "data offset values": [5] * 6,
        "reflectance scale factor": 1000,
        "data ignore value": -9999.9,
    }
    header = save_envi(tmp_path, cube, fields)
    header.write_text(header.read_text().replace("header offset = 0", "; a = {\nHeader Offset = 9"))
    (tmp_path / "cube.img").write_bytes(bytes(9) + (tmp_path / "cube.img").read_bytes())
    np.testing.assert_allclose(read_data(header).X, (np.delete(X, 1, 0) * gain + 5) / 1000)


def test_a_spectral_library_takes_classes_from_the_table_beside_it(tmp_path):
    names = [f"leaf {row}" for row in range(20)]
    fields = {"spectra names": names, "wavelength": [*range(6)], "wavelength units": "Micrometers"}
    envi.SpectralLibrary(X, fields).save(str(tmp_path / "library"))
    rows = [f"{names[row]},c{row % 2},f{row % 4}" for row in reversed(range(20))]
    (tmp_path / "library.csv").write_text("\n".join(["spectra names,coarse,fine", *rows]))
    for label, letter, count in (("fine", "f", 4), ("library.csv:fine", "f", 4), (None, "c", 2)):
        data = read_data(tmp_path / "library.sli", label)
        assert data.y.tolist() == [f"{letter}{row % count}" for row in range(20)]
    np.testing.assert_array_equal(data.X, X)
    assert (data.ids.tolist(), data.axis_unit) == (names, "µm")


def test_old_and_new_matlab_files_agree(tmp_path):
    savemat(tmp_path / "old.mat", {"scene": CUBE, "gt": MAP})
    save_v73(tmp_path / "new.mat", scene=CUBE, gt=MAP)
    for name in ("old.mat", "new.mat"):
        data = read_data(tmp_path / name)
        np.testing.assert_array_equal(data.X, CUBE[MAP > 0])
        np.testing.assert_array_equal(data.y, MAP[MAP > 0])


def test_matlab_struct_with_samples_in_columns_and_text_cells(tmp_path):
    labels = np.array(["oak", "red pine"], dtype=object)[Y]
    savemat(tmp_path / "d.mat", {"run": {"A": X.T, "wood": labels, "wl": np.arange(6.0) + 400}})
    data = read_data(tmp_path / "d.mat")
    np.testing.assert_array_equal(data.X, X)
    assert (data.y.tolist(), data.wavelengths[0]) == (labels.tolist(), 400)


def test_tracked_points_lose_their_homogeneous_ones(tmp_path):
    points = np.stack([X[:, ::2], X[:, 1::2], np.ones((20, 3))])
    savemat(tmp_path / "d.mat", {"x": points, "y": 2 * points, "s": Y[:, None], "K": np.eye(3)})
    np.testing.assert_array_equal(read_data(tmp_path / "d.mat", "s").X, X)


def test_npz_keys(tmp_path):
    given = {"y": Y, "groups": np.arange(20) // 2, "is_test": Y > 0, "wavelengths": np.arange(6.0)}
    np.savez(tmp_path / "d.npz", X=X, row_col=np.argwhere(MAP < 9), image_shape=(2, 3), **given)
    data = read_data(tmp_path / "d.npz")
    for name, array in given.items():
        np.testing.assert_array_equal(getattr(data, name), array)
    assert (data.image_shape, data.positions[7].tolist()) == ((2, 3), [1, 2])


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ({"train": X, "test": X}, "--variable"),
        ({"X": X, "y": Y[:9]}, "9 entries"),
        ({"X": X, "y": Y.astype(object)}, "could run code"),
        ({"X": X * 1j}, "real numbers"),
        ({"X": X[:0]}, "no values"),
    ],
)
def test_unusable_archives(tmp_path, variables, message):
    np.savez(tmp_path / "d.npz", **variables)
    with pytest.raises(InputError, match=message):
        read_data(tmp_path / "d.npz")


def test_npy_stays_memory_mapped_also_when_rows_are_left_out(tmp_path, monkeypatch):
    np.save(tmp_path / "X.npy", X)
    np.save(tmp_path / "y.npy", Y)
    assert read_data(tmp_path / "X.npy", "y.npy").X.filename == tmp_path / "X.npy"
    monkeypatch.setattr(gather, "IN_MEMORY_BYTES", 100)
    np.save(tmp_path / "y.npy", np.where(Y, 1, np.nan))
    data = read_data(tmp_path / "X.npy", "y.npy")
    assert isinstance(data.X, np.memmap)
    np.testing.assert_array_equal(data.X, X[1::2])


def test_a_stack_of_images(tmp_path):
    np.savez(tmp_path / "d.npz", images=CUBE, labels=["a", "b", "a", "b"])
    data = read_data(tmp_path / "d.npz")
    np.testing.assert_array_equal(data.X, CUBE.reshape(4, 30))
    assert data.image_shape == (5, 6)


def test_a_folder_of_images(tmp_path):
    pixels = CUBE.astype(np.uint8)
    for image, name in zip(pixels, ["007/a.png", "007/b.PGM", "é/a.bmp", "é/b.tif"], strict=True):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        Image.fromarray(image).save(tmp_path / name)
    (tmp_path / "notes.txt").write_text("not an image")
    data = read_data(tmp_path)
    np.testing.assert_array_equal(data.X, pixels.reshape(4, 30))
    assert (data.y.tolist(), data.image_shape) == (["007", "007", "é", "é"], (5, 6))
    assert "notes.txt" in data.describe()
    Image.new("RGB", (6, 5), (1, 2, 3)).save(tmp_path / "é/c.png")
    np.testing.assert_array_equal(
        read_data(tmp_path).X[[0, 4], :3], [[pixels[0, 0, 0]] * 3, [1, 2, 3]]
    )
    Image.new("L", (9, 9)).save(tmp_path / "é/d.png")
    with pytest.raises(InputError, match=r"d\.png is 9 x 9"):
        read_data(tmp_path)


def test_files_that_claim_more_than_they_hold(tmp_path):
    header = save_envi(tmp_path)
    header.write_text(header.read_text().replace("lines = 4", "lines = 4000000000000"))
    array = io.BytesIO()
    np.lib.format.write_array_header_1_0(
        array, {"descr": "<f8", "fortran_order": False, "shape": (10**6, 10**6)}
    )
    (tmp_path / "d.npy").write_bytes(array.getvalue())
    with zipfile.ZipFile(tmp_path / "d.npz", "w") as archive:
        archive.writestr("X.npy", array.getvalue())
    save_v73(tmp_path / "d.mat")
    with h5py.File(tmp_path / "d.mat", "r+") as file:
        file.create_dataset("s/X", (10**4, 10**4), "f8", chunks=True)
    for name in ("cube.hdr", "d.npy", "d.npz", "d.mat"):
        with pytest.raises(InputError, match=r"claims [\d,]+ bytes"):
            read_data(tmp_path / name)


def test_a_far_cell_does_not_fill_the_memory(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = 1
    book.save(tmp_path / "d.xlsx")
    with pytest.raises(InputError, match="past the limit"):
        read_data(tmp_path / "d.xlsx")


@pytest.mark.parametrize("shape", [(2, 3), (3, 3), (2, 4, 3)])
def test_matlab_images_are_read_down_their_columns(tmp_path, shape):
    images = np.random.default_rng(0).uniform(size=(20, *shape))
    flat = np.array([image.ravel(order="F") for image in images])
    savemat(tmp_path / "rows.mat", {"X": flat, "y": Y, "image_shape": shape})
    savemat(tmp_path / "columns.mat", {"X": flat.T, "y": Y, "image_shape": shape})
    savemat(tmp_path / "stack.mat", {"X": np.moveaxis(images, 0, -1), "y": Y, "image_shape": shape})
    for name in ("rows.mat", "columns.mat", "stack.mat"):
        data = read_data(tmp_path / name)
        np.testing.assert_array_equal(data.X.reshape(-1, *data.image_shape), images)


def test_a_header_without_a_byte_order_is_little_endian(tmp_path):
    header = save_envi(tmp_path, byteorder=0)
    header.write_text(header.read_text().replace("byte order = 0\n", ""))
    np.testing.assert_array_equal(read_data(header).X, X)
    assert "little-endian" in read_data(header).describe()


@pytest.mark.parametrize(
    ("form", "has_axis"),
    [("{w}", True), ("{w} Nanometers", True), ("Band {n} ({w} nm)", True), ("Band {n}", False)],
)
def test_wavelengths_in_band_names(tmp_path, form, has_axis):
    axis = [450.5 + 20 * band for band in range(6)]
    names = [form.format(n=n + 1, w=w) for n, w in enumerate(axis)]
    found = read_data(save_envi(tmp_path, fields={"band names": names})).wavelengths
    assert (None if found is None else found.tolist()) == (axis if has_axis else None)


def test_a_header_from_windows(tmp_path):
    header = save_envi(tmp_path, fields={"wavelength units": "µm"})
    for encoding in ("cp1252", "utf-8-sig"):
        (tmp_path / "cube.img.hdr").write_bytes(header.read_text().encode(encoding))
        assert read_data(tmp_path / "cube.img").axis_unit == "µm"


def matlab_object(name, kind):
    """A variable as MATLAB saves a string or a datetime: a reference to an opaque object."""

    def element(code, body):
        return struct.pack("<II", code, len(body)) + body + bytes(-len(body) % 8)

    def matrix(of_class, *parts):
        return element(14, element(6, struct.pack("<II", of_class, 0)) + b"".join(parts))

    numbers = struct.pack("<6I", 0xDD000000, 2, 1, 1, 1, 1)
    inner = matrix(13, element(5, struct.pack("<ii", 6, 1)), element(1, b""), element(6, numbers))
    return matrix(17, *(element(1, text) for text in (name, b"MCOS", kind)), inner)


@pytest.mark.parametrize("kind", [b"string", b"datetime"])
@pytest.mark.parametrize("is_compressed", [False, True])
def test_an_unrelated_matlab_object_is_passed_over(tmp_path, kind, is_compressed):
    savemat(tmp_path / "d.mat", {"X": X, "y": Y}, do_compression=is_compressed)
    with (tmp_path / "d.mat").open("ab") as file:
        file.write(matlab_object(b"made", kind))
    data = read_data(tmp_path / "d.mat")
    np.testing.assert_array_equal(data.X, X)
    np.testing.assert_array_equal(data.y, Y)


def test_formats_and_hidden_sheets_do_not_count(tmp_path):
    book = openpyxl.Workbook()
    hidden = book.create_sheet("old")
    hidden.sheet_state = "hidden"
    for sheet, rows in ((book.active, X[:4]), (hidden, np.tile(X, (5, 2)))):
        for row in rows.astype(float).tolist():
            sheet.append(row)
    book.active["AO1048576"].font = openpyxl.styles.Font(bold=True)
    book.save(tmp_path / "d.xlsx")
    np.testing.assert_allclose(read_data(tmp_path / "d.xlsx").X, X[:4])
    assert len(read_data(tmp_path / "d.xlsx", sheet="old").X) == 100
