import re
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import tasksense


@pytest.mark.parametrize(
    ("kind", "output", "names"),
    [
        ("c", "trees.c", ["trees.c", "trees.h"]),
        ("c", "firmware", ["classifier.c", "classifier.h"]),
        ("ONNX", "trees.onnx", ["trees.onnx"]),
        ("csv", "patterns.csv", ["patterns.csv"]),
    ],
)
def test_each_format_writes_its_files(cli, trees, tmp_path, kind, output, names):
    facts = cli.succeed("export", trees.model, "--to", kind, "-o", tmp_path / output)
    assert [Path(file).name for file in facts["outputs"]] == names
    assert sorted(file.name for file in tmp_path.rglob("*.*")) == names


def test_mirror_images_follow_a_calibration_table(cli, trees, tmp_path):
    table = tmp_path / "calibration.csv"
    table.write_text("Lamp lines\nWavelength (nm);Mirror column\n630;3,5\n390;39,5\n")
    words = ("--to", "dmd", "--size", "44x6", "--calibration", table, "--preset", "alp4lib")
    cli.succeed("export", trees.model, *words, "--time-unit", 0.002, "-o", tmp_path / "dmd")
    manifest = cli.read(tmp_path / "dmd" / "manifest.csv")
    assert [row["exposure_us"] for row in manifest] == ["2000", "2000"]
    for row, pattern in zip(manifest, tasksense.load(trees.model).patterns_, strict=True):
        image = np.array(Image.open(tmp_path / "dmd" / row["file"]))
        assert (image == np.pad(np.repeat(255 * pattern[::-1], 3), 4)).all()


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--to", "dmd"], "--size"),
        (["--to", "dmd", "--size", "big"], "1024x768"),
        (["--to", "dmd", "--size", "24"], "width and a height"),
        (["--to", "dmd", "--size", "24x2", "--time-unit", 0], "above 0"),
        (["--to", "csv", "--size", "24x2"], "--to dmd"),
        (["--to", "csv", "--name", "x"], "--to c"),
        (["--to", "pdf"], "onnx"),
    ],
)
def test_bad_options_name_their_cause(cli, trees, tmp_path, words, cause):
    assert cause in cli.refuse("export", trees.model, "-o", tmp_path / "out", *words)


def test_data_is_not_taken_for_a_model(cli, trees, tmp_path):
    assert "model" in cli.refuse("export", trees.table, "--to", "csv", "-o", tmp_path / "p.csv")


def test_a_photon_budget_is_timed_by_the_light(cli, trees, tmp_path):
    model, folder = tmp_path / "model.npz", tmp_path / "dmd"
    goal = ("design", "-m", 2, "--no-compare")
    cli.succeed(*goal, trees.table, "--patterns", "binary", "--photons", 1e4, "-o", model)
    words = ("export", model, "--to", "dmd", "--size", "12x2", "-o", folder)

    def seconds():
        return [float(row["exposure_us"]) / 1e6 for row in cli.read(folder / "manifest.csv")]

    said = cli.invoke(*words).stdout
    assert min(seconds()) == pytest.approx(1e-3)
    stated = float(re.search(r"for (\S+) photons a second", said)[1])
    assert stated * sum(seconds()) == pytest.approx(1e4, rel=1e-3)
    cli.succeed(*words, "--photon-rate", 2e6)
    assert sum(seconds()) == pytest.approx(1e4 / 2e6)
    for rate, advice in (1, "fewer --photons"), (1e12, "more --photons"):
        message = cli.refuse(*words, "--preset", "alp4lib", "--photon-rate", rate)
        assert advice in message
        for end in re.search(r"--photon-rate from (\S+) to (\S+)", message).groups():
            cli.succeed(*words, "--preset", "alp4lib", "--photon-rate", end)
