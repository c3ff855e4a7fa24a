"""The sweep's features that start a process: the commands, and the first call of a program."""

import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from sweep_bench import NOISE, Bench
from sweep_features import Feature, Job, Work

# The kernel's own count of a child's peak includes what its parent held, so the child reports it.
PRELUDE = f"""
import atexit, sys
def report_peak():
    sys.path.append({str(Path(__file__).resolve().parent)!r})
    from harness import memory
    print("\\n", memory("VmHWM"))
atexit.register(report_peak)
"""
COMMAND = "from tasksense.cli import main; main()"
OUT_OF_REACH = 3
READ_TABLE = "import pandas; table = pandas.read_csv(sys.argv[1]); y = table.pop('kind')"
FIT = f"""{READ_TABLE}
from tasksense import CompressiveClassifier, Instrument
CompressiveClassifier(int(sys.argv[2]), Instrument(noise_variance={NOISE}), 0).fit(table, y)
"""
FIT_QDA = f"""{READ_TABLE}
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis
QuadraticDiscriminantAnalysis().fit(PCA(int(sys.argv[2])).fit_transform(table), y)
"""
PREDICT = """import tasksense
model = getattr(tasksense, sys.argv[2])(sys.argv[1])
model.predict_readings([[0.0] * len(model.patterns_)])
"""
PREDICT_QDA = """import pickle
model = pickle.load(open(sys.argv[1], "rb"))
model.predict([[0.0] * model.n_features_in_])
"""
CLASSIFY_QDA = """import pandas
readings = pandas.read_csv(sys.argv[2], header=None).to_numpy()
pandas.Series(pandas.read_pickle(sys.argv[1]).predict(readings)).to_csv(sys.argv[3])
"""


def run(code: str, *arguments: object, compiled: bool = True, typed: str = "") -> float:
    """Run Python code in a new process, and return its peak megabytes."""
    with tempfile.TemporaryDirectory() as empty:
        done = subprocess.run(
            [sys.executable, "-c", PRELUDE + code, *map(str, arguments)],
            env=os.environ if compiled else {**os.environ, "NUMBA_CACHE_DIR": empty},
            input=typed,
            capture_output=True,
            text=True,
        )
    if done.returncode not in (0, OUT_OF_REACH):
        raise RuntimeError(done.stderr[-200:])
    return float(done.stdout.split()[-1])


def command(*arguments: object) -> Work:
    return partial(run, COMMAND, *arguments)


def training(bench: Bench) -> tuple[object, ...]:
    return bench.table_file, "--label", "kind", "--noise-variance", NOISE, "--seed", 0


def fit_script(bench: Bench) -> dict[str, Work]:
    script = partial(run, FIT_QDA, bench.table_file, bench.size.measurements)
    return {"a script of pandas, PCA and QDA": script}


def design(bench: Bench) -> Job:
    more = ("-m", bench.size.measurements, "-o", bench.file("designed.npz"))
    return Job(command("design", *training(bench), *more), baselines={"fit, real": None})


def plan(bench: Bench) -> Job:
    more = ("--target-error", 0.2, "--max-measurements", 8, "--report", bench.file("plan.html"))
    return Job(command("plan", *training(bench), *more), baselines={"plan": None})


def classify(bench: Bench) -> Job:
    readings, labels = bench.readings_file, bench.file("labels.csv")
    script = partial(run, CLASSIFY_QDA, bench.qda_file, readings, bench.file("peer.csv"))
    work = command("classify", bench.model_file, readings, "-o", labels)
    return Job(work, {"a script of pandas and QDA": script})


def inspect(bench: Bench) -> Job:
    script = partial(run, READ_TABLE, bench.table_file)
    work = command("inspect", bench.table_file, "--label", "kind")
    return Job(work, baselines={"a script of pandas.read_csv": script})


def export(bench: Bench) -> Job:
    work = command("export", bench.model_file, "--to", "c", "-o", bench.file("exported.c"))
    return Job(work, baselines={"importing scikit-learn": partial(run, "import sklearn.base")})


def recalibrate(bench: Bench) -> Job:
    labels, path = bench.data[1], bench.file("labelled.npz")
    np.savez(path, X=bench.readings[: len(labels)], y=labels)
    work = command("recalibrate", bench.model_file, path, "-o", bench.file("recalibrated.npz"))
    return Job(work, baselines={"importing scikit-learn": partial(run, "import sklearn.base")})


def dialogue(bench: Bench) -> Job:
    """One decision for each sample."""
    typed = "".join(f"{reading}\n" for reading in bench.readings[: bench.size.samples].ravel())
    work = partial(run, COMMAND, "run", bench.model_file, typed=typed)
    return Job(work, baselines={"tasksense classify": None})


def first_predict(opener: str, bench: Bench) -> Job:
    script = partial(run, PREDICT_QDA, bench.qda_file)
    return Job(partial(run, PREDICT, bench.model_file, opener), {"a pickled QDA": script})


def first_fit(compiled: bool, bench: Bench) -> Job:
    work = partial(run, FIT, bench.table_file, bench.size.measurements, compiled=compiled)
    return Job(work, baselines=fit_script(bench))


# Features without axes run at the usual size alone.
COMMANDS = [
    Feature("tasksense design", ("samples", "features"), design, True, patience=1.5),
    Feature("tasksense classify", ("samples",), classify, True),
    Feature("tasksense inspect", ("samples", "features"), inspect, True),
    Feature("tasksense plan, with its report", (), plan, True, patience=2),
    Feature("tasksense export", (), export, True),
    Feature("tasksense recalibrate", ("samples",), recalibrate, True),
    Feature("tasksense run", ("samples",), dialogue, True),
    Feature("first predict in a process, by load", (), partial(first_predict, "load"), True),
    Feature("the same, by open_model", (), partial(first_predict, "open_model"), True),
    Feature("first fit in a process", (), partial(first_fit, True), True),
    Feature("first fit after installing", (), partial(first_fit, False), True, patience=4),
]
