"""Whatever happens to a file, a reader gives a sound result or an InputError."""

import io
from contextlib import suppress

import numpy as np
import openpyxl
import pytest
import tifffile
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from scipy.io import savemat

from tasksense.core.errors import InputError
from tasksense.io import open_readings, open_signals, read_curves, read_data

X = np.arange(18.0).reshape(6, 3) ** 0.5
HEADER = b"""ENVI
samples = 3
lines = 2
bands = 3
header offset = 0
data type = 5
interleave = bip
byte order = 0
wavelength = {400, 410,
 420}
bbl = {1.0, 1.0, 1.0}
data gain values = {1, 2, 3}
data ignore value = 0
reflectance scale factor = 10
"""


def saved(save):
    file = io.BytesIO()
    save(file)
    return file.getvalue()


def workbook(file):
    book = openpyxl.Workbook()
    for row in X.tolist():
        book.active.append(["oak", *row])
    book.save(file)


FILES = {
    "rows.csv": b'T\nid,label,400,410,420\na,oak,0.5,1e3,-2\nb,"red, pine",1.5,2,3\nc,oak,2,1,0\n',
    "columns.csv": b"No;1;2;3\nnm;oak;ash;oak\n400,5;0,1;0,2;0,3\n410;1;2;3\n420;0,5;0,1;7\n",
    "bare.txt": b"# a b c\n0.5 1.5 2.5\n1 2 3\n4 0.1 6\n7 8 0.2\n",
    "scan.txt": b"Gain;2\nPixel;nm;Dark;Sample\n0;400;1;5\n1;410;2;7\n2;420;1;6\n\nLog\n",
    "long.txt": b"id,nm,value\n" + b"a,400,1\na,410,2\na,420,4\na,430,3\n" * 2,
    "scan.jdx": b"##TITLE=a\n##FIRSTX=400\n##LASTX=420\n##XYDATA=(X++(Y..Y))\n400A0KT\n##END=\n",
    "cube.tif": saved(lambda file: tifffile.imwrite(file, X.reshape(2, 3, 3), photometric=1)),
    "labels.csv": b"id,label\n" + b"a,oak\nb,ash\n" * 3,
    "cube.hdr": HEADER,
    "data.npy": saved(lambda file: np.save(file, X)),
    "data.npz": saved(lambda file: np.savez_compressed(file, X=X, y=list("ababab"))),
    "data.mat": saved(lambda file: savemat(file, {"X": X, "y": [1, 2] * 3}, do_compression=True)),
    "data.xlsx": saved(workbook),
    "image.png": saved(lambda file: Image.new("L", (3, 1)).save(file, "PNG")),
}
PIECES = [*(bytes([byte]) for byte in b'\n\r\0\xff,;\t "#{}=-.09'), b"", b"nan", b"1e999", b"1e308"]
EDITS = st.lists(
    st.tuples(
        st.integers(0, 999),
        st.sampled_from([0, 0, 1, 1, 2, 5, 20, 10**6]),
        st.sampled_from(PIECES) | st.binary(max_size=3),
    ),
    min_size=1,
    max_size=4,
)
OPTIONS = st.fixed_dictionaries(
    {}, optional={"layout": st.sampled_from(["rows", "columns"]), "header": st.booleans()}
)


@pytest.mark.parametrize("name", FILES)
@settings(
    derandomize=True,
    deadline=None,
    max_examples=60,
    database=None,
)
@given(edits=EDITS, options=OPTIONS)
def test_truncated_and_altered_files(tmp_path_factory, name, edits, options):
    content = FILES[name]
    for place, length, piece in edits:
        start = place * len(content) // 1000
        content = content[:start] + piece + content[start + length :]
    folder = tmp_path_factory.mktemp("damaged")
    (folder / name).write_bytes(content)
    X.tofile(folder / "cube.img")
    np.save(folder / "whole.npy", X)
    for arguments in ([folder / name], [folder], [folder / "whole.npy", folder / name]):
        with suppress(InputError):
            data = read_data(*arguments, **options)
            assert np.isfinite(data.X).all() and data.describe()
            assert data.y is None or len(data.y) == len(data.X)
    with suppress(InputError):
        assert open_readings(folder / name, 3, **options).read().X.shape[1] == 3
    with suppress(InputError):
        source = open_signals(folder / name, 3, wavelengths=[400, 410, 420], **options)
        assert np.isfinite(source.read().usable).all()
    with suppress(InputError):
        assert read_curves(folder / name, 3, [400, 410, 420], **options).X.shape[1] == 3


def test_an_uncompressed_matlab_file_that_crashes_scipy_is_refused(tmp_path):
    content = bytearray(saved(lambda file: savemat(file, {"X": X})))
    content[content.index(X.tobytes("F")) - 8] = 0  # the values' type code, which SciPy trusts
    (tmp_path / "data.mat").write_bytes(content)
    with pytest.raises(InputError, match=r"data\.mat cannot be read"):
        read_data(tmp_path / "data.mat")
