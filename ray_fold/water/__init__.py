"""Which crystallographic waters stay when a ligand binds: `features`, `predict`, `train` and `evaluate`."""

import importlib
from typing import TYPE_CHECKING, Any

from ray_fold.water.prediction import features as features
from ray_fold.water.prediction import predict as predict
from ray_fold.water.table import Waters as Waters

if TYPE_CHECKING:
    from ray_fold.water.evaluation import evaluate as evaluate
    from ray_fold.water.scores import Score as Score
    from ray_fold.water.training import Training as Training
    from ray_fold.water.training import train as train

# These load numba and the islands, which a prediction need not wait for.
_LATER = {"evaluate": "evaluation", "Score": "scores", "train": "training", "Training": "training"}

__all__ = ["Waters", "features", "predict", *_LATER]


def __getattr__(name: str) -> Any:
    if name not in _LATER:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"ray_fold.water.{_LATER[name]}"), name)
