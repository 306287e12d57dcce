"""A search's hosts and board on a runtime, and the epochs in flight between them.

Epoch e reads the board as it stood after epoch e − 2. So epoch e + 1 runs while the board merges epoch e, and
nobody waits for a round trip.
"""

import time
from collections import deque
from typing import Any, NamedTuple

from ray_fold.algorithms.state import State
from ray_fold.islands.balance import Groups
from ray_fold.islands.board import BLANK, Board, Bulletin, Outcome
from ray_fold.islands.host import LAG, Host, Stock
from ray_fold.islands.plan import Plan
from ray_fold.runtime import Runtime
from ray_fold.runtime.base import Future


class Snapshot(NamedTuple):
    """Every island and the last two boards, after some epochs. A search goes on from it on any workers."""

    epochs: int
    states: dict[int, State]
    bulletins: tuple[Bulletin, Bulletin]


BEGINNING = Snapshot(0, {}, (BLANK, BLANK))


class Crew:
    def __init__(self, plan: Plan, runtime: Runtime, snapshot: Snapshot, groups: Groups) -> None:
        self.runtime, self.epochs, self.bulletins = runtime, snapshot.epochs, snapshot.bulletins
        self.board = runtime.place(None, Board, plan, self.bulletins[1])
        shares = [{number: snapshot.states.get(number) for number in group} for group in groups]
        self.hosts = [
            runtime.place(worker, Host, plan, share, self.epochs) for worker, share in enumerate(shares) if share
        ]
        self.starting = [runtime.call(handle, "ready") for handle in (self.board, *self.hosts)]
        self.flying: deque[Future] = deque()

    @property
    def epochs_begun(self) -> int:
        return self.epochs + len(self.flying)

    def is_ready(self, seconds: float) -> bool:
        """Whether every host has loaded its kernels, after waiting up to `seconds`."""
        return self._collect(self.starting, seconds) is not None

    def begin_epochs(self, last_epoch: float) -> None:
        """Begin all that can be. No epoch from `last_epoch` on is begun early."""
        while ((epoch := self.epochs_begun) < last_epoch and len(self.flying) < LAG) or not self.flying:
            bulletin = self.bulletins[len(self.flying)]
            reports = [self.runtime.call(host, "advance", epoch, bulletin) for host in self.hosts]
            self.flying.append(self.runtime.call(self.board, "merge", epoch, *reports))

    def next_outcome(self, seconds: float, last_epoch: float) -> Outcome | None:
        """The next complete epoch, or None after `seconds`."""
        self.begin_epochs(last_epoch)
        if not self.runtime.wait([self.flying[0]], seconds):
            return None
        outcome = self.runtime.result(self.flying.popleft())
        self.epochs, self.bulletins = self.epochs + 1, (self.bulletins[1], outcome.bulletin)
        return outcome

    def take_stock(self, seconds: float) -> Stock | None:
        """All islands after the last complete epoch, unless a host no longer knows it or takes too long to say."""
        parts = self._collect([self.runtime.ask(host, "stock", self.epochs) for host in self.hosts], seconds)
        if parts is None or None in parts:
            return None
        return Stock(
            {number: state for part in parts for number, state in part.states.items()},
            {number: spent for part in parts for number, spent in part.seconds.items()},
            sum(part.cpu_seconds_ahead for part in parts),
        )

    def _collect(self, futures: list[Future], seconds: float) -> list[Any] | None:
        deadline = time.monotonic() + seconds
        if all(self.runtime.wait([future], max(deadline - time.monotonic(), 0.001)) for future in futures):
            return [self.runtime.result(future) for future in futures]
        return None
