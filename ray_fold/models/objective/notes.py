"""The state of a local search, which can pause after any one evaluation and go on as if it had not.

A stage asks for some probes. Once all have their values, it moves the point and names the next stage.
"""

from typing import NamedTuple

import numpy as np

from ray_fold.kernels.compiler import inline

SCORING, SLOPE, LINE, LADDER, VALLEYS, DONE = range(6)
MEMORY = 32
"""Steps that the descent remembers."""
RUNGS = 24
"""Probes of a scan on each side of a gene's value."""

_COUNTERS = "stage", "fold", "relaxed", "asked", "answered", "steps", "pairs", "tries", "central", "scanned", "gene"
HEAD = np.dtype(
    [(name, np.int64) for name in (*_COUNTERS, "rounds")]
    + [(name, np.float64) for name in ("width", "length", "slope", "origin_energy", "round_energy")]
)


class Notes(NamedTuple):
    """Views of one flat array, which an algorithm keeps and a checkpoint stores."""

    head: np.ndarray
    genes: np.ndarray
    """The gene that each probe changes (as a float), …"""
    settings: np.ndarray
    """… what it sets that gene to, …"""
    values: np.ndarray
    """… and the function's value there."""
    origin: np.ndarray
    """Where the last gradient was taken."""
    gradient: np.ndarray
    direction: np.ndarray
    moves: np.ndarray
    """The remembered steps, in units of each gene's range."""
    changes: np.ndarray
    """What each did to the gradient."""
    weights: np.ndarray


def shapes(size: int, smooth: int) -> list[tuple[int, ...]]:
    """The shapes of the fields after `head`."""
    probes = max(2 * smooth, 2 * RUNGS + 1)
    return [*[(probes,)] * 3, (size,), (smooth,), (smooth,), *[(MEMORY + 1, smooth)] * 2, (2, MEMORY + 1)]


@inline
def begin(notes: Notes, stage: int) -> None:
    head = notes.head[0]
    head.stage, head.asked, head.answered = stage, 0, 0


@inline
def ask(notes: Notes, gene: int, setting: float) -> None:
    head = notes.head[0]
    notes.genes[head.asked], notes.settings[head.asked] = gene, setting
    head.asked += 1
