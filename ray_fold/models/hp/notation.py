"""Lattice folds written as strings of moves."""

import re

import numpy as np

from ray_fold.errors import InputError
from ray_fold.models.hp.lattices import LATTICES, Lattice

_AXES = {"R": (1, 0, 0), "L": (-1, 0, 0), "U": (0, 1, 0), "D": (0, -1, 0), "F": (0, 0, 1), "B": (0, 0, -1)}
_COMPASS = {"E": (1, 0), "W": (-1, 0), "N": (0, 1), "S": (0, -1)}
_PAIRS = {a + b: np.add(_AXES[a], _AXES[b]) for a in _AXES for b in _AXES if not np.dot(_AXES[a], _AXES[b])}
_SLANTS = {a + b: np.add(_COMPASS[a], _COMPASS[b]) for a in "NS" for b in "EW"}

# Each alphabet maps a move to a direction. For a relative move, the walker faces +x with +z above it.
_ABSOLUTE: dict[str, list[dict]] = {
    "hp2d": [{letter: _AXES[letter][:2] for letter in "RLUD"}, _COMPASS],
    "hp3d": [_AXES, {**{letter: (*way, 0) for letter, way in _COMPASS.items()}, "U": (0, 0, 1), "D": (0, 0, -1)}],
    "hp-fcc": [_PAIRS],
    "hp-triangular": [{**_SLANTS, "E": (1, 0), "W": (-1, 0)}],
}
_RELATIVE: dict[str, list[dict]] = {
    "hp2d": [{"F": (1, 0), "S": (1, 0), "L": (0, 1), "R": (0, -1)}],
    "hp3d": [{"F": (1, 0, 0), "S": (1, 0, 0), "L": (0, 1, 0), "R": (0, -1, 0), "U": (0, 0, 1), "D": (0, 0, -1)}],
}


def coordinates_from_moves(
    lattice_name: str, text: str, relative: bool | None = None, residues: int | None = None
) -> np.ndarray:
    """The coordinates of a string of moves, in either letter case, with or without spaces, commas or hyphens.

    | lattice | absolute, one move a bond | relative, one move a bend |
    |---|---|---|
    | `hp2d` | R L (±x), U D (±y); or E W N S | F or S (straight), L, R |
    | `hp3d` | R L (±x), U D (±y), F B (±z); or E W N S with U D (±z) | F or S, L, R, U, D |
    | `hp-fcc` | two of R L U D F B a move, such as FR or UL | |
    | `hp-triangular` | E, NE, NW, W, SW, SE | |

    Given the number of `residues`, a relative string may also have a move for the first bond. If `relative` is
    None, the string is read in the one way that gives a self-avoiding chain of that many residues.
    """
    lattice, letters = LATTICES[lattice_name], re.sub(r"""[\s,;"'\[\]-]""", "", text).upper()
    alphabets = {False: _ABSOLUTE.get(lattice_name, []), True: _RELATIVE.get(lattice_name, [])}
    if relative is not None:
        alphabets = {relative: alphabets[relative]}
    if not any(alphabets.values()):
        raise InputError(f"The {lattice.title} lattice has no {'relative ' * bool(relative)}moves. Give coordinates.")
    readings = [
        _follow_turns(lattice, moves, residues) if turning else moves
        for turning, choices in alphabets.items()
        for alphabet in choices
        if (moves := _spell(lattice, letters, alphabet)) is not None
    ]
    if not readings:
        known = "; or ".join(" ".join(alphabet) for choices in alphabets.values() for alphabet in choices)
        raise InputError(f"These are not moves on the {lattice.title} lattice, which are: {known}.")
    fitting = [steps for steps in readings if residues in (None, len(steps) + 1)]
    if not fitting:
        raise InputError(f"The moves place {len(readings[0]) + 1} residues, but the sequence has {residues}.")
    valid = [lattice.walk(steps) for steps in fitting if not lattice.overlap(steps)]
    if not valid:
        first, second = max(filter(None, map(lattice.overlap, fitting)), key=lambda pair: pair[1])
        raise InputError(f"Residues {first + 1} and {second + 1} overlap.")
    if not all(_congruent(valid[0], other) for other in valid[1:]):
        raise InputError("The moves give one fold if they are absolute and another if they are relative. Say which.")
    return valid[0]


def _spell(lattice: Lattice, letters: str, alphabet: dict) -> np.ndarray | None:
    """The step of each move, or None if the letters are not of this alphabet."""
    moves = re.findall("|".join(alphabet), letters)
    if not moves or "".join(moves) != letters:
        return None
    return lattice.nearest_steps(np.array([alphabet[move] for move in moves]))


def _follow_turns(lattice: Lattice, moves: np.ndarray, residues: int | None) -> np.ndarray:
    turns, frame = lattice.turns, 0
    steps = [] if residues == len(moves) + 1 else [0]
    for turn in turns.turn[0, moves]:
        steps.append(turns.step[frame, turn])
        frame = turns.frame[frame, turn]
    return np.array(steps)


def _congruent(first: np.ndarray, second: np.ndarray) -> bool:
    """Whether two walks from the origin differ only by a rotation or a reflection."""
    return len(first) == len(second) and np.allclose(first @ first.T, second @ second.T)
