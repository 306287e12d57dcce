"""Which partial folds a beam keeps. They are records with an `identity`, a `grade`, a `parent` and a `step`."""

import numpy as np

from ray_fold.kernels.compiler import inline, subroutine
from ray_fold.models.hp.schedule import NONE

GRADES, GRADES_A_CONTACT = 512, 64.0
"""Folds are ranked by counting them into this many grades. Low grades are best."""
OUTDONE = 1e6


@inline
def site_hash(site: int, role: int) -> np.uint64:
    word = np.uint64(4 * site + role) * np.uint64(0x9E3779B97F4A7C15)
    return (word ^ word >> np.uint64(32)) * np.uint64(0xBF58476D1CE4E5B9)


@inline
def forget_seen(seen: np.ndarray, parents: int) -> int:
    """Wipe enough slots for the children of so many folds, and return how many. There must be eight for each."""
    slots = 4
    while slots < 4 * parents:
        slots *= 2
    for slot in range(slots):
        seen[slot] = NONE
    return slots


@inline
def admit(children: np.ndarray, count: int, seen: np.ndarray) -> bool:
    """Whether to keep the newest child. Of those with one identity, the best stands for all."""
    child = children[np.uint64(count)]
    slot = child["identity"] >> np.uint64(36) & np.uint64(len(seen) - 1)
    if seen[slot] != NONE:
        twin = children[np.uint64(seen[slot])]
        if twin["identity"] == child["identity"]:
            if twin["grade"] <= child["grade"]:
                return False
            twin["grade"] = OUTDONE
    seen[slot] = count
    return True


@subroutine
def select(children: np.ndarray, width: int, tally: np.ndarray, beam: np.ndarray, links: np.ndarray) -> int:
    """Make the best children the beam, in their order, and return its size."""
    best = np.float32(OUTDONE)
    for child in children:
        best = min(best, child["grade"])
    for grade in range(GRADES):
        tally[grade] = 0
    for child in children:
        child["grade"] = grade = int(min((child["grade"] - best) * GRADES_A_CONTACT, GRADES - 1))
        tally[np.uint64(grade)] += 1
    cut, room, size = 0, width, 0
    while cut < GRADES - 2 and tally[cut] < room:
        cut, room = cut + 1, room - tally[cut]
    for child in children:
        # Every child is written, and the next overwrites it unless it is kept: a branch here would be a coin toss.
        beam[np.uint64(size)], links[np.uint64(size)] = child, 16 * child["parent"] + child["step"]
        tied = child["grade"] == cut
        size += (child["grade"] < cut) | (tied & (room > 0))
        room -= tied
    return size
