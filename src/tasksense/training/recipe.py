"""What a fit is asked for, and every number that was tuned for it."""

from dataclasses import dataclass

from tasksense.core.arrays import Array
from tasksense.designs.methods import Method


@dataclass(frozen=True, eq=False)
class Recipe:
    """The numbers were chosen on re-splits of training data, by `benchmarks/ablation.py`."""

    n_measurements: int = 1
    method: Method | None = None  # fixes the patterns; None trains them
    costs: Array | None = None
    false_rejection: float | None = None
    effort: float = 1.0  # scales every count of steps and iterations

    # The data
    most_axes: int = 256  # beyond these, signals hold little but noise
    n_parts: int = 6  # one of them validates
    wanted_held_out: int = 75  # small sets validate on several parts, to get near this many
    validation_readings: int = 2000  # so that the noise hardly sways a choice
    corrects_optimism: bool = True

    # Starts, from a class model. Jitter is the share of its spread that is added to each signal.
    model_jitter: float = 0.15
    model_rank: int = 12  # directions that a class has of its own
    # A choice among bands can hardly overfit and is not trained further, so its model is finer.
    listed_jitter: float = 0.02
    listed_rank: int = 32
    free_iterations: int = 30
    bounded_iterations: int = 40  # mirrors cannot be whitened, so they converge more slowly
    subspace_iterations: int = 100  # at each level of noise

    # Training. Each stage goes on from the one before, so the jitter also anneals the search.
    stage_jitters: tuple[float, ...] = (1.0, 0.2, 0.03)
    stage_steps: int = 160
    free_steps: int = 600
    bounded_steps: int = 1200  # part of them go on rounding
    free_batch: int = 256
    bounded_batch: int = 512  # much of a step for mirrors costs the same for any batch
    row_rate: float = 0.08  # of a real pattern's size
    entry_rate: float = 0.12  # of the range of a bounded entry
    share_rate: float = 0.015  # in the logarithm of an exposure
    # The shares of the last steps between which entries are rounded. The head then adapts.
    rounding_period: tuple[float, float] = (0.4, 0.85)
    # A head would learn the steps between low counts, and its slopes there mislead the patterns.
    count_blur: float = 0.4

    # The mixture head
    signals_per_component: int = 40
    most_per_class: int = 6
    most_components: int = 96
    mixture_rate: float = 0.03
    patience: float = 0.02  # the loss is -log(p + patience), so that hopeless signals do not steer
    anchor: float = 0.02  # this much of the likelihood holds components to their class

    def steps(self, usual: float) -> int:
        return max(1, round(usual * self.effort))
