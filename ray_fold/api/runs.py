"""A run: a search with an id and a place in a store, from which it can be picked up again."""

import dataclasses
import hashlib
import secrets
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any

from ray_fold.api.outputs import slug
from ray_fold.api.rows import history_rows, parameters_of, run_row
from ray_fold.errors import InputError, nearest
from ray_fold.islands.board import Bulletin, Elite
from ray_fold.islands.crew import Snapshot
from ray_fold.islands.ledger import Improvement, Ledger, Migration
from ray_fold.islands.mix import Choice, choose_again, code_digests, plan_islands
from ray_fold.islands.plan import Plan
from ray_fold.islands.search import Search
from ray_fold.islands.stopping import Stop
from ray_fold.models.problem import Chain, Problem
from ray_fold.store.checkpoints import read_checkpoint, write_checkpoint
from ray_fold.store.store import Store

RUN_TABLES = ("runs", "trace", "elites", "migrations", "checkpoints")


def new_run_id() -> str:
    return f"{datetime.now(UTC):%Y%m%d-%H%M%S}-{secrets.token_hex(3)}"


def named_run_id(name: str, place: int, inputs: int) -> str:
    """The id of one input of a named command. It is the name itself where that is a safe, unmistakable file name."""
    safe = (
        name if name == slug(name).lower() else f"{slug(name).lower()}-{hashlib.sha256(name.encode()).hexdigest()[:8]}"
    )
    return safe if inputs == 1 else f"{safe}.{place + 1}"


def require_run(store: Store, run_id: str) -> None:
    if run_id not in (known := store.keys("checkpoints")):
        guess = nearest(run_id, known, cutoff=0.8)
        raise InputError(
            f"The store {store.location} has no run {run_id!r}." + (f" Did you mean {guess!r}?" if guess else "")
        )


@dataclasses.dataclass
class Run:
    id: str
    search: Search
    store: Store
    workers: int = 1
    """Those that ran its latest epochs."""

    def __post_init__(self) -> None:
        self._epochs_saved = self.search.ledger.epochs

    def save(self, workers: int) -> None:
        """The checkpoint goes first and the run's own row last, so a crash between leaves only rows to redo."""
        search = self.search
        if search.ledger.epochs > self._epochs_saved:
            self.workers, self._epochs_saved = workers, search.ledger.epochs
        self.checkpoint()
        for table, rows in history_rows(self.id, search).items():
            self.store.write(table, self.id, rows)
        if search.reason:
            self.store.write("runs", self.id, [run_row(self.id, search, self.workers)])

    def checkpoint(self) -> None:
        search, plan = self.search, self.search.plan
        document = {
            "workers": self.workers,
            "problem": dataclasses.asdict(plan.problem) if isinstance(plan.problem, Chain) else None,
            "plan": describe(plan),
            "start": plan.start,
            "genes": plan.model.space.outline(),
            "stop": dataclasses.asdict(search.stop),
            "ledger": vars(search.ledger),
            "snapshot": search.snapshot._replace(states=list(search.snapshot.states.items())),  # type: ignore[arg-type]
        }
        write_checkpoint(self.store, self.id, document)

    @classmethod
    def load(cls, store: Store, run_id: str, problem: Problem | None = None, own: Iterable[Choice] = ()) -> "Run":
        """A stored run, with the stop that it last had. A user's algorithm or objective has to be given again."""
        document = read_checkpoint(store, run_id)
        if problem is None and document["problem"] is None:
            raise InputError(f"Run {run_id} minimised a function. Resume it by giving minimize name={run_id!r}.")
        problem, described = problem or Chain(**document["problem"]), document["plan"]
        islands = plan_islands(
            problem, choose_again(described["islands"], described["code"], own), described["parameters"]
        )
        plan = Plan(problem, islands, described["topology"], described["seed"], document["start"])
        if document["genes"] != plan.model.space.outline():
            raise InputError(f"The store has a run named {run_id!r} with other genes. Choose another name.")
        epochs, states, bulletins = document["snapshot"]
        earlier, later = (Bulletin(epoch, _elites(elites), _elites(posts)) for epoch, elites, posts in bulletins)
        snapshot = Snapshot(epochs, dict(states), (earlier, later))
        search = Search(plan, Stop(**document["stop"]), _ledger(document["ledger"]), snapshot)
        return cls(run_id, search, store, document["workers"])

    def extend(self, stop: Stop) -> None:
        self.search = Search(self.search.plan, stop, self.search.ledger, self.search.snapshot)


def describe(plan: Plan) -> dict[str, Any]:
    """A plan's solver and seed, as plain data."""
    names = [island.name for island in plan.islands]
    return {
        "islands": names,
        "code": code_digests(plan.islands),
        "parameters": parameters_of(plan),
        "topology": plan.topology,
        "seed": plan.seed,
    }


def _elites(rows: list[list[Any]]) -> list[Elite]:
    return [Elite(*row) for row in rows]


def _ledger(saved: dict[str, Any]) -> Ledger:
    parts: dict[str, Any] = {
        "best": saved["best"] and Elite(*saved["best"]),
        "elites": _elites(saved["elites"]),
        "trace": [Improvement(*row) for row in saved["trace"]],
        "migrations": [Migration(*row) for row in saved["migrations"]],
    }
    return Ledger(**saved | parts)
