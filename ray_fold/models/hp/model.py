"""The HP model: a self-avoiding chain on a lattice, with an energy of −1 for each contact between two H."""

import functools

import numpy as np

from ray_fold.errors import InputError
from ray_fold.kernels.acceptance import Ensemble, canonical
from ray_fold.kernels.random import new_stream
from ray_fold.kernels.sets import jaccard_distances
from ray_fold.models.base import Folds, Model, Random, Scored, Sweep, Trail
from ray_fold.models.hp import beam, bounds, contacts, sweeps, threading, turns
from ray_fold.models.hp.grid import HYDROPHOBIC, new_grid
from ray_fold.models.hp.guide import Guide
from ray_fold.models.hp.lattices import LATTICES
from ray_fold.models.space import Genes, Space

RELAXING_MOVES = 10
"""The attempts of one relaxation, for each residue and each step of the lattice."""
PERTURBING_MOVES = 24
# Bonds that were rounded for a file still name their step.
BOND_TOLERANCE = 0.02


class HPModel(Model):
    """A fold is the index of each bond's step in the lattice's table, as int8."""

    discrete = True
    resolution = 0.5
    niche = 0.25

    def __init__(self, name: str, sequence: str) -> None:
        super().__init__()
        self.name, self.sequence = name, sequence
        self.lattice = LATTICES[name]
        self.grid = new_grid(self.lattice, sequence)
        self.hydrophobic = np.flatnonzero(self.grid.kinds == HYDROPHOBIC)
        neighbours = self.lattice.neighbours
        self.space = Space([Genes("turns", "choice", max(len(sequence) - 2, 1), 0, neighbours - 2)])
        self.temperatures = self.lattice.temperatures
        self.hopping_temperature = self.temperatures[1]
        self.lower_bound = bounds.lower_bound(self.lattice, sequence)
        self.move_work = 20.0
        self._site_work = 3.0 + 0.5 * neighbours
        self._blind = Trail(np.ones((self.space.size, neighbours - 1)), 0.0)

    def __reduce__(self) -> tuple[type, tuple[str, str]]:
        # A copy of the grid would claim every page of it.
        return type(self), (self.name, self.sequence)

    @functools.cached_property
    def loom(self) -> threading.Loom:
        return threading.new_loom(self.lattice, self.sequence)

    def epoch_work(self, epoch: int, usual: int) -> int:
        """A short chain is often folded by its first growth, so the first epoch allows just that."""
        return usual if epoch else usual // 8

    def genes(self, folds: Folds) -> np.ndarray:
        genes = np.zeros((len(folds), self.space.size))
        turns.read_turns(self.lattice.turns, np.ascontiguousarray(folds), genes)
        self.meter.charge(0, 7 * folds.size)
        return genes

    def grow(self, genes: np.ndarray, random: Random, trail: Trail | None = None) -> Folds:
        weights, greed = trail or self._blind
        folds = np.empty((len(genes), len(self.sequence) - 1), np.int8)
        genes, weights = np.ascontiguousarray(genes, np.float64), np.ascontiguousarray(weights, np.float64)
        taken, chosen = turns.grow(
            self.grid, self.lattice.turns, genes, weights, float(greed), folds, new_stream(random)
        )
        self.meter.charge(0, 2 * self._site_work * (taken + chosen * self.lattice.neighbours))
        return folds

    def regrow(
        self, fold: np.ndarray, low: int, high: int, bridge: bool, guide: Guide, width: int, random: Random
    ) -> float:
        """Grow anew, in place, the residues between two (a bridge) or outside them. The energy is ∞ if that fails."""
        energy, expanded, graded = beam.regrow(
            self.grid, self.lattice.spatial_vectors, fold, low, high, bridge, guide, width, new_stream(random)
        )
        self.meter.charge(graded, 75 * expanded + 30 * graded + 150 * self.length)
        return energy

    def score(self, folds: Folds) -> np.ndarray:
        energies = np.empty(len(folds))
        contacts.score(self.grid, np.ascontiguousarray(folds), energies)
        self.meter.charge(len(folds), self._site_work * folds.size)
        return energies

    def perturb(self, folds: Folds, random: Random) -> Folds:
        moved = Scored(folds.copy(), np.empty(len(folds)))
        self.sweep(moved, canonical(np.full(len(folds), np.inf)), 1, PERTURBING_MOVES, random)
        return moved.folds

    def relax_some(self, batch: Scored, ceilings: np.ndarray, progress: np.ndarray, work: int, random: Random) -> None:
        moves = RELAXING_MOVES * len(self.sequence) * self.lattice.neighbours
        rows = np.flatnonzero(progress >= 0)[: max(int(work / (moves * self.move_work)), 1)]
        cold = canonical(np.full(len(rows), self.temperatures[0]))
        lowest = self.sweep(Scored(batch.folds[rows], np.empty(len(rows))), cold, 1, moves, random).lowest
        batch.folds[rows], batch.energies[rows], progress[rows] = lowest.folds, lowest.energies, -1

    def sweep(self, replicas: Scored, ensemble: Ensemble, samples: int, stride: int, random: Random) -> Sweep:
        count = len(replicas.folds)
        history, lowest = np.empty((count, samples)), Scored(np.empty_like(replicas.folds), np.empty(count))
        opened, slid = sweeps.sweep(self.grid, *replicas, ensemble, stride, history, *lowest, new_stream(random))
        attempts = count * samples * stride
        self.meter.charge(attempts, 10 * attempts + 58 * opened + self._site_work * (slid + 3 * replicas.folds.size))
        return Sweep(history, lowest)

    def distances(self, first: Folds, second: Folds) -> np.ndarray:
        rows = contacts.contact_sets(self.grid, np.ascontiguousarray(first), len(self.hydrophobic))
        columns = rows
        if second is not first:
            columns = contacts.contact_sets(self.grid, np.ascontiguousarray(second), len(self.hydrophobic))
        distances = jaccard_distances(rows, columns, self.grid.bonded)
        self.meter.charge(0, self._site_work * (first.size + second.size) + distances.size * (3 + rows.shape[1]))
        return distances

    def coordinates(self, fold: np.ndarray) -> np.ndarray:
        return self.lattice.walk(fold)

    def from_coordinates(self, coordinates: np.ndarray) -> np.ndarray:
        points, dimensions = np.asarray(coordinates, np.float64), self.lattice.dimensions
        if len(points) != len(self.sequence):
            raise InputError(f"The fold has {len(points)} points, but the sequence has {len(self.sequence)} residues.")
        bonds = np.zeros((len(points) - 1, 3))
        bonds[:, : points.shape[1]] = np.diff(points, axis=0)
        fold = self.lattice.nearest_steps(bonds[:, :dimensions]).astype(np.int8)
        bonds[:, :dimensions] -= self.lattice.vectors[fold]
        astray = np.flatnonzero(~(np.linalg.norm(bonds, axis=1) <= BOND_TOLERANCE))
        if len(astray):
            raise InputError(
                f"The bond from residue {astray[0] + 1} to {astray[0] + 2} is not a step "
                f"of the {self.lattice.title} lattice ({self.name})."
            )
        if pair := self.lattice.overlap(fold):
            raise InputError(f"Residues {pair[0] + 1} and {pair[1] + 1} overlap.")
        return fold

    def exact_energy(self, coordinates: np.ndarray) -> float:
        cells = np.rint((coordinates[self.hydrophobic] - coordinates[0]) @ self.lattice.inverse_basis).astype(np.int64)
        # Wider than any chain, so that each site has a number of its own.
        strides = (2 * self.length + 1) ** np.arange(self.lattice.dimensions)
        core, steps = set((cells @ strides).tolist()), (self.lattice.steps[::2] @ strides).tolist()
        return float(self.grid.bonded - sum(site + step in core for site in core for step in steps))
