import numpy as np
import pandas as pd
import pytest
from spectral.io import envi

from tasksense.core import arrays
from tasksense.core.errors import InputError
from tasksense.io import body, open_readings, open_signals, read_curves

R = np.round(np.random.default_rng(0).normal(size=(12, 4)), 5)
AXIS = np.array([400.0, 410.0, 420.0, 430.0])
FRAME = pd.DataFrame(R, columns=["m1", "m2", "m3", "m4"])
IDS = [f"s{row}" for row in range(12)]


@pytest.fixture
def file(tmp_path):
    def file(text):
        (tmp_path / "data.csv").write_text(text, encoding="utf-8")
        return tmp_path / "data.csv"

    return file


SAVINGS = {
    "bare": lambda f: f.to_csv(header=False, index=False),
    "headed": lambda f: f.to_csv(index=False),
    "indexed": lambda f: f.to_csv(),
    "numbered": lambda f: f.set_axis(range(f.shape[1]), axis=1).to_csv(),
    "counted": lambda f: f.to_csv(header=False),
    "named rows": lambda f: f.set_axis(IDS[: len(f)]).to_csv(header=False, sep=";", decimal=","),
    "stray label": lambda f: f.assign(label=7).to_csv(index=False),
    "stray code": lambda f: f.assign(label=7).to_csv(index=False, header=False),
    "stray word": lambda f: f.assign(label="oak").to_csv(index=False, header=False),
    "shuffled": lambda f: f.iloc[:, ::-1].assign(volts=0.5).to_csv(index=False),
    "spaces": lambda f: f.to_csv(header=False, index=False, sep=" "),
}


@pytest.mark.parametrize("saving", SAVINGS)
@pytest.mark.parametrize("shape", [(12, 4), (4, 4), (2, 4), (1, 4), (12, 2), (12, 1), (1, 1)])
def test_readings_in_every_form(file, saving, shape):
    text = SAVINGS[saving](FRAME.iloc[: shape[0], : shape[1]])
    np.testing.assert_array_equal(
        open_readings(file(text), shape[1]).read().X, R[: shape[0], : shape[1]]
    )


@pytest.mark.parametrize("first", [[5, 9, 14, 20], [1000, 2000, 3000, 4000]])
def test_an_unusual_first_reading_is_no_heading(file, first):
    counts = np.vstack([first, np.random.default_rng(1).poisson(9, (11, 4))])
    text = pd.DataFrame(counts).to_csv(header=False, index=False)
    np.testing.assert_array_equal(open_readings(file(text), 4).read().X, counts)


def test_a_drifting_reading_is_no_wavelength(file):
    drift = np.column_stack([np.arange(12) * 2.5 + 400, R[:, 1:]])
    text = pd.DataFrame(drift).to_csv(header=False, index=False)
    np.testing.assert_array_equal(open_readings(file(text), 4).read().X, drift)


def test_one_reading_as_a_column_or_a_vector(file, tmp_path):
    np.save(tmp_path / "r.npy", R[0])
    for path in (file("\n".join(map(str, R[0]))), tmp_path / "r.npy"):
        np.testing.assert_array_equal(open_readings(path, 4).read().X, R[:1])


def test_wrong_widths_name_the_remedy(file):
    with pytest.raises(InputError, match="--layout columns"):
        open_readings(file(FRAME.T.to_csv(header=False, index=False)), 4)
    with pytest.raises(InputError, match="3 values a sample"):
        open_readings(file(FRAME.iloc[:, :3].to_csv(header=False)), 4)
    path = file(FRAME.T.to_csv(header=False, index=False))
    np.testing.assert_array_equal(open_readings(path, 4, layout="columns").read().X, R)


def test_rows_with_gaps_keep_their_place(file):
    frame = FRAME.copy()
    frame.iloc[0, 1] = frame.iloc[5] = np.nan
    for saving in ("bare", "headed", "named rows"):
        source = open_readings(file(SAVINGS[saving](frame)), 4)
        block = source.read()
        assert np.flatnonzero(~block.valid).tolist() == [0, 5]
        np.testing.assert_array_equal(block.usable, np.delete(R, [0, 5], axis=0))
        assert "no label for 2 samples" in source.describe().lower()


def test_a_failed_row_is_an_error_not_a_skipped_line(file):
    for text in ("a,b\nerror,error\n1.5,2\n3,4\n", "1.5,2\ntimeout\n3,4\n"):
        with pytest.raises(InputError, match="line 2"):
            open_readings(file(text), 2).read()


def test_long_files_stream_in_bounded_blocks(file, monkeypatch):
    monkeypatch.setattr(body, "PART_CHARACTERS", 70_000)
    values = np.random.default_rng(2).normal(size=(5000, 4))
    frame = pd.DataFrame(values, index=[f"{row:06}" for row in range(5000)])
    blocks = list(open_readings(file(frame.to_csv()), 4).blocks())
    assert max(len(block.X) for block in blocks) < 1000
    np.testing.assert_allclose(np.concatenate([block.X for block in blocks]), values, atol=1e-14)
    assert np.concatenate([block.ids for block in blocks]).tolist() == frame.index.tolist()


@pytest.mark.parametrize("transpose", [False, True])
@pytest.mark.parametrize("factor", [1, 1e-3])
def test_signals_are_lined_up_by_wavelength(file, transpose, factor):
    frame = pd.DataFrame(R, IDS, factor * (AXIS + 0.1)).assign(extra=1.5).iloc[:, ::-1]
    frame = frame.rename(columns={"extra": factor * 440.1})
    text = frame.T.to_csv(index_label="wavelength") if transpose else frame.to_csv()
    block = open_signals(file(text), 4, wavelengths=AXIS).read()
    np.testing.assert_array_equal(block.X, R)
    assert block.ids.tolist() == IDS


def test_other_wavelengths_are_refused(file):
    path = file(pd.DataFrame(R, columns=AXIS + 5).to_csv(index=False))
    with pytest.raises(InputError, match="not the model's"):
        open_signals(path, 4, wavelengths=AXIS)


def test_signals_are_lined_up_by_name(file):
    names = ["red", "green", "blue", "time"]
    path = file(FRAME.set_axis(names, axis=1).iloc[:, ::-1].assign(mass=2.5).to_csv(index=False))
    np.testing.assert_array_equal(open_signals(path, 4, feature_names=names).read().X, R)
    with pytest.raises(InputError, match="lacks the model's columns 'nir'"):
        open_signals(path, 4, feature_names=[*names[:3], "nir"])


def test_cubes_stream_with_their_bad_bands(tmp_path, monkeypatch):
    monkeypatch.setattr(arrays, "BLOCK_VALUES", 16)
    cube = R.reshape(3, 4, 4).copy()
    cube[..., 1] = np.nan
    envi.save_image(str(tmp_path / "c.hdr"), cube, interleave="bil", metadata={"bbl": [1, 0, 1, 1]})
    good = np.array([True, False, True, True])
    source = open_signals(tmp_path / "c.hdr", 4, good_features=good)
    assert [len(block.X) for block in source.blocks()] == [4, 4, 4]
    np.testing.assert_array_equal(source.read().X, R * good)
    with pytest.raises(InputError, match="bands 2 as bad"):
        open_signals(tmp_path / "c.hdr", 4)
    np.save(tmp_path / "c.npy", cube)
    with pytest.raises(InputError, match="empty column or band"):
        open_signals(tmp_path / "c.npy", 4).read()


@pytest.mark.parametrize(
    "text",
    [
        "nm,rise,fall\n390,0,1\n415,0.5,0.5\n440,1,0\n",
        "x;rise;fall\n0,39;0;1\n0,415;0,5;0,5\n0,44;1;0\n",
        "filter,440,415,390\nrise,1,0.5,0\nfall,0,0.5,1\n",
    ],
)
def test_filter_curves_are_interpolated(file, text):
    curves = read_curves(file(text), 4, AXIS)
    np.testing.assert_allclose(curves.X, [[0.2, 0.4, 0.6, 0.8], [0.8, 0.6, 0.4, 0.2]])
    assert curves.ids.tolist() == ["rise", "fall"]
    with pytest.raises(InputError, match="Extend the curves"):
        read_curves(file(text), 4, AXIS + 30)


@pytest.mark.parametrize(
    "text", ["0.1\n0.3\n0.9\n0.4\n", "0.1,0.3,0.9,0.4\n", "400 0.1\n401 0.3\n402 0.9\n403 0.4\n"]
)
def test_a_response_without_headings(file, text):
    assert read_curves(file(text), 4).X.tolist() == [[0.1, 0.3, 0.9, 0.4]]


def test_a_row_of_totals_is_no_filter(file):
    text = "filter,400,450,500\nblue,0.9,0.5,0.1\nred,0.1,0.4,0.8\nTotal,401,450.9,500.9\n"
    assert read_curves(file(text), 2, [400, 500]).X.tolist() == [[0.9, 0.1], [0.1, 0.8]]


@pytest.mark.parametrize(
    ("text", "width"),
    [
        ("id,m1,m2\nr1,0.9,\nr2,1.5,2\nr3,3,4\n", 2),
        ("r1,0.9,\nr2,1.5,2\nr3,3,4\n", 2),
        ("id,m1,m2,m3,m4\nr1,0.9,,,\nr2,1.5,2,3,4\nr3,3,4,1,2\n", 4),
    ],
)
def test_a_first_reading_with_gaps_is_no_setting(file, text, width):
    block = open_readings(file(text), width).read()
    assert (block.ids.tolist(), block.valid.tolist()) == (["r1", "r2", "r3"], [False, True, True])
