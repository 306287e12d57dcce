"""The facts by which a partial fold is judged: what room and what contacts it leaves for the rest of the chain."""

import math

import numpy as np

from ray_fold.kernels.boards import SIDE, Board, load, meet, shifts, size
from ray_fold.kernels.compiler import inline
from ray_fold.kernels.sets import count_bits

NODE = np.dtype(
    [
        ("core", "u8"),
        ("identity", "u8"),
        ("head", "c8"),
        ("other_end", "c8"),
        ("total", "c8"),
        ("squares", "f4"),
        ("lines", "u4"),
        ("luck", "f4"),
        ("grade", "f4"),
        ("parent", "i4"),
        ("pairs", "i2"),
        ("step", "i2"),
    ]
)
"""A partial fold, less its boards. Points are complex numbers, and the head is the end that grew last.

`total` and `squares` sum its H residues' points and their squared lengths, and `lines` has a bit for each row and each
column that holds one. `core` hashes the sites that tell it apart, and `identity` adds its ends.
"""

FACTS, PAIRS = 32, 15
"""How many facts there are, and the place of the H–H pairs among them."""
STEPS_AHEAD, HYDROPHOBIC_AHEAD = 8, 3
"""The look ahead ends at whichever comes first."""

_SITES = np.arange(SIDE * SIDE)
_MEMBERS = np.vstack([np.eye(len(_SITES)), *((_SITES + _SITES // SIDE) % 2 == [[0], [1]]), 0 * _SITES])
BOARDS = np.packbits(_MEMBERS.astype(np.uint8), axis=1, bitorder="little").view(np.uint16)
"""Each site alone; then the two colours of a chessboard, and the empty board."""
COLOURS, NOWHERE = len(_SITES), len(_SITES) + 2


@inline
def site_of(point: complex) -> int:
    return SIDE * (int(point.imag) & SIDE - 1) + (int(point.real) & SIDE - 1)


@inline
def squared(point: complex) -> float:
    return point.real * point.real + point.imag * point.imag


@inline
def beside(board: Board) -> Board:
    east, north, west, south = shifts(board)
    return east | north | west | south


@inline
def _crowds(board: Board) -> tuple[Board, Board, Board]:
    """The sites with at least one, two and three neighbours on this board."""
    east, north, west, south = shifts(board)
    either, other = east | west, north | south
    return either | other, east & west | north & south | either & other, east & west & other | north & south & either


@inline
def _look_ahead(
    facts: np.ndarray, kinds: np.ndarray, residue: int, way: int, head: Board, free: Board, through: Board, core: Board
) -> bool:
    """Note what contacts the next few H could make, if the chain might cross itself. False if it is walled in."""
    one, two, three = _crowds(core)
    reached, lucky, luckier = head, load(BOARDS, NOWHERE), load(BOARDS, NOWHERE)
    seen = 0
    for place in range(4 * HYDROPHOBIC_AHEAD):
        facts[place] = 0
    for steps in range(1, min(STEPS_AHEAD, len(kinds) - 1 - residue if way > 0 else residue) + 1):
        ahead = np.uint64(residue + way * steps)
        room = through if 0 < ahead < len(kinds) - 1 else free
        # The sites that it may be on at all, after one contact, and after two.
        reached, lucky, luckier = beside(reached) & room, beside(lucky) & room, beside(luckier) & room
        if kinds[ahead]:
            # A bond is no contact.
            single, double = (two, three) if steps == 1 and kinds[np.uint64(residue)] else (one, two)
            row = np.uint64(4 * seen)
            facts[row], facts[row + np.uint64(1)] = meet(reached, single), meet(reached, double)
            facts[row + np.uint64(2)] = meet(lucky, single) if seen else math.sqrt(np.float32(size(reached & single)))
            facts[row + np.uint64(3)] = meet(luckier, single)
            lucky, luckier = lucky | reached & single, luckier | lucky & single | reached & double
            seen += 1
            if seen == HYDROPHOBIC_AHEAD:
                break
    facts[12] = np.float32(1) / np.float32(1 + size(reached))
    return meet(reached, reached)


@inline
def _note_shape(facts: np.ndarray, node: np.void, hydrophobic: int) -> None:
    share = np.float32(1 / max(hydrophobic, 1))
    centre = node["total"] * share
    facts[13] = np.float32(hydrophobic / 4) * math.sqrt(abs(node["squares"] * share - squared(centre)))
    facts[14], facts[PAIRS] = count_bits(np.uint64(node["lines"])), node["pairs"]
    facts[16], facts[17] = math.sqrt(squared(node["head"] - centre)), math.sqrt(squared(node["other_end"] - centre))
    facts[18] = math.sqrt(squared(node["head"] - node["other_end"]))


@inline
def note_facts(
    facts: np.ndarray,
    kinds: np.ndarray,
    residue: int,
    way: int,
    hydrophobic: int,
    node: np.void,
    waiting: Board,
    taken: Board,
    core: Board,
) -> bool:
    """Describe a fold whose head is `residue`, and whose other end is `waiting` to grow. False if it is a dead end."""
    site = site_of(node["head"])
    head, free = load(BOARDS, site), ~taken
    # A chain can only pass through a site that has a way in and a way out. Its last residue needs just the first.
    through = free & _crowds(free | head | waiting)[1]
    entered, passed, _ = _crowds(through | head | waiting)
    through, tips = through & passed, free & entered & ~(through & passed)
    if meet(waiting, ~beside(free)) or not _look_ahead(facts, kinds, residue, way, head, free, through, core):
        return False
    _note_shape(facts, node, hydrophobic)
    one, two, three = _crowds(core)
    for parity in range(2):
        colour = load(BOARDS, COLOURS + ((site + site // SIDE + parity) & 1))
        facts[19 + parity], facts[21 + parity] = size(through & one & colour), size(through & two & colour)
        facts[23 + parity], facts[25 + parity] = size(tips & two & colour), meet(free & entered & three, colour)
    facts[27], facts[28] = size(beside(taken) & free), size(beside(through & one) & through & one)
    facts[29], facts[30] = size(beside(beside(head)) & taken), size(beside(beside(waiting)) & taken)
    facts[31] = meet(beside(beside(waiting) & through), through & one)
    return True
