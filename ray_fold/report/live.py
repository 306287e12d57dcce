"""Progress on standard error: each island's best energy, the gap to the best known, and the time left."""

import contextlib
import math
import time
from collections.abc import Iterator
from datetime import timedelta
from typing import TYPE_CHECKING, Any

from rich.console import Console, Group
from rich.live import Live
from rich.table import Table
from rich.text import Text

from ray_fold.inputs.names import printable
from ray_fold.models import catalogue

if TYPE_CHECKING:
    from ray_fold.islands.search import Search

REFRESH_SECONDS = 0.25
LOG_SECONDS = 60.0
MOST_ISLANDS_SHOWN = 16


class Display:
    """A live table on a terminal. In a notebook it is one line that is rewritten, and in a log a line a minute."""

    def __init__(self, wanted: bool | None) -> None:
        # rich's own notebook display needs ipywidgets, which few kernels have.
        self.in_notebook = Console().is_jupyter
        plain: dict[str, Any] = {"force_jupyter": False, "force_terminal": False} if self.in_notebook else {}
        self.console = Console(stderr=True, highlight=False, markup=False, emoji=False, **plain)
        self.console.quiet = not ((self.console.is_terminal or self.in_notebook) if wanted is None else wanted)
        self.animated = self.console.is_terminal and not self.console.quiet
        self.interval = REFRESH_SECONDS if self.animated or self.in_notebook else LOG_SECONDS
        self.live: Live | None = None
        self.said_compiling = False
        self.due, self.open_line = math.inf, 0

    def say(self, message: str) -> None:
        self._clear_line()
        self.console.print(printable(message), soft_wrap=True)

    def is_due(self) -> bool:
        """Whether it is time to show progress again."""
        if due := time.monotonic() > self.due and not self.console.quiet:
            self.due = time.monotonic() + self.interval
        return due

    def note(self, progress: str) -> None:
        if not self.in_notebook:
            return self.say(progress)
        print(f"\r{progress:{self.open_line}}", end="", file=self.console.file, flush=True)
        self.open_line = len(progress)
        return None

    def _clear_line(self) -> None:
        if self.open_line:
            print(f"\r{'':{self.open_line}}\r", end="", file=self.console.file, flush=True)
            self.open_line = 0

    @contextlib.contextmanager
    def progressing(self, delay: float = math.inf) -> Iterator[None]:
        """A task whose progress is first due after the usual interval, or after `delay` if that is sooner."""
        self.due = time.monotonic() + min(self.interval, delay)
        try:
            yield
        finally:
            self._clear_line()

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
        self.live = Live(console=self.console, auto_refresh=False, transient=True) if self.animated else None
        with self.progressing(), self.live or contextlib.nullcontext():
            yield

    def update(self, search: "Search", workers: int) -> None:
        if not self.is_due():
            return
        record = catalogue.record_for(search.plan.problem.model, search.plan.model.sequence)
        known = record.best_known if record else None
        if self.live:
            self.live.update(Group(Text(_headline(search, workers, known)), _islands(search, known)), refresh=True)
        else:
            self.note(_headline(search, workers, known))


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
