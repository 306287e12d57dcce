"""A search's hosts and board on a runtime, and the epochs in flight between them.

Epoch e reads the board as it stood after epoch e − 2. So epoch e + 1 runs while the board merges epoch e, and
nobody waits for a round trip.
"""

import heapq
from collections import deque
from typing import NamedTuple

from ray_fold.algorithms.state import State
from ray_fold.islands.board import BLANK, Board, Bulletin, Outcome
from ray_fold.islands.host import Host
from ray_fold.islands.plan import Plan
from ray_fold.runtime import Runtime
from ray_fold.runtime.base import Future


class Snapshot(NamedTuple):
    """Every island and the last two boards, after some epochs. A search goes on from it on any workers."""

    epochs: int
    states: dict[int, State]
    bulletins: tuple[Bulletin, Bulletin]


BEGINNING = Snapshot(0, {}, (BLANK, BLANK))


def share_out(loads: list[float], workers: int) -> list[list[int]]:
    """Give each island, heaviest first, to the worker with the least to do."""
    groups: list[tuple[float, int, list[int]]] = [(0.0, worker, []) for worker in range(min(workers, len(loads)))]
    for island in sorted(range(len(loads)), key=lambda island: -loads[island]):
        load, worker, members = groups[0]
        heapq.heapreplace(groups, (load + (loads[island] or 1e-9), worker, [*members, island]))
    return [sorted(members) for _, _, members in groups]


class Crew:
    def __init__(self, plan: Plan, runtime: Runtime, snapshot: Snapshot, loads: list[float]) -> None:
        self.runtime, self.epochs, self.bulletins = runtime, snapshot.epochs, snapshot.bulletins
        # In this process each island is a call of its own, so that the clock is read between them.
        self.groups = share_out(loads, runtime.workers if runtime.remote else len(loads))
        self.board = runtime.place(None, Board, plan, self.bulletins[1])
        self.hosts = [
            runtime.place(worker, Host, plan, {number: snapshot.states.get(number) for number in group}, self.epochs)
            for worker, group in enumerate(self.groups)
        ]
        self.starting = [runtime.call(handle, "ready") for handle in (self.board, *self.hosts)]
        self.flying: deque[Future] = deque()

    def is_ready(self, seconds: float) -> bool:
        """Whether every host has loaded its kernels, after waiting up to `seconds`."""
        return self._collect(self.starting, seconds) is not None

    def next_outcome(self, seconds: float, last_epoch: float) -> Outcome | None:
        """The next complete epoch, or None after `seconds`. No epoch from `last_epoch` on is begun early."""
        while ((epoch := self.epochs + len(self.flying)) < last_epoch and len(self.flying) < 2) or not self.flying:
            bulletin = self.bulletins[len(self.flying)]
            reports = [self.runtime.call(host, "advance", epoch, bulletin) for host in self.hosts]
            self.flying.append(self.runtime.call(self.board, "merge", epoch, *reports))
        if not self.runtime.wait([self.flying[0]], seconds):
            return None
        outcome = self.runtime.result(self.flying.popleft())
        self.epochs, self.bulletins = self.epochs + 1, (self.bulletins[1], outcome.bulletin)
        return outcome

    def snapshot(self, seconds: float) -> Snapshot | None:
        """The search after the last complete epoch, unless the hosts no longer know it or take too long."""
        if self.epochs == 0:
            return BEGINNING
        parts = self._collect([self.runtime.call(host, "states", self.epochs) for host in self.hosts], seconds)
        if parts is None or None in parts:
            return None
        return Snapshot(
            self.epochs, {number: state for part in parts for number, state in part.items()}, self.bulletins
        )

    def unused_cpu_seconds(self) -> float:
        """The cost of the epoch that workers ran past the stop."""
        if not (self.runtime.remote and self.flying and self.runtime.wait([self.flying[0]], 0.3)):
            return 0.0
        return sum(report.cpu_seconds for report in self.runtime.result(self.flying[0]).reports)

    def _collect(self, futures: list[Future], seconds: float) -> list | None:
        if all(self.runtime.wait([future], seconds) for future in futures):
            return [self.runtime.result(future) for future in futures]
        return None
