import csv
import io
import itertools

import numpy as np
import openpyxl
import pandas as pd
import pytest

from tasksense.core.errors import InputError
from tasksense.io import body, read_data

X = np.round(np.random.default_rng(0).normal(size=(8, 6)) * 3 + [0, 0, 1500, 0, 0, 0], 4)
WORDS = ["épicéa", "red pine"] * 4
CODES = [3, 7, 7, 3] * 2
AXIS = [400.5 + 10 * band for band in range(6)]
NAMES = ["alpha", "beta", "gamma", "delta", "epsilon", "zeta"]
IDS = [f"s{row}" for row in range(8)]


def table(*columns):
    """Rows from (heading, entries) pairs; a list of headings stands for the columns of X."""
    pairs = [
        pair
        for column in columns
        for pair in (
            zip(column, X.T.tolist(), strict=True) if isinstance(column, list) else [column]
        )
    ]
    return transposed([[heading, *entries] for heading, entries in pairs])


def transposed(rows):
    return [list(column) for column in zip(*rows, strict=True)]


def as_text(rows, separator=",", decimal=".", **dialect):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator="\n", **dialect).writerows(
        [str(cell).replace(".", decimal) if isinstance(cell, float) else cell for cell in row]
        for row in rows
    )
    return text.getvalue()


@pytest.fixture
def read(tmp_path):
    def read(content, *args, **options):
        content = as_text(content) if isinstance(content, list) else content
        path = tmp_path / "data.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_data(path, *args, **options)

    return read


IN_ROWS = {
    "label first": (table(("label", WORDS), AXIS), WORDS, AXIS),
    "numeric label first": (table(("class", CODES), AXIS), CODES, AXIS),
    "numeric label last": (table(AXIS, ("classLabel", CODES)), CODES, AXIS),
    "identifiers": (table(("id", IDS), ("label", WORDS), AXIS), WORDS, AXIS),
    "numeric identifiers": (table(("Sample No.", range(1, 9)), ("kind", WORDS), AXIS), WORDS, AXIS),
    "named features": (table(NAMES, ("label", WORDS)), WORDS, None),
    "numbered features": (table(("label", CODES), [f"b{i}" for i in range(6)]), CODES, None),
    "units": (table(("label", WORDS), [f"{w} nm" for w in AXIS]), WORDS, AXIS),
}
LAYOUTS = {
    **IN_ROWS,
    **{f"{name}, transposed": (transposed(t), *rest) for name, (t, *rest) in IN_ROWS.items()},
    "classes as headings": (transposed(table(("Wavelength (nm)", WORDS), AXIS)), WORDS, AXIS),
    "codes as headings": (transposed(table(("wavenumber", CODES), AXIS)), CODES, AXIS),
    "empty corner": (transposed(table(("", WORDS), AXIS)), WORDS, AXIS),
    "index of pandas": (table(("", range(8)), AXIS, ("variety", CODES)), CODES, AXIS),
    "prefix of R": (table(("kind", WORDS), [f"X{w}" for w in AXIS]), WORDS, AXIS),
    "classes over no axis": ([WORDS, *X.T.tolist()], WORDS, None),
    "channels and codes": (table([*range(6)], (6, CODES)), CODES, None),
    "clock": (table(("t", [row / 4 for row in range(8)]), NAMES, ("label", WORDS)), WORDS, None),
    "no heading": (table(NAMES, ("", WORDS))[1:], WORDS, None),
    "no heading, codes": (table(("", range(8)), NAMES, ("", CODES))[1:], CODES, None),
}
SAVINGS = {
    "plain": as_text,
    "semicolons": lambda rows: as_text(rows, ";"),
    "decimal commas": lambda rows: as_text(rows, ";", ","),
    "quoted decimal commas": lambda rows: as_text(rows, ",", ","),
    "tabs and commas": lambda rows: as_text(rows, "\t", ","),
    "spaces": lambda rows: as_text(rows, " ", quoting=csv.QUOTE_NONNUMERIC),
    "all quoted": lambda rows: as_text(rows, quoting=csv.QUOTE_ALL),
    "padded": lambda rows: as_text(rows).replace(",", " , "),
    "crlf": lambda rows: as_text(rows).replace("\n", "\r\n"),
    "cr": lambda rows: as_text(rows).replace("\n", "\r"),
    "double spaced": lambda rows: as_text(rows).replace("\n", "\n\n"),
    "title": lambda rows: "Spectra of May, 2024\n\n" + as_text(rows),
    "padded title": lambda rows: as_text([["Report"] + [""] * (len(rows[0]) - 1), *rows]),
    "details": lambda rows: "sep=;\nGain:;2\nOperator;lab\n# note\n" + as_text(rows, ";", ","),
    "offset": lambda rows: as_text([["", *row, ""] for row in rows]),
    "footer": lambda rows: as_text([*rows, [""] * len(rows[0]), ["End of export"]]),
    "byte-order mark": lambda rows: as_text(rows).encode("utf-8-sig"),
    "utf-16": lambda rows: as_text(rows, "\t").encode("utf-16"),
    "windows": lambda rows: as_text(rows, ";", ",").encode("cp1252"),
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("saving", SAVINGS)
def test_every_saving_of_every_layout_reads_alike(read, layout, saving):
    rows, labels, axis = LAYOUTS[layout]
    data = read(SAVINGS[saving](rows))
    np.testing.assert_array_equal(data.X, X)
    assert data.y.tolist() == labels
    assert (None if data.wavelengths is None else data.wavelengths.tolist()) == axis


@pytest.mark.parametrize("layout", LAYOUTS)
def test_workbooks_read_like_text(tmp_path, layout):
    rows, labels, _ = LAYOUTS[layout]
    book = openpyxl.Workbook()
    book.active.append(["Read me"])
    sheet = book.create_sheet("spectra")
    for row in [["# Exported"], [], *rows]:
        sheet.append(row)
    book.save(tmp_path / "data.XLSX")
    data = read_data(tmp_path / "data.XLSX")
    np.testing.assert_array_equal(data.X, X)
    assert data.y.tolist() == labels


def test_two_full_sheets_need_a_choice(tmp_path):
    book = openpyxl.Workbook()
    for sheet, labels in ((book.active, WORDS), (book.create_sheet("June"), CODES)):
        for row in table(("label", labels), AXIS):
            sheet.append(row)
    book.save(tmp_path / "data.xlsx")
    with pytest.raises(InputError, match="--sheet"):
        read_data(tmp_path / "data.xlsx")
    assert read_data(tmp_path / "data.xlsx", sheet="june").y.tolist() == CODES


@pytest.mark.parametrize("turn", [list, transposed])
@pytest.mark.parametrize(
    "labels", [["NA", "None"], ["007", "7"], ["1.10", "1.1"], ["a", "A"], ['say "x", */', "=1+1"]]
)
def test_labels_stay_as_typed(read, labels, turn):
    assert read(turn(table(("label", labels * 4), AXIS))).y.tolist() == labels * 4


def test_a_stray_spelling_joins_its_class_and_is_reported(read):
    data = read(table(("LABEL", ["oak"] * 3 + ["Oak."] + ["ash"] * 4), AXIS), "label")
    assert data.y.tolist() == ["oak"] * 4 + ["ash"] * 4
    assert "'Oak.' as 'oak'" in data.describe()


def test_three_heading_rows_over_columns(read):
    codes = [1, 2] * 4
    rows = table(("Sample Number:", range(1, 9)), ("Group Code:", codes), ("cm-1", WORDS), AXIS)
    data = read(transposed(rows))
    np.testing.assert_array_equal(data.X, X)
    assert (data.y.tolist(), data.groups, data.ids.tolist()) == (WORDS, None, [*range(1, 9)])
    assert read(transposed(rows), "group code").y.tolist() == codes


@pytest.mark.parametrize("index", [False, True])
def test_columns_that_went_through_pandas(read, index):
    rows = [[*row[1:], row[0], "ok"] for row in transposed(table(("wavelength", WORDS), AXIS))]
    rows[0][-1] = "Remarks"
    data = read(pd.read_csv(io.StringIO(as_text(rows))).to_csv(index=index))
    np.testing.assert_array_equal(data.X, X)
    assert (data.y.tolist(), data.wavelengths.tolist()) == (WORDS, AXIS)


def test_numpy_text_with_its_header(read):
    text = io.StringIO()
    np.savetxt(text, np.column_stack([X, CODES]), header=" ".join([*NAMES, "label"]))
    data = read(text.getvalue())
    np.testing.assert_array_equal(data.X, X)
    assert (data.y.tolist(), data.feature_names) == (CODES, tuple(NAMES))


def test_codes_beside_fractions_are_not_features_unless_kept(read):
    rows = table(("plot", [17, 4, 90, 31, 8, 55, 2, 61]), NAMES, ("label", WORDS))
    assert read(rows).feature_names == tuple(NAMES)
    assert "'plot'" in read(rows).describe()
    assert read(rows, keep=["plot"], ignore="beta").feature_names == ("plot", "alpha", *NAMES[2:])


def test_whole_number_tables_keep_their_features(read):
    counts = np.random.default_rng(1).poisson(50, size=(8, 5))
    data = read(np.column_stack([np.arange(1, 9), counts, CODES]).tolist(), "last")
    np.testing.assert_array_equal(data.X, counts)
    assert data.y.tolist() == CODES


def test_groups_come_from_a_column(read):
    rows = table(("label", WORDS), ("tree", [1, 2, 1, 2, 3, 4, 3, 4]), AXIS)
    for turned in (rows, transposed(rows)):
        assert read(turned, groups="tree").groups.tolist() == [1, 2, 1, 2, 3, 4, 3, 4]


@pytest.mark.parametrize("labels", [["oak"] * 8, list("abcdefgh")])
def test_one_class_or_one_sample_a_class(read, labels):
    assert read(table(("wood", labels), AXIS)).y.tolist() == labels


@pytest.mark.parametrize(
    ("content", "message", "options"),
    [
        (table(("kind", WORDS), ("site", list("aabbaabb")), AXIS), "--label", {"label": "site"}),
        (table(("", range(400, 408)), NAMES)[1:], "--layout", {"layout": "columns"}),
        ("label;a;b\nx;1,234;987\ny;567;2,345\n", "--decimal", {"decimal": "."}),
        ("1,2,3\n5,3,9\n4,4,1\n", "--header", {"header": False}),
    ],
)
def test_ambiguity_names_the_option_that_settles_it(read, content, message, options):
    with pytest.raises(InputError, match=message):
        read(content)
    assert read(content, **options).X.size


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("label,a,b\nx,1.5,2\ny,1.5\nx,3,4\n", "line 3, has 2 cells"),
        ("label,a,b\nx,1.5,2\ny,1,5,2\nx,3,4\n", "line 3, has 4 cells"),
        ("label,a,b\nx,1.5,2\n\ny,(0.3),2\n", r"line 4, column 2: '\(0.3\)'"),
        ("label,400,4l0,420,430\nx,1,2,3,4\ny,2,1,5,3\n", "'4l0' stands among wavelengths"),
        ("a,b,label\n1.5,2\n1,5,y\n3,4,x\n", "line 2, has 2 cells"),
        ("label,a,b\nx,1.5,2\ny,1,5\nx,over,4\n", "line 4, column 2: 'over'"),
        ("label,a,b\n", "no rows of numbers"),
        ("\n\n", "is empty"),
    ],
)
def test_faults_are_located(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_gaps_totals_and_repeated_headings_are_left_out_and_reported(read):
    rows = table(("id", IDS), ("label", WORDS), AXIS)
    rows[2][3], rows[4][1] = "#N/A", ""
    data = read([*rows[:6], rows[0], *rows[6:], ["Total", "", *X.sum(axis=0).tolist()]])
    np.testing.assert_array_equal(data.X, np.delete(X, [1, 3], axis=0))
    assert data.ids.tolist() == ["s0", "s2", *IDS[4:]]
    for phrase in ("missing or infinite values (line 3)", "unlabelled sample (line 5)", "7, 11"):
        assert phrase in data.describe()


def test_another_encoding_is_named(read):
    content = as_text(table(("label", ["дуб", "сосна"] * 4), AXIS)).encode("cp1251")
    assert read(content, encoding="cp1251").y[0] == "дуб"
    with pytest.raises(InputError, match="--encoding"):
        read(content, encoding="utf-8")


@pytest.mark.parametrize(
    ("turn", "marks"), [*itertools.product([list, transposed], [",.", ";,", "\t.", " ."])]
)
def test_long_tables_in_many_parts(read, monkeypatch, turn, marks):
    monkeypatch.setattr(body, "PART_CHARACTERS", 70_000)
    shape = (2500, 8) if turn is list else (8, 2500)
    values = np.random.default_rng(2).normal(size=shape)
    labels = ["nan" if row == 5 else "007" if row % 2 else "two\nlines" for row in range(shape[0])]
    if marks == " .":
        labels = [label.replace("\n", "_") for label in labels]
    rows = [[*np.arange(400.5, 400 + shape[1]).tolist(), "label"]]
    rows += [[*row, label] for row, label in zip(values.tolist(), labels, strict=True)]
    data = read(as_text(turn(rows), *marks))
    np.testing.assert_allclose(data.X, values, rtol=0, atol=1e-14)
    assert data.y.tolist() == labels


@pytest.mark.parametrize(
    "content",
    [
        "\n".join(WORDS),
        "Trees\n\nlabel\n" + "\n".join(WORDS),
        ",".join(WORDS),
        as_text([["id", "wood"], *reversed([*zip(IDS, WORDS, strict=True)])], ";"),
        as_text([*zip(IDS, WORDS, strict=True), ("s99", "ash")]),
    ],
)
def test_labels_from_a_second_file(read, tmp_path, content):
    (tmp_path / "labels.txt").write_text(content, encoding="utf-8")
    assert read(table(("id", IDS), AXIS), "labels.txt").y.tolist() == WORDS


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([["label"], *zip(WORDS[:7])], "7 rows for 8 samples"),
        ([*zip([*WORDS, "épicéa"])], "9 rows for 8 samples"),
        ([*zip(IDS[:7], WORDS, strict=False)], "no row for 's7'"),
        ([["id", "a", "b"], *zip(IDS, WORDS, "xxyyxxyy", strict=True)], "labels.csv:COLUMN"),
    ],
)
def test_a_second_file_that_does_not_fit(read, tmp_path, rows, message):
    (tmp_path / "labels.csv").write_text(as_text(rows), encoding="utf-8")
    with pytest.raises(InputError, match=message):
        read(table(("id", IDS), AXIS), tmp_path / "labels.csv")


@pytest.mark.parametrize("top", ["", 'A 5" title\n\n', '"two\nlines"\n'])
@pytest.mark.parametrize(
    ("last", "outcome"),
    [
        ("", 0),
        ("\n\n", 0),
        ("Total,1,2,3\n", 0),
        ("label,400,410,420\n", 0),
        ("oak,1,,3\n", 0),
        ("oak,1,2,3", 1),
        ("oak,1,2", "has 3 cells"),
        ("oak,1,2,3,4\n", "has 5 cells"),
    ],
)
def test_a_long_plain_table_is_as_strict_as_a_short_one(read, top, last, outcome):
    values = np.round(np.random.default_rng(3).normal(size=(2500, 3)), 8)
    text = top + as_text([["label", 400, 410, 420], *(["007", *row] for row in values.tolist())])
    if isinstance(outcome, str):
        with pytest.raises(InputError, match=outcome):
            read(text + last)
    else:
        data = read(text + last)
        assert (len(data.X), data.y[0]) == (2500 + outcome, "007")
        np.testing.assert_allclose(data.X[:2500], values, rtol=1e-14)


@pytest.mark.parametrize("heading", [NAMES, AXIS])
def test_row_names_of_r_have_no_heading(read, heading):
    rows = table(("", range(1, 9)), heading, ("label", WORDS))
    np.testing.assert_array_equal(read([rows[0][1:], *rows[1:]]).X, X)


@pytest.mark.parametrize("turn", [list, transposed])
@pytest.mark.parametrize(
    ("marks", "headings"),
    [
        (",.", ["3,411.5", "3,413", "3,414.5"]),
        (";,", ["3.411,5", "3.413", "3.414,5"]),
        (";,", ["3411.5", "3413.000", "3414.5"]),
    ],
)
def test_thousands_in_wavelengths(read, turn, marks, headings):
    rows = [["label", *headings], *([w, *x] for w, x in zip(WORDS, X[:, :3].tolist(), strict=True))]
    assert read(as_text(turn(rows), *marks)).wavelengths.tolist() == [3411.5, 3413, 3414.5]


def test_labels_of_very_many_rows(read):
    data = read("a,b,label\n" + "0.5,1.5,007\n1.5,0.25,oak\n" * 60_000)
    assert data.y.tolist() == ["007", "oak"] * 60_000


def with_whole_numbers(*more):
    rng, y = np.random.default_rng(0), np.arange(60) % 3
    counts = {"minerals": 20 * y + rng.integers(70, 76, 60), "acid": rng.integers(270, 1700, 60)}
    fractions = dict(zip(NAMES, rng.uniform(size=(6, 60)).round(3), strict=True))
    return pd.DataFrame(fractions | counts | dict(more)), y


@pytest.mark.parametrize(("heading", "label"), [("target", None), ("vine", None), ("vine", "vine")])
def test_measured_whole_numbers_are_features(read, heading, label):
    features, y = with_whole_numbers()
    data = read(features.assign(**{heading: y}).to_csv(index=False), label)
    assert (data.feature_names, data.y.tolist()) == (tuple(features), y.tolist())
    np.testing.assert_array_equal(data.X, features)


def test_beside_named_labels_small_counts_are_features_and_codes_are_not(read):
    features, y = with_whole_numbers(("flaws", np.arange(60) * 7 % 4))
    codes = {"vine": np.array(list("abc"))[y], "code": 10 * y, "bottle": np.arange(60) // 2}
    data = read(features.assign(**codes).to_csv(index=False), "vine")
    assert data.feature_names == tuple(features)


@pytest.mark.parametrize(
    ("heading", "entries", "n_groups"),
    [
        ("sample", [f"s{row % 12}" for row in range(24)], 12),
        ("Sample ID", [row % 12 for row in range(24)], 12),
        ("specimen", [row // 4 for row in range(24)], 6),
        ("name", [f"s{row % 6}" for row in range(24)], 6),
        ("sample", [row % 10 if row < 20 else "" for row in range(24)], 14),
        ("sample", range(24), None),
        ("sample", ["first", "second"] * 12, None),
        ("sample", [row // 2 % 3 for row in range(24)], None),
        ("scan", [row // 2 % 6 for row in range(24)], None),
    ],
)
def test_a_repeating_sample_identifier_gives_the_groups(read, heading, entries, n_groups):
    values = np.random.default_rng(0).uniform(size=(24, 6)).round(3).tolist()
    rows = [[entry, WORDS[at % 2], *values[at]] for at, entry in enumerate(entries)]
    for layout in (rows := [[heading, "label", *AXIS], *rows]), transposed(rows):
        data = read(layout)
        assert (data.groups is None) == (n_groups is None)
        if n_groups:
            assert len(set(data.groups)) == n_groups
            assert data.groups[0] == data.groups[list(entries).index(entries[0], 1)]
            assert f"groups from '{heading}'" in data.describe()
