"""The lattices, as tables of steps, and what follows from those: symmetries and relative turns."""

import itertools
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np


class Turns(NamedTuple):
    """A turtle on a lattice. Its frame is a rotation, and turn 0 goes straight on."""

    step: np.ndarray
    """step[frame, turn] is the step that the turn takes."""
    frame: np.ndarray
    """frame[frame, turn] is the frame after it."""
    turn: np.ndarray
    """turn[frame, step] is the turn that takes the step."""


@dataclass(frozen=True)
class Lattice:
    """A Bravais lattice: its basis vectors, and half of its steps as whole numbers of them."""

    title: str
    basis: tuple[tuple[float, ...], ...]
    axes: tuple[tuple[int, ...], ...]
    """From two to six."""
    temperatures: tuple[float, float]
    """The coldest and hottest at which a sweep is useful in a search."""
    core_temperature: float
    """That at which threading samples cores."""
    longest_counted: int
    """The longest chain whose folds can all be visited in under a minute."""

    @property
    def dimensions(self) -> int:
        return len(self.basis)

    @property
    def neighbours(self) -> int:
        return 2 * len(self.axes)

    @property
    def bipartite(self) -> bool:
        """Whether only residues an odd number of bonds apart can touch."""
        return all(sum(axis) % 2 for axis in self.axes)

    @cached_property
    def steps(self) -> np.ndarray:
        """Every step in whole basis vectors. Step k ^ 1 undoes step k."""
        return np.array([sign * np.array(axis) for axis in self.axes for sign in (1, -1)])

    @cached_property
    def vectors(self) -> np.ndarray:
        """Every step in Cartesian coordinates."""
        return self.steps @ np.array(self.basis, dtype=np.float64)

    @cached_property
    def spatial_vectors(self) -> np.ndarray:
        """The same in three coordinates, even on a plane."""
        return np.pad(self.vectors, ((0, 0), (0, 3 - self.dimensions)))

    @cached_property
    def inverse_basis(self) -> np.ndarray:
        return np.linalg.inv(self.basis)

    @cached_property
    def bond_length(self) -> float:
        return float(np.linalg.norm(self.vectors[0]))

    def nearest_steps(self, bonds: np.ndarray) -> np.ndarray:
        return np.argmax(bonds @ self.vectors.T, axis=-1)

    def walk(self, steps: np.ndarray) -> np.ndarray:
        """The Cartesian points that these steps visit, from the origin."""
        cells = np.zeros((len(steps) + 1, self.dimensions))
        np.cumsum(self.steps[steps], axis=0, out=cells[1:])
        return cells @ np.array(self.basis, dtype=np.float64)

    def overlap(self, steps: np.ndarray) -> tuple[int, int] | None:
        """The first two points of a walk that coincide, if any do."""
        seen = {(0,) * self.dimensions: 0}
        for point, cell in enumerate(np.cumsum(self.steps[steps], axis=0).tolist(), start=1):
            if (earlier := seen.setdefault(tuple(cell), point)) != point:
                return earlier, point
        return None

    @cached_property
    def _isometries(self) -> np.ndarray:
        """The point group as matrices that act on rows, the smallest rotations first."""
        images = np.array(list(itertools.product(range(self.neighbours), repeat=self.dimensions)))
        maps = self.inverse_basis @ self.vectors[images]
        maps = maps[np.abs(maps @ maps.mT - np.eye(self.dimensions)).max(axis=(1, 2)) < 1e-9]
        return maps[np.argsort(-np.trace(maps, axis1=1, axis2=2).round(6), kind="stable")]

    @cached_property
    def symmetries(self) -> np.ndarray:
        """Every rotation and reflection, as a permutation of the steps."""
        return self.nearest_steps(self.vectors @ self._isometries)

    @cached_property
    def turns(self) -> Turns:
        rotations = self.symmetries[np.linalg.det(self._isometries) > 0].tolist()
        onward = [step for step in range(self.neighbours) if step != 1]
        bends = [next(rotation for rotation in rotations if rotation[0] == step) for step in onward]
        steps = np.array(rotations)[:, onward]
        frames = [[rotations.index([rotation[step] for step in bend]) for bend in bends] for rotation in rotations]
        turns = np.zeros((len(rotations), self.neighbours), np.int64)
        np.put_along_axis(turns, steps, np.arange(len(onward)), axis=1)
        return Turns(np.ascontiguousarray(steps), np.array(frames), turns)


_CUBE = ((1, 0, 0), (0, 1, 0), (0, 0, 1))
_FACES, _SLANTED = ((1, 1, 0), (1, 0, 1), (0, 1, 1)), ((1, -1, 0), (1, 0, -1), (0, 1, -1))

LATTICES: dict[str, Lattice] = {
    "hp2d": Lattice("square", ((1, 0), (0, 1)), ((1, 0), (0, 1)), (0.3, 0.55), 0.35, 24),
    "hp3d": Lattice("cubic", _CUBE, _CUBE, (0.28, 0.45), 0.35, 16),
    "hp-fcc": Lattice("face-centred cubic", _FACES, (*_CUBE, *_SLANTED), (0.5, 1.1), 0.5, 11),
    "hp-triangular": Lattice("triangular", ((1, 0), (0.5, 0.75**0.5)), ((1, 0), (0, 1), (1, -1)), (0.35, 0.8), 0.4, 16),
}
