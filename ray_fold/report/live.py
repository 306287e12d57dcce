"""Progress on standard error: each island's best energy, the gap to the best known, and the time left."""

import contextlib
import math
import time
from collections.abc import Iterator
from datetime import timedelta
from typing import TYPE_CHECKING

from rich.console import Console, Group
from rich.live import Live
from rich.table import Table
from rich.text import Text

from ray_fold.models import catalogue

if TYPE_CHECKING:
    from ray_fold.islands.search import Search

REFRESH_SECONDS = 0.25
LOG_SECONDS = 60.0
MOST_ISLANDS_SHOWN = 16


class Display:
    """A live table on a terminal or in a notebook. In a log it is a line a minute."""

    def __init__(self, wanted: bool | None) -> None:
        self.console = Console(stderr=True, highlight=False, markup=False, emoji=False)
        interactive = self.console.is_terminal or self.console.is_jupyter
        self.console.quiet = not (interactive if wanted is None else wanted)
        self.animated = interactive and not self.console.quiet
        self.live: Live | None = None
        self.said_compiling = False
        self.due = math.inf

    def say(self, message: str) -> None:
        self.console.print(message, soft_wrap=True)

    def compiling(self) -> None:
        if not self.said_compiling:
            self.say("Compiling kernels for this machine. They are kept, so later runs start at once.")
        self.said_compiling = True

    def announce(self, run_id: str, search: "Search") -> None:
        problem, epochs = search.plan.problem, search.ledger.epochs
        self.say(
            f"Run {run_id}: {problem.name} in {problem.model}" + (f", resumed at epoch {epochs}" if epochs else "")
        )

    @contextlib.contextmanager
    def waiting(self, message: str, shown: bool = True) -> Iterator[None]:
        with self.console.status(message) if shown and self.animated else contextlib.nullcontext():
            yield

    @contextlib.contextmanager
    def searching(self) -> Iterator[None]:
        self.due = time.monotonic() + (REFRESH_SECONDS if self.animated else LOG_SECONDS)
        self.live = Live(console=self.console, auto_refresh=False, transient=True) if self.animated else None
        with self.live or contextlib.nullcontext():
            yield

    def update(self, search: "Search", workers: int) -> None:
        if time.monotonic() < self.due or self.console.quiet:
            return
        self.due = time.monotonic() + (REFRESH_SECONDS if self.live else LOG_SECONDS)
        record = catalogue.record_for(search.plan.problem.model, search.plan.model.sequence)
        known = record.best_known if record else None
        if self.live:
            self.live.update(Group(Text(_headline(search, workers, known)), _islands(search, known)), refresh=True)
        else:
            self.say(_headline(search, workers, known))


def _headline(search: "Search", workers: int, known: float | None) -> str:
    ledger, stop = search.ledger, search.stop
    if not search.searching or ledger.best is None:
        return "Waiting for the workers to load their kernels"
    parts = [f"best {ledger.best.energy:.6g}"]
    if known is not None:
        parts.append(f"gap to the best known {ledger.best.energy - known:+.4f}")
    shares = [(ledger.wall_seconds, stop.seconds), (ledger.epochs, stop.epochs), (ledger.evaluations, stop.evaluations)]
    if done := max((used / allowed for used, allowed in shares if allowed), default=0):
        parts.append(f"{timedelta(seconds=round(max(ledger.wall_seconds * (1 / done - 1), 0)))} left")
    return "  ".join([*parts, f"epoch {ledger.epochs}", f"{workers} worker{'s' * (workers > 1)}"])


def _islands(search: "Search", known: float | None) -> Table:
    lowest = search.ledger.lowest
    table = Table("island", "algorithm", "best", *(["gap"] if known is not None else []), box=None)
    for number in sorted(sorted(range(len(lowest)), key=lowest.__getitem__)[:MOST_ISLANDS_SHOWN]):
        energies = [lowest[number]] if known is None else [lowest[number], lowest[number] - known]
        cells = [f"{energy:10.4f}" if energy < 1e5 else "" for energy in energies]
        name = Text(search.plan.islands[number].name)
        table.add_row(str(number), name, *cells, style="bold green" if lowest[number] == min(lowest) else None)
    return table
