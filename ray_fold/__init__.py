"""Find the lowest-energy folds of model proteins, and run the experiments around that."""

import importlib
from typing import TYPE_CHECKING, Any

from ray_fold.errors import InputError

if TYPE_CHECKING:
    from ray_fold.algorithms.base import Algorithm as Algorithm
    from ray_fold.algorithms.parameters import parameter as parameter
    from ray_fold.algorithms.population import Population as Population
    from ray_fold.api.folding import fold as fold
    from ray_fold.api.folding import resume as resume
    from ray_fold.api.loading import load as load
    from ray_fold.api.minimizing import Minimum as Minimum
    from ray_fold.api.minimizing import minimize as minimize
    from ray_fold.api.results import FoldResult as FoldResult
    from ray_fold.api.results import Interrupted as Interrupted
    from ray_fold.api.scoring import score as score
    from ray_fold.api.thermodynamics import thermo as thermo
    from ray_fold.experiments.reporting import write_report as write_report
    from ray_fold.experiments.results import ExperimentResult as ExperimentResult
    from ray_fold.experiments.results import SweepResult as SweepResult
    from ray_fold.experiments.running import run as run
    from ray_fold.experiments.tuning.space import search_space as search_space
    from ray_fold.experiments.tuning.sweeping import sweep as sweep
    from ray_fold.models.base import Scored as Scored
    from ray_fold.models.objective.problem import Objective as Objective
    from ray_fold.models.space import Genes as Genes

# Each is imported when first used, so that `import ray_fold` loads neither numba nor Ray.
_EXPORTS = {
    "fold": "api.folding",
    "resume": "api.folding",
    "score": "api.scoring",
    "thermo": "api.thermodynamics",
    "load": "api.loading",
    "minimize": "api.minimizing",
    "Minimum": "api.minimizing",
    "Objective": "models.objective.problem",
    "Genes": "models.space",
    "FoldResult": "api.results",
    "Interrupted": "api.results",
    "run": "experiments.running",
    "sweep": "experiments.tuning.sweeping",
    "search_space": "experiments.tuning.space",
    "write_report": "experiments.reporting",
    "ExperimentResult": "experiments.results",
    "SweepResult": "experiments.results",
    "Algorithm": "algorithms.base",
    "Population": "algorithms.population",
    "parameter": "algorithms.parameters",
    "Scored": "models.base",
}

__all__ = ["InputError", *_EXPORTS]


def __getattr__(name: str) -> Any:
    if name in ("water", "secondary"):
        return importlib.import_module(f"ray_fold.{name}")
    if name not in _EXPORTS:
        raise AttributeError(f"module 'ray_fold' has no attribute {name!r}")
    return getattr(importlib.import_module(f"ray_fold.{_EXPORTS[name]}"), name)


def __dir__() -> list[str]:
    return __all__
