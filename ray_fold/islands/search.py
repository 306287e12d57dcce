"""The loop of epochs, the same in this process and on Ray."""

import contextlib
import functools
import math
import time
from collections.abc import Callable
from typing import Protocol

from ray_fold.errors import InputError
from ray_fold.islands.balance import Balance
from ray_fold.islands.board import Outcome
from ray_fold.islands.crew import BEGINNING, Crew, Snapshot
from ray_fold.islands.host import Stock, rehearse
from ray_fold.islands.ledger import Ledger
from ray_fold.islands.plan import Plan
from ray_fold.islands.stopping import Stop
from ray_fold.runtime import Runtime, WorkerLostError
from ray_fold.runtime.base import MOST_LOSSES

POLL_SECONDS = 0.1
CHECKPOINT_SECONDS = 20.0
REVIEW_SECONDS = 1.0
"""The least time between snapshots. It is longer where they would take more than a hundredth of it."""
STOCK_WAIT_SECONDS = 3.0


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
        save: Callable[["Search"], None] = lambda search: None,
        pause_after: float = math.inf,
    ) -> None:
        """Search until the stop, or for `pause_after` seconds, and call `save` at each checkpoint."""
        _Sitting(self, runtime, watch, save, self.ledger.wall_seconds + pause_after).run()


class _Sitting:
    """A search on one runtime: a crew, and another whenever workers are lost, found or unevenly loaded."""

    def __init__(
        self, search: Search, runtime: Runtime, watch: Watcher, save: Callable[[Search], None], pause: float
    ) -> None:
        self.search, self.runtime, self.watch, self.save, self.pause = search, runtime, watch, save, pause
        self.ledger, self.size = search.ledger, len(search.plan.islands)
        self.preparation = functools.partial(rehearse, search.plan)
        self.balance: Balance | None = None
        self.saved = self.origin = time.monotonic()
        self.losses = 0
        """Since the last new epoch."""

    @property
    def goes_on(self) -> bool:
        return self.search.reason is None and self.ledger.wall_seconds < self.pause

    def run(self) -> None:
        while self.goes_on:
            self._refresh()
            try:
                if self.runtime.workers:
                    self._run_crew(self._new_crew())
            except WorkerLostError as error:
                self._note_loss(error)
            finally:
                self.search.searching = False
            self._judge()
            self._save_if_due()

    def _new_crew(self) -> Crew:
        plan = self.search.plan
        if not self.runtime.remote:
            # Each island is a call of its own, so that the clock is read between them.
            return Crew(plan, self.runtime, self.search.snapshot, [[number] for number in range(self.size)])
        kinds = [island.name for island in plan.islands]
        self.balance = self.balance or Balance(kinds, self.ledger.island_seconds, self.runtime.workers)
        return Crew(plan, self.runtime, self.search.snapshot, self.balance.groups)

    def _run_crew(self, crew: Crew) -> None:
        while not crew.is_ready(POLL_SECONDS):
            self._judge()
            self._save_if_due()
            if not self.goes_on:
                return
        search, ledger = self.search, self.ledger
        search.searching, self.origin = True, time.monotonic() - ledger.wall_seconds
        review, relief = ledger.wall_seconds + REVIEW_SECONDS, math.inf
        while self.goes_on and crew.epochs < relief:
            if (outcome := self._next_outcome(crew, relief)) and crew.epochs > ledger.epochs:
                ledger.enter(outcome, search.plan.model.resolution)
                self.losses = 0
            self._judge()
            if search.reason is None and relief == math.inf and (ledger.wall_seconds > review or self._is_save_due()):
                interval, regroup = self._review(crew)
                review = ledger.wall_seconds + interval
                if regroup:
                    # The epochs in flight are let finish, so that a change of crew repeats nothing.
                    relief = crew.epochs_begun
            if self.goes_on and crew.epochs < relief and self._is_save_due():
                # The workers have two epochs to get on with meanwhile.
                crew.begin_epochs(min(search.stop.epochs or math.inf, relief))
                self._save()
        self._disband(crew)

    def _next_outcome(self, crew: Crew, relief: float) -> Outcome | None:
        stop = self.search.stop
        left = (stop.seconds or math.inf) - self.ledger.wall_seconds
        with contextlib.suppress(_AbandonedError), self.search.plan.model.pulsing(self._pulse):
            return crew.next_outcome(min(POLL_SECONDS, max(left, 0.01)), min(stop.epochs or math.inf, relief))
        return None

    def _pulse(self) -> None:
        """Islands in this process hold the loop up while they work, so a slow model calls in."""
        self._judge()
        if self.search.reason:
            raise _AbandonedError

    def _judge(self) -> None:
        """Read the clock, tell the watcher, and see whether the search has ended."""
        search = self.search
        if search.searching:
            self.ledger.wall_seconds = time.monotonic() - self.origin
        search.reason = search.reason or search.stop.reason(self.ledger, search.plan.model)
        if self.watch(search):
            search.reason = search.reason or "interrupted"

    def _review(self, crew: Crew) -> tuple[float, bool]:
        """Take a snapshot. Return the seconds until the next, and whether another crew would do better."""
        began = time.monotonic()
        stock = self._take_stock(crew)
        # A new crew costs about as much as a few snapshots.
        price = max(REVIEW_SECONDS / 10, 10 * (time.monotonic() - began))
        regroup = self._refresh() or bool(stock and self.balance and self.balance.improve(stock.seconds, price))
        return max(REVIEW_SECONDS, 100 * (time.monotonic() - began)), regroup

    def _disband(self, crew: Crew) -> None:
        # Workers may be gone by now: a batch system signals them along with the driver.
        with contextlib.nullcontext() if self.goes_on else contextlib.suppress(WorkerLostError):
            if stock := self._take_stock(crew):
                self.ledger.cpu_seconds += stock.cpu_seconds_ahead

    def _take_stock(self, crew: Crew) -> Stock | None:
        if crew.epochs and (stock := crew.take_stock(STOCK_WAIT_SECONDS)):
            self.search.snapshot = Snapshot(crew.epochs, stock.states, crew.bulletins)
            return stock
        return None

    def _refresh(self) -> bool:
        if (changed := self.runtime.refresh(self.size, self.preparation)) and self.balance:
            self.balance.reset(max(self.runtime.workers, 1))
        return changed

    def _note_loss(self, error: WorkerLostError) -> None:
        self.losses += 1
        if self.losses >= MOST_LOSSES:
            raise InputError(f"The search lost a worker {self.losses} times without getting on: {error}") from error
        # Ray itself may be going down, and would take this process with it.
        self._save()

    def _save_if_due(self) -> None:
        if self.search.reason is None and self._is_save_due():
            self._save()

    def _is_save_due(self) -> bool:
        return time.monotonic() > self.saved + CHECKPOINT_SECONDS

    def _save(self) -> None:
        self.saved = time.monotonic()
        if self.ledger.best is not None:
            self.save(self.search)
