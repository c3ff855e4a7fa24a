"""The sweep's features that read and write files."""

import pickle
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
import spectral
from PIL import Image
from sweep_bench import Bench
from sweep_features import ALL, MODEL, Feature, Job

import tasksense


def save_and_load(bench: Bench) -> Job:
    fitted, path, pickled = bench.fitted, bench.file("saved.npz"), bench.file("saved.pickle")

    def work() -> None:
        fitted.save(path)
        tasksense.load(path)

    def with_pickle() -> None:
        pickled.write_bytes(pickle.dumps(fitted))
        pickle.loads(pickled.read_bytes())

    return Job(work, baselines={"pickle": with_pickle})


def read_table(bench: Bench) -> Job:
    path = bench.table_file
    return Job(partial(tasksense.read_data, path, "kind"), {"pandas": partial(pd.read_csv, path)})


def read_arrays(bench: Bench) -> Job:
    np.savez(path := bench.file("spectra.npz"), X=bench.data[0], y=bench.data[1])
    baseline = {"numpy.load": lambda: dict(np.load(path))}
    return Job(partial(tasksense.read_data, path), baselines=baseline)


def export(function: Callable, name: str, bench: Bench) -> Job:
    as_text = partial(np.savetxt, bench.file("plain.txt"), bench.fitted.patterns_)
    work = partial(function, bench.fitted, bench.file(name))
    return Job(work, baselines={"numpy.savetxt of the patterns": as_text})


def export_frames(bench: Bench) -> Job:
    patterns = bench.mirrors.patterns_

    def with_pillow() -> None:
        for pattern in (255 * patterns).astype(np.uint8):
            Image.fromarray(pattern[None]).resize((1920, 1080), 0).save(bench.file("plain.png"))

    work = partial(tasksense.export_dmd, bench.mirrors, bench.file("frames"), (1920, 1080))
    return Job(work, baselines={"Pillow writing the frames": with_pillow})


def read_cube(bench: Bench) -> Job:
    X, y = bench.data
    header, labels = bench.file("cube.hdr"), bench.file("map.npy")
    spectral.envi.save_image(header, X.reshape(100, -1, X.shape[1]).astype("f4"), force=True)
    np.save(labels, y.reshape(100, -1) + 1)
    return Job(
        lambda: np.array(tasksense.read_data(header, labels).X),
        {"spectral": lambda: spectral.envi.open(header).load()},
    )


FILES = [
    Feature("save and load", MODEL, save_and_load),
    Feature("read_data, CSV", ALL[:2], read_table),
    Feature("read_data, npz", ALL[:2], read_arrays),
    Feature("read_data, ENVI", ALL[:2], read_cube),
    Feature("export_c", MODEL, partial(export, tasksense.export_c, "sorter.c")),
    Feature("export_onnx", MODEL, partial(export, tasksense.export_onnx, "sorter.onnx")),
    Feature("export_csv", MODEL[::2], partial(export, tasksense.export_csv, "patterns.csv")),
    Feature("export_dmd", MODEL[::2], export_frames),
]
