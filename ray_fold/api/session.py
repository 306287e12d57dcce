"""Carrying searches out for a user: choosing the runtime, showing progress and heeding signals."""

import contextlib
import functools
import math
import signal
from collections.abc import Callable, Iterator
from typing import Self

from ray_fold.api.checkpoints import differences, search_from
from ray_fold.api.options import Placement, draw_seed
from ray_fold.api.runs import Run
from ray_fold.api.signals import handling
from ray_fold.errors import InputError
from ray_fold.islands.host import rehearse
from ray_fold.islands.mix import DEFAULT_ISLANDS
from ray_fold.islands.plan import Plan
from ray_fold.islands.search import Search
from ray_fold.islands.stopping import Stop
from ray_fold.kernels.compiler import when_compiling
from ray_fold.report.live import Display
from ray_fold.runtime import LocalRuntime, Runtime, joins_cluster, open_runtime, usable_cores
from ray_fold.store.checkpoints import read_checkpoint
from ray_fold.store.store import Store

CLUSTER_ISLANDS_A_WORKER = 8
"""Every epoch waits for its slowest worker, so unequal or lost nodes need islands small enough to shift."""
HEAD_START_SECONDS = 1.0
"""Unless Ray was asked for, a search begins in this process, and only one that lasts this long moves to Ray."""

Planner = Callable[[int, int], Plan]
"""The plan for a seed and for the number of islands that a default mix should reach."""


class Session(contextlib.ExitStack):
    """One command's runtime, started at most once and shared by all its searches."""

    def __init__(self, placement: Placement, progress: bool | None) -> None:
        super().__init__()
        self.placement, self.store, self.display = placement, Store(placement.store), Display(progress)
        self.on_cluster = joins_cluster(placement.workers, placement.address)
        self.started: Runtime | None = None
        self.signal_number: int | None = None
        self.drawn_seed = draw_seed()

    def __enter__(self) -> Self:
        self.enter_context(when_compiling(self.display.compiling))
        return self

    def runtime(self) -> Runtime:
        if self.started is None:
            with self.display.waiting("Starting Ray", shown=self.placement.workers != 1):
                opening = open_runtime(self.placement.workers, self.placement.address, self.display.say)
                self.started = self.enter_context(opening)
        return self.started

    @functools.cached_property
    def workers(self) -> int:
        return self.placement.workers or (self.runtime().capacity if self.on_cluster else usable_cores())

    @property
    def breadth(self) -> int:
        """The number of islands that a default mix should reach."""
        large = self.on_cluster and self.workers > DEFAULT_ISLANDS
        return self.workers * (CLUSTER_ISLANDS_A_WORKER if large else 1)

    @contextlib.contextmanager
    def open_run(self, command: str, run_id: str, planner: Planner, seed: int | None, stop: Stop) -> Iterator[Run]:
        """The stored run of this id, which has to be the same search, or else a new one. It is locked meanwhile."""
        with self.store.lock("run", run_id):
            if not self.store.has("checkpoints", run_id):
                plan = planner(self.drawn_seed if seed is None else seed, self.breadth)
                yield Run(run_id, Search(plan, stop), self.store, command=command)
                return
            document = read_checkpoint(self.store, run_id)
            # What the user left to chance or to the cores stays as it was.
            plan = planner(document["plan"]["seed"] if seed is None else seed, len(document["plan"]["islands"]))
            if changed := ", ".join(differences(document, plan)):
                raise InputError(f"The store has a run named {run_id!r} with other {changed}. Choose another name.")
            yield Run(run_id, search_from(document, plan, stop), self.store, document["workers"], command)

    def carry_out(self, run: Run, save: Callable[[int], None]) -> None:
        """Run a search to its end or to a signal. `save` is told the workers in use, at checkpoints and at the end."""
        search = run.search
        # An id that has been shown can be resumed, however soon the command is killed.
        run.checkpoint()
        self.display.announce(run.id, search)
        rehearse(search.plan)
        runtime: Runtime = LocalRuntime()
        asked = self.started or self.on_cluster or self.placement.workers

        def checkpoint(_: Search) -> None:
            save(runtime.workers)

        def watch(search: Search) -> bool:
            self.display.update(search, runtime.workers)
            return self.signal_number is not None

        with handling(self._note_signal), self.display.searching():
            try:
                if not asked:
                    # Starting Ray takes seconds, which a search with less than one to go would not win back.
                    brief = (search.stop.seconds or math.inf) <= search.ledger.wall_seconds + HEAD_START_SECONDS
                    stays = brief or len(search.plan.islands) == 1
                    search.run(runtime, watch, checkpoint, math.inf if stays else HEAD_START_SECONDS)
                if search.reason is None:
                    runtime = self.runtime()
                    search.run(runtime, watch, checkpoint)
            finally:
                if search.ledger.best is not None:
                    search.reason = search.reason or "failed"
                    save(runtime.workers)

    def _note_signal(self, number: int) -> None:
        """The first Ctrl-C or SIGTERM lets the search save; a second does not wait."""
        if self.signal_number is not None and number == signal.SIGINT:
            raise KeyboardInterrupt
        self.signal_number = number
