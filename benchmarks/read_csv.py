"""Time `read_data` against `pandas.read_csv` on generated tables of a given size."""

import argparse
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from harness import timed

from tasksense.io import read_data

# name: (columns of numbers, number format, samples are in columns)
TABLES = {
    "rows, 500 bands, 6 decimals": (500, "%.6f", False),
    "rows, 500 bands, 17 digits": (500, "%.17g", False),
    "rows, 8 bands, 6 decimals": (8, "%.6f", False),
    "rows, 10,000 bands, 6 decimals": (10_000, "%.6f", False),
    "columns, 5,000 samples, 6 decimals": (5_000, "%.6f", True),
}
CLASSES = ("oak", "ash", "red pine")


def write_table(path, megabytes, width, form, in_columns):
    """Returns the shape that the signals must have."""
    values = np.random.default_rng(0).random((200, width))
    lines = [",".join([form] * width) % tuple(row) for row in values]
    n_rows = max(8, int(megabytes * 1e6 / (len(lines[0]) + 7)))
    across, down = (width, n_rows) if in_columns else (n_rows, width)
    labels = [CLASSES[index % 3] for index in range(across)]
    axis = [str(400 + index / 2) for index in range(down)]
    heading, captions = (["nm", *labels], axis) if in_columns else (["label", *axis], labels)
    with path.open("w") as file:
        file.write(",".join(heading) + "\n")
        file.writelines(f"{name},{lines[row % 200]}\n" for row, name in enumerate(captions))
    return across, down


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=float, default=200)
    parser.add_argument("--repeats", type=int, default=3, help="the best of these is reported")
    arguments = parser.parse_args()
    print(f"| {arguments.megabytes:g} MB table | read_data (s) | pandas (s) | ratio |")
    print("|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        for name, form in TABLES.items():
            shape = write_table(path, arguments.megabytes, *form)
            assert read_data(path).X.shape == shape
            ours, theirs = np.min(
                [
                    [timed(partial(reader, path))[1] for reader in (read_data, pd.read_csv)]
                    for _ in range(arguments.repeats)
                ],
                axis=0,
            )
            print(f"| {name} | {ours:.2f} | {theirs:.2f} | {ours / theirs:.2f} |", flush=True)


if __name__ == "__main__":
    main()
