"""Does the planner keep its promise, and what does a plan cost?

    python benchmarks/planner.py                  # 175 simulated problems with known truth
    python benchmarks/planner.py --data FOLDER    # a plan on usps.npz, in single fits
    python benchmarks/planner.py --kinds "scans in order" "scans shuffled"

Exits with 1 if fewer than 90% of the plans of a kind truly meet their target, if a plan on a large
sample is more than one measurement above the true least, or if a plan costs over ten fits.
"""

import argparse
import sys
import time
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from tasksense import ClassModel, CompressiveClassifier, Instrument, design, error_probability, plan

MARKED = ("small", "grouped", "large")
UNMARKED = ("scans in order", "scans shuffled")
KINDS = MARKED + UNMARKED
MOST = 8
LEAST_TARGET, MOST_TARGET = 0.03, 0.25


@dataclass(frozen=True)
class Outcome:
    """`least` is the fewest measurements with which the true model's design meets the target."""

    kind: str
    target: float
    least: int | None
    planned: int | None
    upper_end: float
    true_error: float

    @property
    def holds(self) -> bool:
        return self.true_error <= self.target

    @property
    def is_near_least(self) -> bool:
        return self.planned is not None and self.planned <= (self.least or MOST) + 1


def draw_classes(rng: np.random.Generator) -> tuple[ClassModel, Instrument]:
    """Classes that differ in their means, their subspaces or both, under read or shot noise."""
    n_classes, n_features = rng.integers(2, 7), rng.integers(10, 25)
    apart, own = [(1.0, 0.0), (0.6, 0.6), (0.0, 1.5)][rng.integers(3)]
    means = apart * rng.standard_normal((n_classes, n_features))
    shared = rng.standard_normal((n_features, 3)) * apart
    factors = [np.c_[shared, own * rng.standard_normal((n_features, 2))] for _ in means]
    priors, floor = rng.uniform(1, 3, n_classes), 10 ** rng.uniform(-2, -0.3)
    if apart and rng.random() < 0.25:
        mirrors = Instrument("binary", shot_noise=True, total_time=10 ** rng.uniform(1.5, 3))
        return ClassModel.from_factors(factors, means + 15, priors, floors=floor), mirrors
    instrument = Instrument(noise_variance=10 ** rng.uniform(-1.5, 0.7))
    return ClassModel.from_factors(factors, means, priors, floors=floor), instrument


def best_error(model: ClassModel, instrument: Instrument, n_measurements: int) -> float:
    sensor = design(model, n_measurements, instrument, random_state=0)
    return error_probability(model.through(sensor), random_state=0).value


def draw_problem(rng: np.random.Generator) -> tuple[ClassModel, Instrument, float]:
    """The target falls anywhere on the true curve, so it is often close to one of its points."""
    while True:
        model, instrument = draw_classes(rng)
        low = max(best_error(model, instrument, MOST - 2), LEAST_TARGET)
        high = min(best_error(model, instrument, 1), MOST_TARGET)
        if low < high:
            return model, instrument, float(np.exp(rng.uniform(np.log(low), np.log(high))))


def draw_signals(
    model: ClassModel, kind: str, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
    if kind == "large":
        return *model.sample(20_000, rng), None
    if kind in UNMARKED:
        count, most = model.n_classes * int(rng.integers(15, 100)), int(rng.integers(2, 11))
        scans = rng.integers(2, most + 1, count) if rng.random() < 0.5 else np.full(count, most)
        scatter = rng.choice([0.003, 0.03, 0.1, 0.2, 1 / 3])  # of the spread between samples
        groups = np.repeat(np.arange(count), scans)
        X, y = draw_scans(model, model.sample(count, rng), groups, 1 / (1 + scatter**2), rng)
        order = np.arange(len(y)) if kind == "scans in order" else rng.permutation(len(y))
        return X[order], y[order], None
    count = model.n_classes * int(rng.integers(15, 100))
    samples = model.sample(count, rng)
    if kind == "small":
        return *samples, None
    groups = np.repeat(np.arange(count), rng.integers(1, 8, count))
    return *draw_scans(model, samples, groups, 0.9, rng), groups


def draw_scans(
    model: ClassModel,
    samples: tuple[np.ndarray, np.ndarray],
    groups: np.ndarray,
    shared: float,
    rng: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray]:
    """Scans of a sample have that share of their variance in common. Each follows the model."""
    signals, labels = (part[groups] for part in samples)
    centres = model.means[labels]
    fresh, fresh_labels = replace(model, means=0 * model.means).sample(40 * len(groups), rng)
    own = np.empty_like(centres)
    for label in range(model.n_classes):
        own[labels == label] = fresh[fresh_labels == label][: (labels == label).sum()]
    return centres + shared**0.5 * (signals - centres) + (1 - shared) ** 0.5 * own, labels


def run_problem(seed: int, kind: str) -> Outcome:
    rng = np.random.default_rng(seed)
    model, instrument, target = draw_problem(rng)
    X, y, groups = draw_signals(model, kind, rng)
    X = np.maximum(X, 0) if instrument.shot_noise else X
    result = plan(X, y, target, instrument, groups, seed, max_measurements=MOST, baselines=())
    fitted = result.nearest_classifier
    signals, labels = model.sample(100_000, rng)
    error = np.mean(fitted.predict_readings(fitted.sensor_.read(signals, rng)) != labels)
    meeting = (m for m in range(1, MOST + 1) if best_error(model, instrument, m) <= target)
    least = next(meeting, None) if kind == "large" else None
    return Outcome(kind, target, least, result.n_measurements, result.error.high, float(error))


def seeds_of(kind: str, count: int, first: int) -> range:
    """Unmarked scans get the classes and targets of the small and of the grouped problems."""
    step = len(MARKED)
    return range(first + KINDS.index(kind) % step, first + count * step, step)


def check_promise(kinds: list[str], count: int, first_seed: int) -> bool:
    print("kind            problems  plans given  target truly met  true error under the upper end")
    passed, near = True, []
    for kind in kinds:
        own = []
        for seed in seeds_of(kind, count, first_seed):
            own.append(run_problem(seed, kind))
            print(seed, own[-1], file=sys.stderr)
        given = [outcome for outcome in own if outcome.planned]
        met = sum(outcome.holds for outcome in given)
        covered = sum(outcome.true_error <= outcome.upper_end for outcome in own)
        print(f"{kind:14}{len(own):10}{len(given):13}{met:18}{covered:32}", flush=True)
        passed &= met >= 0.9 * len(given)
        near += [outcome.is_near_least for outcome in own if kind == "large"]
    if near:
        print(f"On large samples M is at most one above the least in {sum(near)} of {len(near)}.")
    return passed and all(near)


def check_cost(folder: Path) -> bool:
    data = np.load(folder / "usps.npz")
    X, y = data["X"][~data["is_test"]], data["y"][~data["is_test"]]
    instrument = Instrument(snr_db=10)
    plan(X[:500], y[:500], 0.3, instrument, random_state=0)  # compiles the kernels

    def seconds(work, *arguments, **keywords):
        start = time.perf_counter()
        return work(*arguments, **keywords), time.perf_counter() - start

    single = CompressiveClassifier(8, instrument, random_state=0)
    fit = np.median([seconds(single.fit, X, y)[1] for _ in range(3)])
    print(f"One fit at M = 8 takes {fit:.2f} s.")
    costs = []
    for target in (0.15, 0.08, 0.05, 0.04, 0.01):
        result, spent = seconds(plan, X, y, target, instrument, None, 0, max_measurements=16)
        costs.append(spent / fit)
        print(f"Target {target:.0%}: M = {result.n_measurements}, in {costs[-1]:.1f} fits.")
    return max(costs) <= 10


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--problems", type=int, default=35, help="of each kind")
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=KINDS)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--data", type=Path, help="a folder with usps.npz: time a plan instead")
    given = parser.parse_args()
    passed = (
        check_cost(given.data)
        if given.data
        else check_promise(given.kinds, given.problems, given.first_seed)
    )
    sys.exit(not passed)
