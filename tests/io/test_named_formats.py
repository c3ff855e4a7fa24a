"""JCAMP-DX, and formats that are refused by name."""

import gzip
import pickle

import h5py
import numpy as np
import pytest

from tasksense.core.errors import InputError
from tasksense.io import read_data

VALUES = [10, 12, 12, 12, 9, 6, 3, -4, 20, 20]
PACKINGS = {
    "plain": "100 10 12 12 12 9\n110 6 3 -4 20 20",
    "signs": "100+10+12+12+12+9\n110+6+3-4+20+20",
    "squeezed": "100A0A2UI\n110FCdB0T",
    "differences": "100A0K%Tl\n108IlTpB0%\n118B0",
}


def jcamp(data, form="XYDATA=(X++(Y..Y))", title="wax", points=10):
    records = [f"TITLE={title}", "JCAMP-DX=4.24 $$ a remark", "DATA TYPE=INFRARED SPECTRUM"]
    records += ["XUNITS=1/CM", "YFACTOR=0.5", "FIRSTX=100", "LASTX=118", f"NPOINTS={points}", form]
    return "".join(f"##{record}\n" for record in records) + f"{data}\n##END=\n"


@pytest.fixture
def read(tmp_path):
    def read(content, name="scan.jdx"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_data(tmp_path / name)

    return read


@pytest.mark.parametrize("packing", [*PACKINGS, "points"])
@pytest.mark.parametrize(("name", "line_end"), [("scan.jdx", "\n"), ("scan.txt", "\r")])
def test_jcamp_in_every_packing(read, packing, name, line_end):
    pairs = "; ".join(f"{100 + 2 * at},{value}" for at, value in enumerate(VALUES))
    text = jcamp(pairs, "XYPOINTS=(XY..XY)") if packing == "points" else jcamp(PACKINGS[packing])
    data = read(text.replace("\n", line_end), name)
    np.testing.assert_array_equal(2 * data.X, [VALUES])
    assert (data.wavelengths.tolist(), data.axis_unit) == ([*range(100, 120, 2)], "cm⁻¹")
    assert data.y is None


@pytest.mark.parametrize("factor", ["0.5", "0,5"])
@pytest.mark.parametrize("kind", ["", "##DATA TYPE=INFRARED SPECTRUM\n"])
def test_the_factor_is_applied_once(read, factor, kind):
    text = jcamp(PACKINGS["plain"]).replace("##DATA TYPE=INFRARED SPECTRUM\n", kind)
    np.testing.assert_array_equal(2 * read(text.replace("0.5", factor)).X, [VALUES])


def test_each_linked_block_is_a_sample(read):
    blocks = "".join(jcamp(PACKINGS["plain"], title=title) for title in ("wax", "gum"))
    data = read(f"##TITLE=both\n##JCAMP-DX=5.01\n##DATA TYPE=LINK\n{blocks}##END=\n")
    np.testing.assert_array_equal(2 * data.X, [VALUES] * 2)
    assert data.ids.tolist() == ["wax", "gum"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (jcamp(PACKINGS["plain"], points=12), "NPOINTS"),
        (jcamp("100,3", "PEAK TABLE=(XY..XY)"), "JCAMP-DX without XYDATA"),
        (jcamp("100A0S999999999999"), "past the limit"),
    ],
)
def test_jcamp_that_cannot_serve(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


NOISE = np.random.default_rng(0).bytes(3000)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("leaf.0", b"\n\n\xfe\xfe" + NOISE, "Bruker OPUS.*Export"),
        ("leaf.csv", b"Spectral Data File\r\n" + NOISE, "OMNIC.*Export"),
        ("leaf.SPC", b"\0K" + bytes(600), "SPC.*Export"),
        ("leaf.wdf", b"WDF1" + NOISE, "Renishaw"),
        ("leaf.asd", b"as7" + bytes(500), "ASD"),
        ("leaf.csv.gz", gzip.compress(b"1,2\n"), "archive.*Unpack"),
        ("leaf.pkl", pickle.dumps([1.5]), "pickle"),
        ("leaf.json", b'{"x": [1, 2], "y": [3, 4]}', "JSON.*CSV"),
        ("leaf.raw", NOISE, r"\.hdr file"),
        ("leaf.abc", NOISE, "binary file"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_other_formats_are_refused_by_name(read, tmp_path, name, content, message):
    with pytest.raises(InputError, match=message):
        read(content, name)
    with pytest.raises(InputError, match=message):
        read_data(tmp_path)


def test_hdf5_is_not_mistaken_for_text(tmp_path):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file["X"] = np.eye(3)
    with pytest.raises(InputError, match=r"HDF5.*\.npy"):
        read_data(tmp_path / "a.h5")


def test_text_under_the_suffix_of_a_vendor_is_read(read):
    assert read("nm,counts\n400,1.5\n402,2.5\n404,2\n", "scan.sp").X.tolist() == [[1.5, 2.5, 2]]
