"""Secondary structure from one sequence: Bayesian updates over MLP likelihoods, one plain MLP, or Chou–Fasman."""

import importlib
from typing import TYPE_CHECKING, Any

from ray_fold.secondary.evaluation import Evaluation, evaluate
from ray_fold.secondary.prediction import Prediction, predict, predict_each
from ray_fold.secondary.saving import save

if TYPE_CHECKING:
    from ray_fold.secondary.training import Training, train

__all__ = ["Evaluation", "Prediction", "Training", "evaluate", "predict", "predict_each", "save", "train"]


def __getattr__(name: str) -> Any:
    # Training takes a second to import, which a prediction need not wait for.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module("ray_fold.secondary.training"), name)
