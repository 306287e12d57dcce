"""A search as rows of the store's tables."""

import functools
import importlib.metadata
import json
import platform
from datetime import UTC, datetime
from typing import Any

from llvmlite import binding

from ray_fold.api.results import Fold
from ray_fold.islands.mix import format_mix
from ray_fold.islands.plan import Plan
from ray_fold.islands.search import Search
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
