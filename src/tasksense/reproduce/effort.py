"""How much a reproduction computes, and the workers that compute it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from sklearn.utils.parallel import Parallel, delayed

from tasksense.core.progress import Progress, stage

METHOD_NAMES = {
    "random": "random",
    "null_space": "Prop. 5",
    "ida": "IDA",
    "shannon": "MI",
    "renyi": "Rényi",
    "auto": "our default",
}


@dataclass(frozen=True)
class Effort:
    """The repeats and the grids. Each `*_counts` lists the numbers of measurements to try.

    n_models: draws of subspaces, and of random lights. n_subsets: choices of faces.
    """

    n_models: int = 3
    n_splits: int = 10
    n_subsets: int = 1000
    methods: tuple[str, ...] = tuple(METHOD_NAMES)
    noise_variances: tuple[float, ...] = (1, 1e-1, 1e-2, 1e-3, 1e-4, 1e-5, 1e-6, 1e-7, 1e-8)
    video_counts: tuple[int, ...] = (1, 2, 3, 4, 5, 6)
    face_counts: tuple[int, ...] = tuple(range(1, 15))
    lighting_counts: tuple[int, ...] = (*range(10, 19), 20, 25, 30, 40, 50, 70, 100)
    default_lighting_counts: tuple[int, ...] = (4, 6, 8, 10, 11, 12, 14, 16, 20)


FULL = Effort()
QUICK = Effort(
    n_models=1,
    n_splits=2,
    n_subsets=50,
    noise_variances=(1, 1e-3, 1e-6),
    video_counts=(1, 2, 3, 4),
    face_counts=(2, 4, 8, 12),
    lighting_counts=(10, 12, 16, 50),
    default_lighting_counts=(8, 12),
)


@dataclass(frozen=True)
class Workers:
    """Runs independent jobs in `n_jobs` processes (-1: one a core), and reports the share done."""

    n_jobs: int = 1
    progress: Progress | None = None

    def map(self, function: Callable[..., Any], jobs: Sequence[tuple[Any, ...]]) -> list[Any]:
        results = []
        parallel = Parallel(self.n_jobs, return_as="generator")
        for result in parallel(delayed(function)(*job) for job in jobs):
            results.append(result)
            if self.progress is not None:
                self.progress(len(results) / len(jobs))
        return results

    def stage(self, start: float, end: float) -> "Workers":
        """The same workers, whose progress runs over that part of the whole."""
        return Workers(self.n_jobs, stage(self.progress, start, end))
