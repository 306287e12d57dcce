"""A run: a search with an id and a place in a store, from which it can be picked up again."""

import dataclasses
import hashlib
import secrets
from collections.abc import Iterable
from datetime import UTC, datetime

from ray_fold.api.checkpoints import document_of, search_from
from ray_fold.api.outputs import slug
from ray_fold.api.rows import history_rows, run_row
from ray_fold.errors import InputError, nearest
from ray_fold.islands.mix import Choice, choose_again, plan_islands
from ray_fold.islands.plan import Plan
from ray_fold.islands.search import Search
from ray_fold.islands.stopping import Stop
from ray_fold.models.problem import Chain
from ray_fold.store.checkpoints import read_checkpoint, write_checkpoint
from ray_fold.store.store import Store

RUN_TABLES = ("runs", "trace", "elites", "migrations", "checkpoints")


def new_run_id() -> str:
    return f"{datetime.now(UTC):%Y%m%d-%H%M%S}-{secrets.token_hex(3)}"


def named_run_id(name: str, place: int = 0, inputs: int = 1) -> str:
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
    command: str = "fold"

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
        write_checkpoint(
            self.store, self.id, {"command": self.command, "workers": self.workers} | document_of(self.search)
        )

    @classmethod
    def load(cls, store: Store, run_id: str, own: Iterable[Choice] = ()) -> "Run":
        """A stored fold, with the stop that it last had. A user's algorithm has to be given again."""
        document = read_checkpoint(store, run_id)
        if (command := document.get("command", "fold")) != "fold":
            raise InputError(f"Run {run_id} is one of {command}. Call that as before, with the name {run_id!r}.")
        chain, described = Chain(**document["problem"]), document["plan"]
        choices = choose_again(described["islands"], described["code"], own)
        islands = plan_islands(chain, choices, described["parameters"])
        plan = Plan(chain, islands, described["topology"], described["seed"], document["start"])
        return cls(run_id, search_from(document, plan, Stop(**document["stop"])), store, document["workers"])

    def extend(self, stop: Stop) -> None:
        self.search = Search(self.search.plan, stop, self.search.ledger, self.search.snapshot)
