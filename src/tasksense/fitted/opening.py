"""Opening a saved model."""

from typing import Any

from tasksense.adaptive.policy import Policy
from tasksense.core.components import ComponentScores
from tasksense.core.drift import Drift
from tasksense.core.estimate import Estimate
from tasksense.core.files import PathLike
from tasksense.core.gate import Envelope, Gate
from tasksense.core.instrument import Instrument
from tasksense.core.rule import DecisionRule
from tasksense.core.skellam import SkellamScores
from tasksense.fitted.adaptive import AdaptiveModel
from tasksense.fitted.fixed import FixedModel
from tasksense.fitting.variation import Variation
from tasksense.storage import read_model

PARTS = (
    ComponentScores,
    SkellamScores,
    DecisionRule,
    Drift,
    Envelope,
    Estimate,
    Gate,
    Instrument,
    Policy,
    Variation,
)
_MODELS = {"AdaptiveClassifier": AdaptiveModel, "CompressiveClassifier": FixedModel}


def open_model(path: PathLike) -> Any:
    """A saved classifier, only to decide or export with: a `FixedModel` or an `AdaptiveModel`.

    Unlike `load` it does not import scikit-learn, so a program starts sooner.
    """

    def build(content: dict[str, Any]) -> Any:
        model = _MODELS[content["estimator"]]()
        model._restore(content["fitted"])
        model.instrument = content["settings"]["instrument"]  # as given: it may hold `photons`
        return model

    return read_model(path, PARTS, build)
