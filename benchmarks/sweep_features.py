"""A feature of the sweep: the axes that it depends on, the call, and what it is set beside.

A peer is another library doing the same job. A baseline is a related job, often a smaller one,
which only gives the scale.
"""

from collections.abc import Callable
from dataclasses import dataclass, field

from sweep_bench import Bench

Work = Callable[[], object]
ALL = ("samples", "features", "classes", "measurements")
DATA, MODEL, READINGS = ALL[:3], ALL[1:], ("samples", "classes", "measurements")


@dataclass(frozen=True)
class Job:
    """A baseline of None is the time of the feature of that name, at the same size."""

    work: Work
    peers: dict[str, Work] = field(default_factory=dict)
    baselines: dict[str, Work | None] = field(default_factory=dict)


@dataclass(frozen=True)
class Feature:
    name: str
    axes: tuple[str, ...]
    prepare: Callable[[Bench], Job]
    in_new_process: bool = False
    patience: float = 1.0
