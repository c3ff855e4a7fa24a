"""Time `read_data` against a loop of `numpy.loadtxt` on generated folders of a spectrum a file."""

import argparse
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
from harness import timed

from tasksense.io import read_data

HEADER = "Name: scan {}\nExposure (ms): 100\nWavelength\tIntensity\n"
# name: (points, header, whether each file has an axis of its own)
FOLDERS = {
    "1,000 points": (1000, "", False),
    "1,000 points, headers, axes that differ": (1000, HEADER, True),
    "50 points": (50, "", False),
    "50 points, headers, axes that differ": (50, HEADER, True),
}


def write_folder(folder, n_files, n_points, header, axes_differ):
    rng = np.random.default_rng(0)
    bodies = []
    for shift in rng.uniform(0, 0.2, 50) * axes_differ:
        points = zip(400 + shift + np.arange(n_points) / 2, rng.random(n_points), strict=True)
        bodies.append("".join(f"{x:.3f}\t{y:.6f}\n" for x, y in points))
    for index in range(n_files):
        path = folder / f"class{index % 4}" / f"scan{index}.txt"
        path.parent.mkdir(exist_ok=True)
        path.write_text(header.format(index) + bodies[index % 50])


def with_numpy(folder, header):
    files = sorted(folder.glob("*/*.txt"))
    return np.array([np.loadtxt(file, skiprows=header.count("\n"))[:, 1] for file in files])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=10_000)
    parser.add_argument("--repeats", type=int, default=3, help="the best of these is reported")
    arguments = parser.parse_args()
    print(f"| {arguments.files:,} files | read_data (s of CPU) | numpy.loadtxt | ratio |")
    print("|---|---|---|---|")
    for name, (n_points, header, axes_differ) in FOLDERS.items():
        with tempfile.TemporaryDirectory() as made:
            folder = Path(made)
            write_folder(folder, arguments.files, n_points, header, axes_differ)
            assert len(read_data(folder).y) == arguments.files
            readers = partial(read_data, folder), partial(with_numpy, folder, header)
            times = [
                [timed(reader, time.process_time)[1] for reader in readers]
                for _ in range(arguments.repeats)
            ]
        ours, theirs = np.min(times, axis=0)
        print(f"| {name} | {ours:.2f} | {theirs:.2f} | {ours / theirs:.2f} |", flush=True)


if __name__ == "__main__":
    main()
