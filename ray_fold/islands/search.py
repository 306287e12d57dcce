"""The loop of epochs, the same in this process and on Ray."""

import contextlib
import math
import time
from collections.abc import Callable
from typing import Protocol

from ray_fold.islands.crew import BEGINNING, Crew, Snapshot
from ray_fold.islands.ledger import Ledger
from ray_fold.islands.plan import Plan
from ray_fold.islands.stopping import Stop
from ray_fold.runtime import Runtime, WorkerLostError

POLL_SECONDS = 0.1
CHECKPOINT_SECONDS = 15.0
SNAPSHOT_WAIT_SECONDS = 2.0


class Watcher(Protocol):
    def __call__(self, search: "Search") -> bool:
        """Hear of progress, several times a second. Return True to interrupt the search."""


class _AbandonedError(Exception):
    """The search ended in the middle of an epoch."""


class Search:
    """A plan being carried out.

    The snapshot is never ahead of the ledger. After a loss the islands go back to the snapshot and repeat their
    epochs exactly; those that the ledger already has are not entered again.
    """

    def __init__(self, plan: Plan, stop: Stop, ledger: Ledger | None = None, snapshot: Snapshot = BEGINNING) -> None:
        self.plan, self.stop = plan, stop
        self.ledger = ledger or Ledger.blank(len(plan.islands))
        self.snapshot = snapshot
        self.reason = stop.reason(self.ledger, plan.model)
        """Why it ended, or None while it has not."""
        self.searching = False

    def run(
        self,
        runtime: Runtime,
        watch: Watcher = lambda search: False,
        save: Callable[["Search"], None] | None = None,
        pause_after: float = math.inf,
    ) -> None:
        """Search until the stop, or until `pause_after` seconds of it, and call `save` at each checkpoint."""
        while self.reason is None and self.ledger.wall_seconds < pause_after:
            try:
                crew = Crew(self.plan, runtime, self.snapshot, self.ledger.island_seconds)
                while self.reason is None and not crew.is_ready(POLL_SECONDS):
                    self._heed(watch)
                self._run_crew(crew, watch, save, pause_after)
            except WorkerLostError:
                self._heed(watch)
                if self.reason is None and not runtime.refresh():
                    raise
            finally:
                self.searching = False

    def _run_crew(self, crew: Crew, watch: Watcher, save: Callable[["Search"], None] | None, pause: float) -> None:
        """Run until the end, a pause, or a change of workers."""
        ledger, model, self.searching = self.ledger, self.plan.model, True
        origin = time.monotonic() - ledger.wall_seconds
        checkpoint = ledger.wall_seconds + CHECKPOINT_SECONDS

        def pulse() -> None:
            """Islands in this process hold the loop up while they work, so a slow model calls in."""
            ledger.wall_seconds = time.monotonic() - origin
            self.reason = self.stop.reason(ledger, model)
            self._heed(watch)
            if self.reason:
                raise _AbandonedError

        while self.reason is None and ledger.wall_seconds < pause:
            left = (self.stop.seconds or math.inf) - ledger.wall_seconds
            try:
                with model.pulsing(pulse):
                    outcome = crew.next_outcome(min(POLL_SECONDS, max(left, 0.01)), self.stop.epochs or math.inf)
            except _AbandonedError:
                break
            ledger.wall_seconds = time.monotonic() - origin
            if outcome and crew.epochs > ledger.epochs:
                ledger.enter(outcome, model.resolution)
            self.reason = self.stop.reason(ledger, model)
            self._heed(watch)
            if self.reason is None and outcome and ledger.wall_seconds > checkpoint:
                checkpoint = ledger.wall_seconds + CHECKPOINT_SECONDS
                self.snapshot = crew.snapshot(CHECKPOINT_SECONDS) or self.snapshot
                if save:
                    save(self)
                if crew.runtime.refresh():
                    return
        # Workers may be gone by now: a batch system signals them along with the driver.
        with contextlib.suppress(WorkerLostError):
            self.snapshot = crew.snapshot(SNAPSHOT_WAIT_SECONDS) or self.snapshot
            ledger.cpu_seconds += crew.unused_cpu_seconds()

    def _heed(self, watch: Watcher) -> None:
        if watch(self) and self.reason is None:
            self.reason = "interrupted"
