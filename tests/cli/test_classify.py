import numpy as np
import pytest
from PIL import Image

import tasksense
from tasksense.rules.decision import DecisionRule


@pytest.fixture
def readings(trees):
    return tasksense.load(trees.model).sensor_.read(trees.X, 0)


def write_cube(folder, trees):
    cube = trees.X.reshape(6, 10, 12).astype("<f4")
    cube[0, 1] = np.nan
    cube.tofile(folder / "scene.img")
    fields = "samples = 10", "lines = 6", "bands = 12", "data type = 4", "interleave = bip"
    lines = "ENVI", *fields, "byte order = 0", "map info = {UTM, 1, 1, 5, 6, 30, 30, 33, North}"
    (folder / "scene.hdr").write_text("\n".join(lines))
    return folder / "scene.hdr"


def test_text_labels_come_back_as_the_same_words(cli, trees, readings, tmp_path):
    assert tasksense.load(trees.model).predict(trees.X).tolist() == trees.y.tolist()
    labels = tmp_path / "labels.csv"
    table = cli.write(tmp_path / "readings.csv", ["m1", "m2"], readings)
    for words in ([table], [trees.table, "--signals"]):
        facts = cli.succeed("classify", trees.model, *words, "-o", labels)
        assert [row["label"] for row in cli.read(labels)] == trees.y.tolist()
        assert facts["counts"] == [20, 20, 20, 0]


def test_signals_and_readings_are_never_guessed(cli, trees, tmp_path):
    assert "--signals" in cli.refuse("classify", trees.model, trees.table, "-o", tmp_path / "l.csv")


def test_rejection_probabilities_and_gaps_keep_their_rows(cli, trees, tmp_path):
    model, labels = tmp_path / "model.npz", tmp_path / "labels.csv"
    words = ("--snr-db", 20, "--false-rejection", 0.1, "--no-compare")
    cli.succeed("design", trees.table, "-m", 2, "-o", model, *words)
    classifier = tasksense.load(model)
    good = classifier.transform(classifier.class_means_[1:2])
    rows = [["a", *good[0]], ["b", "", 1.5], ["c", 1e4, -1e4]]
    table = cli.write(tmp_path / "readings.csv", ["id", "m1", "m2"], rows)
    facts = cli.succeed("classify", model, table, "-o", labels, "--probabilities")
    found = cli.read(labels)
    expected = [("a", "oak"), ("b", ""), ("c", str(classifier.reject_label_))]
    assert [(row["id"], row["label"]) for row in found] == expected
    assert float(found[0]["p(oak)"]) == pytest.approx(classifier.predict_proba_readings(good)[0, 1])
    assert facts["n_unlabelled"] == 1


def test_a_cube_becomes_a_class_map(cli, trees, tmp_path):
    cube = write_cube(tmp_path, trees)
    cli.succeed("classify", trees.model, cube, "--signals", "-o", tmp_path / "map.png")
    expected = np.arange(60) % 3 + 1
    expected[1] = 0
    assert np.fromfile(tmp_path / "map.img", np.uint8).tolist() == expected.tolist()
    assert "UTM" in (tmp_path / "map.hdr").read_text(encoding="utf-8")
    assert Image.open(tmp_path / "map.png").format == "PNG"


def test_an_interrupted_run_keeps_the_old_output(cli, trees, readings, tmp_path, monkeypatch):
    np.save(tmp_path / "readings.npy", readings)
    labels = tmp_path / "labels.csv"
    labels.write_text("old")
    predict, sizes = DecisionRule.predict, []

    def interrupted(rule, block):
        sizes.append(len(block))
        if sum(sizes) > 30:
            raise KeyboardInterrupt
        return predict(rule, block)

    monkeypatch.setattr("tasksense.core.arrays.BLOCK_VALUES", 20)
    monkeypatch.setattr(DecisionRule, "predict", interrupted)
    result = cli.invoke("classify", trees.model, tmp_path / "readings.npy", "-o", labels)
    assert (result.exit_code, max(sizes)) == (130, 10)
    assert labels.read_text() == "old"
    assert sorted(file.name for file in tmp_path.iterdir()) == ["labels.csv", "readings.npy"]


def test_recalibrating_mends_a_changed_instrument(cli, trees, readings, tmp_path):
    built = 0.4 * readings + 60
    rows = [[*row[::-1], label] for row, label in zip(built, trees.y, strict=True)]
    table = cli.write(tmp_path / "built.csv", ["m2", "m1", "tree"], rows[:30])
    words = ("recalibrate", trees.model, table, "--label", "tree", "-o", tmp_path / "new.npz")
    facts = cli.succeed(*words)
    old, new = tasksense.load(trees.model), tasksense.load(tmp_path / "new.npz")
    assert facts["n_wrong_before"] == (old.predict_readings(built[:30]) != trees.y[:30]).sum() > 0
    assert new.predict_readings(built[30:]).tolist() == trees.y[30:].tolist()
    assert np.array_equal(new.patterns_, old.patterns_)
    words_for_signals = ("classify", tmp_path / "new.npz", trees.table, "--signals")
    assert cli.succeed(*words_for_signals, "-o", tmp_path / "l.csv")["counts"] == [20, 20, 20, 0]
    cli.write(table, ["m1", "m2", "tree"], [*rows[:30], [1.5, 2.5, "ash"]])
    assert "'ash'" in cli.refuse(*words)


def test_no_output_replaces_an_input(cli, trees, readings, tmp_path):
    cube, model = write_cube(tmp_path, trees), tmp_path / "model.npz"
    model.write_bytes(trees.model.read_bytes())
    table = cli.write(tmp_path / "readings.csv", ["m1", "m2"], readings)
    labels = cli.write(tmp_path / "y.csv", ["tree"], trees.y[:, None])
    calibration = cli.write(tmp_path / "mapping.csv", ["column", "wavelength"], [[0, 1], [9, 2]])
    (tmp_path / "alias.csv").hardlink_to(table)
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    for *words, output in (
        ("classify", model, table, table),
        ("classify", model, table, tmp_path / "alias.csv"),
        ("classify", model, table, tmp_path / "new" / ".." / "readings.csv"),
        ("classify", model, cube, "--signals", tmp_path / "scene.png"),
        ("design", cube, "-m", 1, tmp_path / "scene.img"),
        ("design", table, "-m", 1, "--label", "y.csv:tree", labels),
        ("design", trees.table, "-m", 1, "--costs", labels, labels),
        ("design", tmp_path, "-m", 1, tmp_path / "oak" / "1.png"),
        ("recalibrate", model, table, "--label", labels, model),
        ("export", model, "--to", "onnx", model),
        ("export", model, "--to", "dmd", "--size", "24x2", "--calibration", calibration, tmp_path),
    ):
        assert "the input" in cli.refuse(*words, "-o", output)
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before


def test_a_folder_of_spectra_from_design_to_labels(cli, trees, tmp_path):
    for index, (label, signal) in enumerate(zip(np.arange(60) % 3, trees.X, strict=True)):
        folder = tmp_path / ("new" if index >= 54 else f"known/tree{label}")
        folder.mkdir(parents=True, exist_ok=True)
        axis = trees.wavelengths + index % 5
        rows = np.column_stack([axis, 1e4 / axis, signal, signal + 3])[:: (-1) ** index]
        cli.write(folder / f"{index}.csv", ["nm", "cm-1", "Reflectance", "Absorbance"], rows)
    model, labels = tmp_path / "model.npz", tmp_path / "labels.csv"
    design = ("design", tmp_path / "known", "-m", 2, "-o", model, "--snr-db", 30, "--no-compare")
    assert "--axis" in cli.refuse(*design)
    settled = ("--axis", "nm", "--signal", "reflectance")
    assert cli.succeed(*design, *settled)["data"]["class_counts"] == [18, 18, 18]
    cli.succeed("classify", model, tmp_path / "new", "--signals", "-o", labels, *settled)
    expected = [{"id": f"{index}.csv", "label": f"tree{index % 3}"} for index in range(54, 60)]
    assert cli.read(labels) == expected


def test_a_model_may_have_any_suffix(cli, trees, tmp_path):
    (model := tmp_path / "trees.model").write_bytes(trees.model.read_bytes())
    facts = cli.succeed("classify", model, trees.table, "--signals", "-o", tmp_path / "labels.csv")
    assert facts["n_samples"] == 60
