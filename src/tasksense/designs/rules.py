"""Classifiers in closed form, for one sensor's readings of some samples."""

from tasksense.core.scores import Scores
from tasksense.core.sensor import Sensor
from tasksense.designs.refinement import Trainee
from tasksense.designs.workspace import MODEL_STRENGTH, Workspace
from tasksense.fitting.feed import Feed


def mixture_rule(space: Workspace, sensor: Sensor) -> Scores:
    """Mixtures, shrunk towards the pooled covariance."""
    return Trainee.of(space, sensor).scores(space, MODEL_STRENGTH)


def unpooled_rule(space: Workspace, sensor: Sensor) -> Scores:
    """One Gaussian a class with its own covariance, whose thin directions stay thin."""
    return Feed(space.samples, sensor, space.samples.excess * 0).density(space.brief.rng, False)


def model_rule(space: Workspace, sensor: Sensor) -> Scores:
    """The class model's MAP rule, which knows the Poisson likelihood."""
    return space.plain_model.measured_by(sensor).rule.scores
