"""What makes two runs the same, so that a command which is run again does only what is missing."""

import hashlib
import json
from typing import Any

from ray_fold.algorithms.external import digest_of
from ray_fold.api.checkpoints import describe
from ray_fold.api.options import Budget
from ray_fold.islands.plan import Plan
from ray_fold.models.problem import Chain, Problem


def digest(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:16]


def solver_id(plan: Plan, budget: Budget) -> str:
    """All that decides how a problem is searched: islands, topology, every parameter, a user's code, the budget."""
    return digest(describe(plan) | {"seed": None}, budget.model_dump(include=set(Budget.model_fields)))


def problem_columns(problem: Problem) -> dict[str, str]:
    """A user's objective has no sequence, so the digest of its code and bounds stands there."""
    sequence = problem.sequence if isinstance(problem, Chain) else digest_of(vars(problem))
    return {"name": problem.name, "model": problem.model, "sequence": sequence}
