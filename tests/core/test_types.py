from pathlib import Path

from mypy import api

import tasksense

PROGRAM = """
import tasksense
reveal_type(tasksense.Instrument())
reveal_type(tasksense.load("model.npz"))
reveal_type(tasksense.open_model("model.npz"))
"""


def test_type_checkers_see_the_real_types(tmp_path):
    flags = ["--follow-imports=silent", "--ignore-missing-imports", "--no-site-packages"]
    source = Path(tasksense.__file__).parents[1]
    (tmp_path / "mypy.ini").write_text(f"[mypy]\nmypy_path = {source}\ncache_dir = {tmp_path}\n")
    report = api.run([*flags, "--config-file", str(tmp_path / "mypy.ini"), "-c", PROGRAM])[0]
    instrument, loaded, opened = report.splitlines()[:3]
    assert "instrument.Instrument" in instrument
    assert "CompressiveClassifier" in loaded and "AdaptiveClassifier" in loaded
    assert "FixedModel" in opened and "AdaptiveModel" in opened
