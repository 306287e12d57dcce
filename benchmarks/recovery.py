"""Seeded faults on a real cluster of three namespaces: is the stored run identical to an undisturbed one?

Run as root, from the top of the checkout: python -m benchmarks recovery
"""

import itertools
import tempfile
import time

from tests.cluster.faults import FAULTS, Trials
from tests.cluster.machines import permitted
from tests.cluster.nodes import three_nodes


def measure(quick: bool) -> list[dict]:
    if not permitted():
        return []
    # Twenty trials kill an island's process, the board's or a node, and six more signal the command.
    faults = FAULTS if quick else [*itertools.islice(itertools.cycle(FAULTS[:3]), 20), *FAULTS[3:] * 2]
    with tempfile.TemporaryDirectory() as folder, three_nodes(folder) as cluster:
        trials, began = Trials(cluster), time.monotonic()
        rows = [_row("none", None, trials.undisturbed() == trials.expected, began)]
        for seed, fault in enumerate(faults):
            began = time.monotonic()
            rows.append(_row(fault, seed, trials.struck(fault, seed) == trials.expected, began))
    return rows


def _row(fault: str, seed: int | None, identical: bool, began: float) -> dict:
    return {"fault": fault, "seed": seed, "identical": identical, "wall_seconds": round(time.monotonic() - began, 1)}
