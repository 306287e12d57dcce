"""The large moves between minima. They may stretch bonds and overlap residues: relaxation mends both."""

import math

import numpy as np

from ray_fold.kernels.compiler import kernel, subroutine
from ray_fold.kernels.random import Stream, below, uniform, weighted
from ray_fold.models.ab.geometry import (
    UP,
    Vector,
    along,
    between,
    get,
    put,
    random_direction,
    squared_distance,
    turned,
    unit,
)

INVERT, PIVOT, SLIDE, REBRIDGE, EXCHANGE, CRANK, REORIENT = range(7)
ODDS = np.array([1, 1, 1, 2, 2, 0.5, 0.4])
"""Roughly in proportion to the new low minima that each move finds for its cost."""


@subroutine
def _rotate(fold: np.ndarray, first: int, end: int, centre: Vector, axis: Vector, angle: float) -> None:
    cosine, sine = math.cos(angle), math.sin(angle)
    for index in range(first, end):
        put(fold, index, along(centre, turned(along(get(fold, index), centre, -1.0), axis, cosine, sine), 1.0))


@subroutine
def _reverse(fold: np.ndarray, first: int, last: int) -> None:
    while first < last:
        point = get(fold, first)
        put(fold, first, get(fold, last))
        put(fold, last, point)
        first, last = first + 1, last - 1


@subroutine
def _segment(length: int, stream: Stream) -> tuple[int, int]:
    """Two residues with at least one between them, and usually few."""
    span = 2 + below(stream, min(length - 2, 4 if uniform(stream) < 0.6 else 14))
    first = below(stream, length - span)
    return first, first + span


@subroutine
def _near(fold: np.ndarray, index: int, stream: Stream) -> int:
    """A random unbonded residue within touching distance of this one, or −1."""
    chosen, found = -1, 0
    for other in range(len(fold)):
        if abs(other - index) > 1 and squared_distance(get(fold, index), get(fold, other)) < 2.6:
            found += 1
            if below(stream, found) == 0:
                chosen = other
    return chosen


@subroutine
def _crank(fold: np.ndarray, planar: bool, stream: Stream) -> None:
    """Turn a segment about the line between its ends."""
    first, last = _segment(len(fold), stream)
    angle = math.pi if planar else math.pi * (0.3 + 1.4 * uniform(stream))
    _rotate(fold, first + 1, last, get(fold, first), unit(between(fold, first, last)), angle)


@subroutine
def _invert(fold: np.ndarray, stream: Stream) -> None:
    """Take a segment's bonds in reverse order."""
    first, last = _segment(len(fold), stream)
    ends = along(get(fold, first), get(fold, last), 1.0)
    _reverse(fold, first + 1, last - 1)
    for index in range(first + 1, last):
        put(fold, index, along(ends, get(fold, index), -1.0))


@subroutine
def _pivot(fold: np.ndarray, planar: bool, stream: Stream) -> None:
    """Swing the chain's tail about one residue."""
    pivot = len(fold) - 2 - int(uniform(stream) ** 2 * (len(fold) // 2))
    if planar and uniform(stream) < 0.6:
        _rotate(fold, pivot, len(fold), get(fold, pivot), UP, 2 * math.pi * uniform(stream))
    else:
        angle = math.pi if planar else math.pi * (0.3 + 1.4 * uniform(stream))
        _rotate(fold, pivot, len(fold), get(fold, pivot), random_direction(stream, planar), angle)


@subroutine
def _slide(fold: np.ndarray, planar: bool, stream: Stream) -> None:
    """Pull a stretch of the chain along its own track by one to three places, bulging out ahead."""
    length = len(fold)
    shift = 1 + below(stream, min(3, length - 2))
    span = shift + below(stream, length if uniform(stream) < 0.4 else 8)
    last = below(stream, length + span - 2 * shift + 1) + shift - 1
    first, last = max(last - span, 0), min(last, length - 1)
    ahead = last + 1 < length
    start, end = get(fold, last), get(fold, last + 1 if ahead else last)
    for index in range(first, last + 1 - shift):
        put(fold, index, get(fold, index + shift))
    bulge = _open_direction(fold, start, planar, stream)
    for place in range(1, shift + 1):
        point = along(start, along(end, start, -1.0), place / (shift + 1))
        put(fold, last - shift + place, along(point, bulge, 0.9 * (min(place, shift + 1 - place) if ahead else place)))


@subroutine
def _open_direction(fold: np.ndarray, start: Vector, planar: bool, stream: Stream) -> Vector:
    """The least crowded of a few random directions."""
    best, most = UP, -1.0
    for _ in range(3):
        direction = random_direction(stream, planar)
        point, room = along(start, direction, 1.0), np.inf
        for index in range(len(fold)):
            room = min(room, squared_distance(point, get(fold, index)))
        if room > most:
            best, most = direction, room
    return best


@subroutine
def _rebridge(fold: np.ndarray, stream: Stream) -> bool:
    """Run through a loop of the chain the other way, so that every place stays filled."""
    for _ in range(8):
        one = below(stream, len(fold))
        other = _near(fold, one, stream)
        first, last = min(one, other), max(one, other)
        if other >= 0 and (last == len(fold) - 1 or squared_distance(get(fold, first + 1), get(fold, last + 1)) < 4):
            _reverse(fold, first + 1, last)
            return True
    return False


@subroutine
def _exchange(fold: np.ndarray, hydrophobic: np.ndarray, stream: Stream) -> bool:
    """Have two like residues that touch trade places."""
    for _ in range(8):
        one = below(stream, len(fold))
        other = _near(fold, one, stream)
        if other >= 0 and hydrophobic[one] == hydrophobic[other]:
            shift = between(fold, one, other)
            _drag(fold, one, shift, 1.0)
            _drag(fold, other, shift, -1.0)
            return True
    return False


@subroutine
def _drag(fold: np.ndarray, residue: int, shift: Vector, share: float) -> None:
    """Move a residue, and its two neighbours half as far."""
    for index in range(max(residue - 1, 0), min(residue + 2, len(fold))):
        put(fold, index, along(get(fold, index), shift, share if index == residue else share / 2))


@subroutine
def _reorient(fold: np.ndarray, stream: Stream) -> None:
    """Turn the fold to the best of some random attitudes in the fixed frame."""
    best_axis, best_angle, lowest = UP, 0.0, np.inf
    for _ in range(12):
        if uniform(stream) < 0.5:
            axis, angle = (0.0, 1.0, 0.0), 2 * math.pi * uniform(stream)
        else:
            axis, angle = random_direction(stream, False), math.pi * math.sqrt(uniform(stream))
        cosine, sine, cost = math.cos(angle), math.sin(angle), 0.0
        for index in range(len(fold) - 1):
            x, y, z = turned(between(fold, index, index + 1), axis, cosine, sine)
            # The first two bonds will have to be bent into the frame.
            cost += -4 * abs(y) if index == 0 else 2 * abs(z) if index == 1 else -abs(x) / math.hypot(x, y + 1e-9)
        if cost < lowest:
            best_axis, best_angle, lowest = axis, angle, cost
    _rotate(fold, 0, len(fold), get(fold, 1), best_axis, best_angle)


@subroutine
def _enter_frame(fold: np.ndarray) -> None:
    """Mirror the fold so that its first bond points up and its second to the right, which costs nothing else."""
    origin = get(fold, 1)
    across, upward = math.copysign(1.0, between(fold, 1, 2)[0]), math.copysign(1.0, between(fold, 0, 1)[1])
    for index in range(len(fold)):
        x, y, z = along(get(fold, index), origin, -1.0)
        put(fold, index, (across * x, upward * y, z))


@subroutine
def _reshape(fold: np.ndarray, hydrophobic: np.ndarray, planar: bool, move: int, stream: Stream) -> None:
    if move == INVERT:
        _invert(fold, stream)
    elif move == PIVOT:
        _pivot(fold, planar, stream)
    elif move == SLIDE:
        _slide(fold, planar, stream)
    elif not (
        (move == REBRIDGE and _rebridge(fold, stream)) or (move == EXCHANGE and _exchange(fold, hydrophobic, stream))
    ):
        _crank(fold, planar, stream)


@kernel
def hop(folds: np.ndarray, hydrophobic: np.ndarray, planar: bool, framed: bool, stream: Stream) -> None:
    """Make one move on each fold, of three residues or more."""
    backwards = hydrophobic[::-1].copy()
    for fold in folds:
        move = weighted(stream, ODDS[: REORIENT + framed])
        if move == REORIENT:
            _reorient(fold, stream)
        else:
            # Moves are written for the chain's tail, and reach its head through the reversed chain.
            last_reversed = (len(fold) - 1) * below(stream, 2)
            _reverse(fold, 0, last_reversed)
            _reshape(fold, backwards if last_reversed else hydrophobic, planar, move, stream)
            _reverse(fold, 0, last_reversed)
        if framed:
            _enter_frame(fold)
        for index in range(len(fold) if planar else 0):
            fold[index, 2] = 0
