"""A search as rows of the store's tables."""

import functools
import importlib.metadata
import json
import platform
from datetime import UTC, datetime
from typing import Any

from llvmlite import binding

from ray_fold.api.results import Fold
from ray_fold.islands.mix import OwnIslandPlan, code_digests, format_mix
from ray_fold.islands.plan import IslandPlan, Plan
from ray_fold.islands.search import Search
from ray_fold.islands.stopping import Stop
from ray_fold.models.problem import Chain

Row = dict[str, Any]


@functools.cache
def _machine() -> Row:
    versions = {name: importlib.metadata.version(name) for name in ("ray-fold", "numba", "numpy", "ray")}
    return {
        "versions": json.dumps(versions | {"python": platform.python_version()}),
        "cpu": binding.get_host_cpu_name(),
    }


def parameters_of(plan: Plan) -> dict[str, dict[str, Any]]:
    """Every parameter of every algorithm in the plan."""
    return {island.name: island.parameters.model_dump(mode="json") for island in plan.islands}


def form_of(plan: Plan) -> str:
    """Whether the algorithms are as published, strengthened by us, or the user's own."""
    return " + ".join(sorted({_form(island) for island in plan.islands}))


def _form(island: IslandPlan) -> str:
    parameters = island.parameters
    if isinstance(island, OwnIslandPlan):
        return "own"
    if parameters.preset != "paper":
        return "strengthened"
    return "plain" if all(getattr(parameters, key) == value for key, value in parameters.paper.items()) else "altered"


def budget_of(stop: Stop) -> str:
    """The limits but the target, as JSON."""
    return json.dumps({name: limit for name, limit in vars(stop).items() if limit is not None and name != "target"})


def outcome_of(run_id: str, search: Search) -> Row:
    """The fields that a result and its row in `runs` share."""
    plan, ledger, best = search.plan, search.ledger, search.ledger.best
    assert best is not None
    problem = plan.problem if isinstance(plan.problem, Chain) else Chain(plan.problem.name, plan.problem.model, "")
    return Fold.fields_of(problem, best.energy, plan.model.coordinates(best.fold)) | {
        "run_id": run_id,
        "proven_optimal": bool(best.energy <= plan.model.lower_bound),
        "seed": plan.seed,
        "islands": format_mix([island.name for island in plan.islands]),
        "stop": search.reason,
        "epochs": ledger.epochs,
        "evaluations": ledger.evaluations,
        "wall_seconds": ledger.wall_seconds,
        "cpu_seconds": ledger.cpu_seconds,
    }


def run_row(run_id: str, search: Search, workers: int) -> Row:
    outcome = outcome_of(run_id, search)
    return {
        **outcome,
        **_machine(),
        "coordinates": outcome["coordinates"].tolist(),
        "topology": search.plan.topology,
        "parameters": json.dumps(parameters_of(search.plan)),
        "code": json.dumps(code_digests(search.plan.islands)),
        "form": form_of(search.plan),
        "budget": budget_of(search.stop),
        "target": search.stop.target,
        "workers": workers,
        "finished": datetime.now(UTC),
    }


def history_rows(run_id: str, search: Search) -> dict[str, list[Row]]:
    """The rows of `trace`, `elites` and `migrations`, so far."""
    ledger, model, names = search.ledger, search.plan.model, [island.name for island in search.plan.islands]
    tables = {
        "trace": [row._asdict() | {"algorithm": names[row.island]} for row in ledger.trace],
        "elites": [
            elite._asdict()
            | {"rank": rank, "coordinates": model.coordinates(elite.fold).tolist(), "algorithm": names[elite.island]}
            for rank, elite in enumerate(ledger.elites, start=1)
        ],
        "migrations": [
            row._asdict() | {"source_algorithm": names[row.source], "destination_algorithm": names[row.destination]}
            for row in ledger.migrations
        ],
    }
    return {table: [row | {"run_id": run_id} for row in rows] for table, rows in tables.items()}
