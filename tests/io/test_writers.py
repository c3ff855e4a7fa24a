import csv
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from spectral.io import envi

from tasksense.core import arrays
from tasksense.core.errors import InputError
from tasksense.io import Block, class_map_writer, label_writer, open_signals, read_data, write_csv

CLASSES = ["=1+1", 'a "b", {c} */', "épicéa 松", "_$x^$"]
MAP_INFO = "{UTM, 1, 1, 380952.37, 5820372.35, 30, 30, 33, North, WGS-84, units=Meters}"
SYSTEM = '{PROJCS["UTM_33N",GEOGCS["WGS_84",SPHEROID["WGS_84",6378137.0,298.257223563]]]}'


def rows_of(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.reader(file))


def test_formulas_stay_text_and_numbers_stay_numbers(tmp_path):
    write_csv(tmp_path / "t.csv", ["@a"], [["-1+A1"], ["+x"], [" =2"], ["-1.5e3"], [-2], ["a=b"]])
    cells = [row[0] for row in rows_of(tmp_path / "t.csv")]
    assert cells == ["'@a", "'-1+A1", "'+x", "' =2", "-1.5e3", "-2", "a=b"]


def test_labels_keep_their_rows(tmp_path):
    block = Block(np.zeros((3, 1)), np.array([True, False, True]), np.array(["=a", "b", "c"]))
    with label_writer(tmp_path / "out.csv", CLASSES[:2], probabilities=True) as write:
        write(block, [1, 0], [[0.25, 0.75], [1, 1e-30]])
        write(Block(np.zeros((1, 1)), np.array([False]), np.array(["d"])), [], [])
    assert rows_of(tmp_path / "out.csv") == [
        ["id", "label", "p(=1+1)", f"p({CLASSES[1]})"],
        ["'=a", CLASSES[1], "0.25", "0.75"],
        ["b", "", "", ""],
        ["c", "'=1+1", "1", "1e-30"],
        ["d", "", "", ""],
    ]


@pytest.fixture
def cube(tmp_path, monkeypatch):
    monkeypatch.setattr(arrays, "BLOCK_VALUES", 20)
    values = np.random.default_rng(0).normal(size=(3, 5, 4))
    values[1, 2] = np.nan
    envi.save_image(str(tmp_path / "cube.hdr"), values)
    with (tmp_path / "cube.hdr").open("a") as header:
        header.write(f"map info = {MAP_INFO}\ncoordinate system string = {SYSTEM}\n")
    return open_signals(tmp_path / "cube.hdr", 4), values


def write_map(path, source, classes=CLASSES):
    with class_map_writer(path, source.scene, classes) as write:
        for block in source.blocks():
            write(block, block.usable.argmax(axis=1))


def test_class_map_as_envi_and_as_picture(tmp_path, cube):
    source, values = cube
    codes = np.where(np.isnan(values[..., 0]), 0, values.argmax(axis=2) + 1)
    for _ in range(2):  # an earlier map may be replaced
        write_map(tmp_path / "map.png", source)
    written = envi.open(str(tmp_path / "map.hdr"))
    np.testing.assert_array_equal(written.read_band(0), codes)
    names = ["Unclassified", "=1+1", 'a "b"， ｛c｝ */', *CLASSES[2:]]
    assert written.metadata["class names"] == names
    header = (tmp_path / "map.hdr").read_text(encoding="utf-8")
    assert MAP_INFO in header and SYSTEM in header
    assert read_data(tmp_path / "cube.hdr", "map.hdr").y.tolist() == [
        names[c] for c in codes.flat if c
    ]
    colours = np.array(written.metadata["class lookup"], dtype=int).reshape(-1, 3)
    picture, zoom = np.asarray(Image.open(tmp_path / "map.png")), 512 // 5
    np.testing.assert_array_equal(picture[: 3 * zoom : zoom, : 5 * zoom : zoom], colours[codes])
    legend = {tuple(colour) for colour in picture[:, 5 * zoom :].reshape(-1, 3)}
    assert {tuple(colour) for colour in colours} <= legend


def test_more_classes_than_a_byte_holds(tmp_path, cube):
    with class_map_writer(tmp_path / "map", cube[0].scene, range(300)) as write:
        for block in cube[0].blocks():
            write(block, np.full(len(block.usable), 299))
    assert envi.open(str(tmp_path / "map.hdr")).read_band(0).max() == 300


def test_a_class_map_never_replaces_its_cube(tmp_path, cube):
    with pytest.raises(InputError, match="would replace"):
        write_map(tmp_path / "cube.png", cube[0])


def test_an_interrupted_run_leaves_the_folder_as_it_was(tmp_path, cube):
    (tmp_path / "out.csv").write_text("old")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    for writer in (
        label_writer(tmp_path / "out.csv", CLASSES),
        class_map_writer(tmp_path / "map", cube[0].scene, CLASSES),
    ):
        with pytest.raises(KeyboardInterrupt), writer as write:
            write(next(cube[0].blocks()), [0] * 5)
            raise KeyboardInterrupt
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_no_header_line_is_too_long_for_gdal(tmp_path, cube):
    names = [f"{'Überflutete Wiese ' * 3}{number}" for number in range(255)]
    points = ", ".join(f"{number}.123456" for number in range(2000))
    fields = {**cube[0].scene.map_fields, "geo points": f"{{{points}}}"}
    with class_map_writer(
        tmp_path / "map", replace(cube[0].scene, map_fields=fields), names
    ) as write:
        for block in cube[0].blocks():
            write(block, np.full(len(block.usable), 254))
    header = (tmp_path / "map.hdr").read_bytes()
    assert max(map(len, header.splitlines())) < 10_000
    assert MAP_INFO.encode() in header
    written = envi.read_envi_header(str(tmp_path / "map.hdr"))
    assert (written["class names"][1:], written["geo points"]) == (names, points.split(", "))
    assert set(read_data(tmp_path / "cube.hdr", "map.hdr").y) == {names[-1]}
