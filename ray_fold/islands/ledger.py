"""The account of a search: its complete epochs, entered once each and in order."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ray_fold.islands.board import Elite, Outcome

MOST_ROWS = 20_000
"""Past this a run's trace or migrations keep their beginning and their end, and lose rows from the middle."""


class Improvement(NamedTuple):
    island: int
    epoch: int
    evaluations: int
    cpu_seconds: float
    energy: float


class Migration(NamedTuple):
    epoch: int
    source: int
    destination: int
    energy: float


@dataclass
class Ledger:
    lowest: list[float]
    """Each island's best energy."""
    island_seconds: list[float]
    epochs: int = 0
    evaluations: int = 0
    cpu_seconds: float = 0.0
    wall_seconds: float = 0.0
    last_gain: int = 0
    """The number of epochs at the last real drop in the best energy."""
    best: Elite | None = None
    elites: list[Elite] = field(default_factory=list)
    trace: list[Improvement] = field(default_factory=list)
    migrations: list[Migration] = field(default_factory=list)

    @classmethod
    def blank(cls, islands: int) -> "Ledger":
        return cls([np.inf] * islands, [0.0] * islands)

    def enter(self, outcome: Outcome, resolution: float) -> None:
        epoch, self.elites = self.epochs, outcome.bulletin.elites
        self.epochs += 1
        self.cpu_seconds += outcome.board_cpu_seconds
        for report in outcome.reports:
            self.evaluations += report.evaluations
            self.cpu_seconds += report.cpu_seconds
            self.island_seconds[report.island] += report.cpu_seconds
        for island, post, taken, *_ in outcome.reports:
            self.migrations += [Migration(epoch, source, island, energy) for source, energy in taken]
            if post and post.energy < self.lowest[island] - 0.01 * resolution:
                self.lowest[island] = post.energy
                self.trace.append(Improvement(island, epoch, self.evaluations, self.cpu_seconds, post.energy))
        if self.elites:
            if self.best is None or self.elites[0].energy < self.best.energy - resolution:
                self.last_gain = self.epochs
            self.best = self.elites[0]
        for rows in (self.trace, self.migrations):
            if len(rows) > MOST_ROWS:
                del rows[MOST_ROWS // 2 : MOST_ROWS * 3 // 4]
