"""Growing a chain's two tails on a small wrapped board, keeping the partial folds that promise most.

A fold that avoids itself on the board does so on the plane. It may count a contact across the board's edge, though,
so its energy has to be taken anew.
"""

from typing import NamedTuple

import numpy as np

from ray_fold.kernels.boards import SIDE, Board, load, meet, size, store
from ray_fold.kernels.compiler import inline, kernel, subroutine
from ray_fold.kernels.random import Stream, uniform
from ray_fold.models.hp.lattices import LATTICES
from ray_fold.models.hp.schedule import ANCHOR, NONE, RESIDUE, WAITING
from ray_fold.models.hp.selection import GRADES, admit, forget_seen, select, site_hash
from ray_fold.models.hp.square.facts import BOARDS, FACTS, NODE, NOWHERE, beside, note_facts, site_of, squared

LONGEST_CHAIN = 180
"""A longer one crowds the board."""
STEPS = (LATTICES["hp2d"].vectors @ [1, 1j]).astype(np.complex64)
LUCK = 0.1
"""The most that chance adds to a fold's log-odds at each step. Its children inherit it."""
GRADE_OF_ODDS = -0.3


class Beam(NamedTuple):
    """The partial folds of one depth, and the tree that led to them."""

    kinds: np.ndarray
    """1 for an H, and 0 for a P."""
    schedule: np.ndarray
    nodes: np.ndarray
    children: np.ndarray
    boards: np.ndarray
    """[depth's parity, node] → the sites that are taken, and those that hold an H."""
    links: np.ndarray
    """[depth, node] → 16 × its parent + its step."""
    facts: np.ndarray
    """[step, parent] → the facts of the latest children."""
    seen: np.ndarray
    tally: np.ndarray


def new_beam(kinds: np.ndarray, schedule: np.ndarray, width: int) -> Beam:
    return Beam(
        kinds,
        schedule,
        nodes=np.zeros(width + 1, NODE),
        children=np.empty(len(STEPS) * width, NODE),
        boards=np.empty((2, width, 2, SIDE), np.uint16),
        links=np.empty((len(schedule), width + 1), np.int32),
        facts=np.empty((len(STEPS), width, FACTS), np.float32),
        seen=np.empty(8 * width, np.int32),
        tally=np.empty(GRADES, np.int32),
    )


@inline
def _add(node: np.void, parent: np.void, point: complex, kind: int, taken: Board, core: Board) -> tuple[Board, Board]:
    """Make `node` its parent with a new head, and return its boards."""
    site = site_of(point)
    head = load(BOARDS, site)
    node["head"], node["total"], node["squares"] = point, parent["total"], parent["squares"]
    node["pairs"], node["lines"] = parent["pairs"], parent["lines"]
    if not kind:
        return taken | head, core
    node["total"] += point
    node["squares"] += squared(point)
    node["pairs"] += size(beside(head) & core)
    node["lines"] |= 1 << (site & SIDE - 1) | 1 << SIDE + site // SIDE
    return taken | head, core | head


@inline
def _first_board(beam: Beam, depth: int) -> int:
    return (depth & 1) * 2 * beam.boards.shape[1]


@subroutine
def _lay_kept(beam: Beam, fold: np.ndarray, low: int, high: int) -> None:
    root, taken, core = beam.nodes[0], load(BOARDS, NOWHERE), load(BOARDS, NOWHERE)
    for residue in range(low, high + 1):
        point = root["head"] + STEPS[fold[residue - 1]] if residue > low else root["head"]
        taken, core = _add(root, root, point, beam.kinds[residue], taken, core)
    store(beam.boards, 0, taken)
    store(beam.boards, 1, core)


@subroutine
def _expand(
    beam: Beam, depth: int, parents: int, hydrophobic: int, weights: np.ndarray, merges: bool, stream: Stream
) -> tuple[int, int]:
    """Grade every way to add the next residue. Return how many are admitted, and how many were graded."""
    row, kinds, first = beam.schedule[depth], beam.kinds, _first_board(beam, depth)
    residue, way, is_last = row[RESIDUE], row[RESIDUE] - row[ANCHOR], depth == len(beam.schedule) - 1
    turns = row[ANCHOR] != beam.schedule[depth - 1, RESIDUE] if depth else way < 0
    kind, bonds = kinds[residue], len(kinds) - 1 - len(beam.schedule) + depth
    seen, count, graded = beam.seen[: forget_seen(beam.seen, parents)], 0, 0
    for node in range(parents):
        parent = beam.nodes[node]
        anchor, other_end = (parent["other_end"], parent["head"]) if turns else (parent["head"], parent["other_end"])
        taken, core = load(beam.boards, first + 2 * node), load(beam.boards, first + 2 * node + 1)
        waits_at = NOWHERE if row[WAITING] == NONE else site_of(other_end)
        # Of the folds that are the same but for a rotation or a mirror, one is grown.
        for step in range(1 if not bonds else 3 if abs(anchor.real - other_end.real) == bonds else 4):
            site = site_of(anchor + STEPS[step])
            if meet(taken, load(BOARDS, site)):
                continue
            child, facts, graded = beam.children[np.uint64(count)], beam.facts[step, node], graded + 1
            child["parent"], child["step"], child["other_end"] = node, step, other_end
            grown = _add(child, parent, anchor + STEPS[step], kind, taken, core)
            if not note_facts(facts, kinds, residue, way, hydrophobic, child, load(BOARDS, waits_at), *grown):
                continue
            child["luck"] = odds = np.float32(parent["luck"] + LUCK * uniform(stream))
            for fact in range(FACTS):
                odds += weights[fact] * facts[fact]
            child["grade"] = -child["pairs"] if is_last else GRADE_OF_ODDS * odds
            child["core"] = parent["core"] + site_hash(site, kind) * np.uint64(kind or not merges)
            child["identity"] = child["core"] + site_hash(site, 2) + site_hash(waits_at, 3)
            count += admit(beam.children, count, seen)
    return count, graded


@subroutine
def _draw_boards(beam: Beam, depth: int, count: int) -> None:
    old, new, kind = _first_board(beam, depth), _first_board(beam, depth + 1), beam.kinds[beam.schedule[depth, RESIDUE]]
    for node in range(count):
        parent, head = old + 2 * beam.nodes[node]["parent"], load(BOARDS, site_of(beam.nodes[node]["head"]))
        core = load(beam.boards, parent + 1)
        store(beam.boards, new + 2 * node, load(beam.boards, parent) | head)
        store(beam.boards, new + 2 * node + 1, core | head if kind else core)


@subroutine
def _write_best(beam: Beam, count: int, fold: np.ndarray) -> None:
    node = 0
    for other in range(count):
        if beam.nodes[other]["grade"] < beam.nodes[node]["grade"]:
            node = other
    for depth in range(len(beam.schedule) - 1, -1, -1):
        residue, anchor, link = beam.schedule[depth, RESIDUE], beam.schedule[depth, ANCHOR], beam.links[depth, node]
        fold[min(residue, anchor)], node = (link & 15) ^ (residue < anchor), link >> 4


@kernel
def grow(
    beam: Beam,
    fold: np.ndarray,
    low: int,
    high: int,
    weights: np.ndarray,
    merges: bool,
    first: int,
    count: int,
    stream: Stream,
) -> tuple[int, int]:
    """Carry `count` folds on from depth `first`, for as far as there are weights. They keep `low` to `high` of `fold`.

    Return how many are left, and how many were graded. Once they are whole, the best is written to `fold`.
    """
    if not first:
        _lay_kept(beam, fold, low, high)
    hydrophobic, work = 0, 0
    for residue in range(low, high + 1):
        hydrophobic += beam.kinds[residue]
    for depth in range(len(weights)):
        hydrophobic += beam.kinds[beam.schedule[depth, RESIDUE]]
        if depth >= first:
            admitted, graded = _expand(beam, depth, count, hydrophobic, weights[depth], merges, stream)
            count = select(beam.children[:admitted], beam.boards.shape[1], beam.tally, beam.nodes, beam.links[depth])
            work += graded
            _draw_boards(beam, depth, count)
    if count and len(weights) == len(beam.schedule):
        _write_best(beam, count, fold)
    return count, work
