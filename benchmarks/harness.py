"""What the benchmarks share: options, tables, clocks and memory. Memory figures need Linux."""

import argparse
import re
import time
from collections.abc import Callable
from pathlib import Path


class Options(argparse.Namespace):
    quick: bool
    match: str
    data: Path | None

    def wants(self, name: str) -> bool:
        return re.search(self.match, name) is not None


def parser_for(doc: str, data: bool | None = None) -> argparse.ArgumentParser:
    """`data` says whether --data is required. None leaves the option out."""
    parser = argparse.ArgumentParser(
        description=doc, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--quick", action="store_true", help="small sizes, to check the script")
    parser.add_argument("--match", default="", help="run the cases that this regex finds")
    if data is not None:
        parser.add_argument("--data", type=Path, required=data, help="a folder of .npz data sets")
    return parser


def parse(parser: argparse.ArgumentParser) -> Options:
    return parser.parse_args(namespace=Options())


def heading(title: str, *columns: str) -> None:
    print(f"\n### {title}\n")
    row(*columns)
    row(*["---"] * len(columns))


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def verdict(met: bool) -> str:
    return "met" if met else "MISSED"


def duration(seconds: float) -> str:
    for unit, size in (("s", 1.0), ("ms", 1e-3)):
        if seconds >= size:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds * 1e6:.3g} µs"


def timed(work: Callable[[], object], clock=time.perf_counter) -> tuple[object, float]:
    start = clock()
    return work(), clock() - start


def best_time(work: Callable[[], object], patience: float, at_least: int = 1) -> float:
    """The shortest of as many calls as start within `patience` seconds."""
    best, spent, count = float("inf"), 0.0, 0
    while count < at_least or spent < patience:
        seconds = timed(work)[1]
        best, spent, count = min(best, seconds), spent + seconds, count + 1
    return best


def memory(field: str) -> float:
    """This process's megabytes: VmRSS now, VmHWM at the peak, RssAnon without mapped files."""
    status = Path("/proc/self/status").read_text()
    return int(re.search(rf"{field}:\s+(\d+)", status)[1]) * 1024 / 1e6
