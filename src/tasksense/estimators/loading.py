"""A saved model as its estimator."""

from typing import Any

from tasksense.core.files import PathLike
from tasksense.estimators.adaptive import AdaptiveClassifier
from tasksense.estimators.compressive import CompressiveClassifier
from tasksense.fitted.opening import PARTS
from tasksense.storage import read_model

_ESTIMATORS = {kind.__name__: kind for kind in (AdaptiveClassifier, CompressiveClassifier)}


def load(path: PathLike) -> Any:
    """The classifier that `save` wrote. Loading never runs code from the file."""
    return read_model(
        path, PARTS, lambda content: _ESTIMATORS[content["estimator"]]._from_content(content)
    )
