import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from synthetic import blobs, bright_classes

from tasksense import CompressiveClassifier, InputError, Instrument, export_c, open_model, plan

X, Y = blobs(30)


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    table = pd.DataFrame(X, columns=list("abcdefghij"))
    timed = Instrument(noise_variance=0.1, total_time=3.0, overhead=0.25)
    path = tmp_path_factory.mktemp("saved") / "model.npz"
    fitted = CompressiveClassifier(2, timed, 0).fit(table, Y)
    fitted.save(path)
    return fitted, table, path


def test_classifying_and_exporting_import_no_scikit_learn(saved, tmp_path):
    np.save(tmp_path / "readings.npy", np.zeros((3, 2)))
    program = (
        "import sys; from tasksense.cli.app import app\n"
        "for words in ('classify readings.npy -o labels.csv', 'export --to c -o sorter.c'):\n"
        "    command, *rest = words.split()\n"
        "    app([command, sys.argv[1], *rest], standalone_mode=False)\n"
        "sys.exit('sklearn' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program, saved[2]], cwd=tmp_path, check=True)
    assert (tmp_path / "labels.csv").exists() and (tmp_path / "sorter.c").exists()


def test_an_opened_model_takes_columns_by_name(saved):
    fitted, table, path = saved
    model = open_model(path)
    np.testing.assert_array_equal(
        model.predict_proba(table.iloc[:, ::-1]), fitted.predict_proba(table)
    )
    with pytest.raises(InputError, match="lacks"):
        model.predict(table.iloc[:, 1:])


def test_a_fixed_run_plays_each_pattern_and_decides_as_a_batch_does(saved):
    fitted = saved[0]
    run, readings = fitted.start(), []
    while not run.done:
        assert run.label is None
        with pytest.raises(InputError, match="again"):
            run.update(np.nan)
        pattern, exposure = run.request()
        readings.append(exposure * pattern @ X[-1])
        run.update(readings[-1])
    assert (run.label, run.n_steps, run.cost) == (Y[-1], 2, pytest.approx(3.0))
    np.testing.assert_array_equal(run.probabilities, fitted.predict_proba_readings([readings])[0])
    with pytest.raises(InputError, match="ended"):
        run.request()


def test_the_plan_of_a_class_model_can_be_used_and_exported(tmp_path):
    classes = bright_classes()
    model = plan(classes, ["a", "b", "c"], 0.05, Instrument(noise_variance=0.5), None, 0).classifier
    assert model.predict(classes.means).tolist() == ["a", "b", "c"]
    assert '"b"' in export_c(model, tmp_path / "sorter.c")[0].read_text()
