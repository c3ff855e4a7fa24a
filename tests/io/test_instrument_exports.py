"""Tables as spectrometers write them: other columns beside the signal, and text around it."""

import numpy as np
import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tasksense.core.errors import InputError
from tasksense.io import open_signals, read_curves, read_data

AXIS = np.round(512.5 + 1.75 * np.arange(20), 2)
SHIFT = np.round(1e7 / 500 - 1e7 / AXIS, 3)
X, DARK, WHITE, RAW = np.random.default_rng(0).uniform(1, 900, size=(4, 4, 20)).round(3)
PIXELS = np.arange(20)


def columns(*pairs, titled=True):
    """Rows from (title, values) pairs."""
    rows = zip(*([title, *np.asarray(values).tolist()] for title, values in pairs), strict=True)
    return [list(row) for row in rows][not titled :]


def long_form(titles, key, by_axis=False):
    order = sorted(np.ndindex(X.shape), key=lambda at: at[::-1] if by_axis else at)
    return [titles] * bool(titles) + [[*key(n), AXIS[p].item(), X[n, p].item()] for n, p in order]


def as_text(rows, marks=",."):
    def cell(value):
        return str(value).replace(".", marks[1]) if isinstance(value, float) else str(value)

    lines = (row if isinstance(row, str) else marks[0].join(map(cell, row)) for row in rows)
    return "\n".join(lines) + "\n"


@pytest.fixture
def read(tmp_path):
    def read(rows, *args, **options):
        (tmp_path / "scan.txt").write_text(as_text(rows), encoding="utf-8")
        return read_data(tmp_path / "scan.txt", *args, **options)

    return read


ONE = {
    "bare": columns(("", AXIS), ("", X[0]), titled=False),
    "titled": columns(("wavelength", AXIS), ("intensity", X[0])),
    "units": [["Wave", "Scope"], *columns(("[nm]", AXIS), ("[counts]", X[0]))],
    "pixels first": columns(("Pixel", PIXELS), ("Wavelength (nm)", AXIS), ("Counts", X[0])),
    "pixels, untitled": columns(("", PIXELS + 1), ("", AXIS), ("", X[0]), titled=False),
    "pixels second": columns(("nm", AXIS), ("px", PIXELS), ("Absorbance (AU)", X[0])),
    "references": columns(("nm", AXIS), ("Dark", DARK[0]), ("Ref", WHITE[0]), ("Sample", X[0])),
    "ratio": columns(("nm", AXIS), ("%T", X[0]), ("raw", RAW[0]), ("white", WHITE[0])),
    "spread": columns(("Wellenzahl", AXIS), ("Mean", X[0]), ("Std Dev", DARK[0])),
    "in rows": [["nm", *AXIS.tolist()], ["Dark", *DARK[0].tolist()], ["Signal", *X[0].tolist()]],
    "notes to the left": [
        [*({4: ["Part", "F-12"], 6: ["Thickness", 2.5]}.get(at, ["", ""])), *row]
        for at, row in enumerate(columns(("nm", AXIS), ("Reflectance", X[0])))
    ],
    "notes to the right": [
        row + {3: ["", "lamp changed"], 9: ["spike"]}.get(at, [])
        for at, row in enumerate(columns(("nm", AXIS), ("Reflectance", X[0])))
    ],
}
MANY = {
    "files as titles": columns(
        ("Wavelength", AXIS), *((f"L{n + 300}.asd", X[n]) for n in range(4))
    ),
    "units": [
        ["x", *(f"spot {n}" for n in range(4))],
        ["Integration time", 10, 10, 20, 20],
        *columns(("1/cm", AXIS), *(("CCD cts", x) for x in X)),
    ],
    "references": columns(
        ("nm", AXIS), ("Dark", DARK[0]), ("Reference", WHITE[0]), *zip("1234", X, strict=True)
    ),
    "pairs": [
        [name for n in range(4) for name in (f"leaf {n}", "")],
        *columns(*(pair for x in X for pair in (("Wavelength (nm)", AXIS), ("Abs", x)))),
    ],
    "bare pairs": columns(*(pair for x in X for pair in (("", AXIS), ("", x))), titled=False),
    "stacked": [row for x in X for row in [*columns(("nm", AXIS), ("counts", x)), ""]],
    "series": long_form([], lambda n: [7.5 * n]),
    "map": long_form(["#X", "#Y", "#Wave", "#Intensity"], lambda n: divmod(n, 2)),
    "melted": long_form(["id", "wavelength", "value"], lambda n: [f"s{n}"], by_axis=True),
    "blocks": [
        [f"{stem}_{place}" for stem in ("raw", "refl", "white") for place in AXIS],
        *np.hstack([RAW, X, WHITE]).tolist(),
    ],
}
ABOVE = [
    [],
    ["Data from a bench", "", "Integration time (s): 0.1", ">>>>>Begin Spectral Data<<<<<"],
    [["TITLE", ""], ["DATA TYPE", "RAMAN"], ["NPOINTS", 20], "XYDATA"],
    ["UV ASCII 1.0", "-1", "A.ASC", "416.5", "1", "#GR", "NM", "0.5", "20", "#DATA"],
    [["Version", "1.2"], ["Coefficients", 350.1, 0.37, 1e-5, 0.0], ["Exposure", 250], ""],
    ["#Acquisition time (s)=\t10", "#Laser=\t532 nm"],
]
BELOW = [
    [],
    [">>>>>End Spectral Data<<<<<"],
    ["", "[Notes]", ["Specimen", ""], ["Exposure", "30 s"], ["Offset", 2.0]],
    ["", "Log", "10:00:01 lamp on", "10:00:05 scan 1 of 3 done"],
]


@pytest.mark.parametrize("layout", [*(f"one: {k}" for k in ONE), *(f"many: {k}" for k in MANY)])
@settings(derandomize=True, deadline=None, max_examples=20, database=None)
@given(
    above=st.sampled_from(ABOVE),
    below=st.sampled_from(BELOW),
    marks=st.sampled_from([",.", ";,", "\t.", "\t,"]),
    trailing=st.booleans(),
)
def test_text_around_a_layout_changes_nothing(
    tmp_path_factory, layout, above, below, marks, trailing
):
    count, name = layout.split(": ")
    rows = (ONE if count == "one" else MANY)[name]
    rows = [row if isinstance(row, str) else row + [""] * trailing for row in rows]
    path = tmp_path_factory.mktemp("export") / "scan.txt"
    path.write_text(as_text(above + rows + below, marks), encoding="utf-8")
    data = read_data(path)
    np.testing.assert_array_equal(data.X, X[:1] if count == "one" else X)
    np.testing.assert_array_equal(data.wavelengths, AXIS)
    assert data.y is None


def test_what_is_left_out_is_reported(read):
    said = read([*ONE["references"], *BELOW[2]]).describe()
    assert "left out 'Dark', 'Ref'" in said
    assert "line 23, 24, 25, 26" in said


def test_uncalibrated_pixels_are_left_out_and_a_raman_shift_is_the_axis(read):
    axes = [("Pixel", PIXELS), ("Wavelength", AXIS), ("Raman Shift", SHIFT)]
    rows = columns(*axes, ("Raw data #1", RAW[0]), ("Dark Subtracted #1", X[0]))
    for row in (rows[1], rows[-1]):
        row[1:3] = " ", " "
    data = read(rows)
    np.testing.assert_array_equal(data.X, X[:1, 1:-1])
    np.testing.assert_array_equal(data.wavelengths, SHIFT[1:-1])
    data = read(rows, axis="wavelength", signal="raw data")
    np.testing.assert_array_equal(data.X, RAW[:1, 1:-1])
    np.testing.assert_array_equal(data.wavelengths, AXIS[1:-1])


TWO_AXES = [("Wavelength", AXIS), ("Wavenumber", np.round(1e7 / AXIS, 3)), ("Counts", X[0])]
DARK_ROAST = columns(("nm", AXIS), ("dark", X[0]), ("light", X[1]))


@pytest.mark.parametrize(
    ("rows", "message", "options", "expected"),
    [
        (columns(*TWO_AXES), "'Wavelength', 'Wavenumber'.*--axis", {"axis": "wavelength"}, X[:1]),
        (columns(*TWO_AXES, titled=False), "'column 2'.*--axis", {"axis": "column 1"}, X[:1]),
        (
            columns(("nm", AXIS), ("Transmittance", RAW[0]), ("Absorbance", X[0])),
            "'Transmittance', 'Absorbance'.*--signal",
            {"signal": "absorbance"},
            X[:1],
        ),
        (DARK_ROAST, "--keep", {"keep": "dark"}, X[:2]),
        (DARK_ROAST, "--signal", {"signal": "light"}, X[1:2]),
        (
            [[*AXIS.tolist()] * 2, *np.hstack([RAW, X]).tolist()],
            "'block 1', 'block 2'.*--signal",
            {"signal": "block 2"},
            X,
        ),
        ([*ONE["titled"], "Peaks", [530.0, 12.5]], "line 22.*--lines", {"lines": "1-21"}, X[:1]),
    ],
)
def test_two_readings_are_shown_with_the_option_that_settles_them(
    read, rows, message, options, expected
):
    with pytest.raises(InputError, match=message):
        read(rows)
    data = read(rows, **options)
    np.testing.assert_array_equal(data.X, expected)
    np.testing.assert_array_equal(data.wavelengths, AXIS)


@pytest.mark.parametrize(
    "classes",
    [
        ["raw", "cooked"] * 2,
        ["dark", "white"] * 2,
        ["red", "white", "green", "blue"],
        ["white oak", "raw pine", "dark ash", "raw elm"],
    ],
)
def test_classes_may_have_the_names_of_quantities(read, classes):
    assert read(columns(("nm", AXIS), *zip(classes, X, strict=True))).y.tolist() == classes


@pytest.mark.parametrize("by_axis", [False, True])
def test_the_long_form_keeps_labels_and_identifiers(read, by_axis):
    titles = ["sample", "kind", "Raman shift", "intensity"]
    rows = long_form(titles, lambda n: [f"s{n}", "oak" if n % 2 else "ash"], by_axis)
    data = read(rows)
    np.testing.assert_array_equal(data.X, X)
    assert (data.y.tolist(), data.ids.tolist()) == (["ash", "oak"] * 2, ["s0", "s1", "s2", "s3"])


def test_labels_must_stay_the_same_along_a_spectrum(read):
    rows = long_form(["label", "nm", "counts"], lambda n: ["oak" if n % 2 else "ash"])
    rows[3][0] = "Ash."
    assert read(rows).y.tolist() == ["ash", "oak"] * 2
    rows[3][0] = "oak"
    with pytest.raises(InputError, match="line 4, has another label"):
        read(rows)


def test_the_axis_need_not_be_the_first_column(read):
    rows = columns(*zip(["oak", "ash"] * 2, X, strict=True), ("label", AXIS))
    data = read([["a", "b", "c", "d", "id"], *rows])
    np.testing.assert_array_equal(data.X, X)
    assert data.y.tolist() == ["oak", "ash"] * 2


def test_a_damaged_first_wavelength_is_not_taken_for_a_setting(read):
    rows = columns(("nm", AXIS), ("oak", X[0]), ("ash", X[1]))
    rows[1][0] = "about 512.5"
    with pytest.raises(InputError, match="stands among wavelengths, in row 2"):
        read(rows)


def test_a_gap_in_a_table_sorted_by_its_axis_is_refused(read):
    rows = MANY["melted"]
    with pytest.raises(InputError, match="Sort the lines"):
        read(rows[:10] + rows[11:])


def test_pairs_on_axes_that_differ_are_resampled(read):
    data = read(columns(("nm", AXIS), ("a1", 2 * AXIS), ("nm", AXIS + 0.5), ("a2", AXIS + 0.5)))
    np.testing.assert_allclose(data.wavelengths[[0, -1]], [AXIS[0] + 0.5, AXIS[-1]])
    np.testing.assert_allclose(data.X, [2 * data.wavelengths, data.wavelengths])


@pytest.mark.parametrize("flags", [["", "class"], ["meta", "class", *[""] * 20]])
def test_rows_of_types_and_flags_name_the_labels(read, flags):
    rows = [[f"m{n // 2}", n % 2, *X[n].tolist()] for n in range(4)]
    data = read([["site", "grade", *AXIS.tolist()], ["d", "d", *"c" * 20], flags, *rows])
    np.testing.assert_array_equal(data.X, X)
    assert data.y.tolist() == [0, 1, 0, 1]


def test_a_damaged_row_is_not_taken_for_a_setting_or_a_note(read):
    for line, cells in ((2, [512.5]), (9, [524.75]), (21, [545.75]), (21, [545.75, "over"])):
        rows = list(ONE["titled"])
        rows[line - 1] = cells
        with pytest.raises(InputError, match=f"line {line},"):
            read(rows)


def test_one_spectrum_is_resampled_onto_the_axis_of_a_model(tmp_path):
    (tmp_path / "a.txt").write_text(as_text(columns(("nm", AXIS[::-1]), ("counts", AXIS[::-1]))))
    axis = AXIS[1:-1] + 0.8
    block = open_signals(tmp_path / "a.txt", 18, wavelengths=axis).read()
    np.testing.assert_allclose(block.X, [axis])


@pytest.mark.parametrize("titles", [("T (%)", "OD"), ("% Transmission",), ("Optical density",)])
def test_a_filter_sheet_gives_shares_of_light(tmp_path, titles):
    shares = X[0] / 1000
    values = [100 * shares if "%" in title else -np.log10(shares) for title in titles]
    book = openpyxl.Workbook()
    for at, row in enumerate(columns(("nm", AXIS), *zip(titles, values, strict=True))):
        book.active.append([{3: "Lot 7", 5: "Made in May"}.get(at), None, *row])
    book.save(tmp_path / "filter.xlsx")
    np.testing.assert_allclose(read_curves(tmp_path / "filter.xlsx", 20, AXIS).X, [shares])
