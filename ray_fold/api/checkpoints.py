"""A search as the plain data of a checkpoint, and back."""

import dataclasses
from typing import Any

import numpy as np

from ray_fold.api.rows import parameters_of
from ray_fold.islands.board import Bulletin, Elite
from ray_fold.islands.crew import Snapshot
from ray_fold.islands.ledger import Improvement, Ledger, Migration
from ray_fold.islands.mix import code_digests
from ray_fold.islands.plan import Plan
from ray_fold.islands.search import Search
from ray_fold.islands.stopping import Stop
from ray_fold.models.problem import Chain

Document = dict[str, Any]


def describe(plan: Plan) -> Document:
    """A plan's solver and seed."""
    return {
        "islands": [island.name for island in plan.islands],
        "code": code_digests(plan.islands),
        "parameters": parameters_of(plan),
        "topology": plan.topology,
        "seed": plan.seed,
    }


def document_of(search: Search) -> Document:
    return _identity(search.plan) | {
        "stop": dataclasses.asdict(search.stop),
        "ledger": vars(search.ledger),
        "snapshot": search.snapshot._replace(states=list(search.snapshot.states.items())),  # type: ignore[arg-type]
    }


def differences(document: Document, plan: Plan) -> list[str]:
    """What the stored search has that is not as in this plan."""
    now = _identity(plan)
    same = {key: value == document["plan"][key] for key, value in now["plan"].items()} | {
        "input or model": now["problem"] == document["problem"],
        "genes": now["genes"] == document["genes"] or now["problem"] != document["problem"],
        "start": np.array_equal(now["start"], document["start"]),
    }
    return [key for key, equal in same.items() if not equal]


def search_from(document: Document, plan: Plan, stop: Stop) -> Search:
    saved, (epochs, states, bulletins) = document["ledger"], document["snapshot"]
    parts: Document = {
        "best": saved["best"] and Elite(*saved["best"]),
        "elites": _elites(saved["elites"]),
        "trace": [Improvement(*row) for row in saved["trace"]],
        "migrations": [Migration(*row) for row in saved["migrations"]],
    }
    earlier, later = (Bulletin(epoch, _elites(elites), _elites(posts)) for epoch, elites, posts in bulletins)
    return Search(plan, stop, Ledger(**saved | parts), Snapshot(epochs, dict(states), (earlier, later)))


def _identity(plan: Plan) -> Document:
    return {
        "problem": dataclasses.asdict(plan.problem) if isinstance(plan.problem, Chain) else None,
        "plan": describe(plan),
        "start": plan.start,
        "genes": plan.model.space.outline(),
    }


def _elites(rows: list[list[Any]]) -> list[Elite]:
    return [Elite(*row) for row in rows]
