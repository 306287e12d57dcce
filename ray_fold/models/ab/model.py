"""An AB chain as a model. A fold is its residues' positions: float32, of shape (length, 3)."""

import numpy as np

from ray_fold.errors import InputError
from ray_fold.kernels import lanes
from ray_fold.kernels.acceptance import Ensemble
from ray_fold.kernels.lanes import WIDTH
from ray_fold.kernels.random import new_stream
from ray_fold.models.ab import coils, contacts, definition, dynamics, energy, growth, hops, relaxation, sampling
from ray_fold.models.ab.curves import Curves
from ray_fold.models.ab.sight import new_sight
from ray_fold.models.ab.terms import Terms, tabulate
from ray_fold.models.base import Folds, Model, Random, Scored, Sweep, Trail
from ray_fold.models.space import Genes, Space

SEARCHING = relaxation.Tolerance(slope=3e-2, strain=1e-2, steps=400, stiffness=50.0)
ROUGH = SEARCHING._replace(slope=0.2, steps=60)
REPORTING = relaxation.Tolerance(slope=4e-6, strain=2e-6, steps=1500, stiffness=120.0)

LONG_CHAIN = 100
"""Past this length a search can afford few relaxations, so populations are thinner and dynamics does more."""
HEATING_STEPS, LONGEST_HEATING = 80, 300
HEATING = (1.0, 1.7)
"""The temperatures of a hop by dynamics, relative to the hopping temperature."""

SHORTEST_SLICE = 30_000_000
"""A relaxation that is paused forgets its curvature, so it is never paused after less work than this."""
FEWEST_ROUNDS = 48


class ABModel(Model):
    resolution = 1e-4
    least_gain = 0.01
    niche = 0.08

    def __init__(self, name: str, sequence: str) -> None:
        super().__init__()
        self.name, self.sequence = name, sequence
        self.variant = variant = definition.VARIANTS[name]
        self.hydrophobic = np.array([letter == "A" for letter in sequence], np.int64)
        self.terms = tabulate(variant, self.hydrophobic)
        self.temperatures, self.hopping_temperature = variant.temperatures, variant.hopping_temperature
        length, dimensions = len(sequence), variant.dimensions
        self.space = Space([Genes("angles", "angle", max((length - 2) * (dimensions - 1), 1), -np.pi, np.pi)])
        self.planar = dimensions == 2
        self.largest_batch = max(16, 4_000_000 // length**2)
        self._stretch = max(length / LONG_CHAIN, 1) ** 2
        # The usual 32 members still fill a row of lanes.
        self.population_share = max(1 / self._stretch, WIDTH / 32)
        if length == 2:
            self.lower_bound = 0.0

        self._relaxation = relaxation.workspace(self.terms)
        self._sampling = sampling.workspace(length, dimensions)
        self._sight = new_sight(length)
        self._points = lanes.empty(length, dimensions)
        self._blind = Trail(np.ones((self.space.size, 1)), 0.0)
        self._pairs = length * length / 2
        self._energy_work = (0.5 * self._pairs + 3 * length) * dimensions
        self._relaxation_work = 100 + (1.25 * self._pairs + 12 * length) * dimensions
        self.move_work = 15 + self._energy_work / WIDTH

    def epoch_work(self, epoch: int, usual: int) -> int:
        """On a long chain the islands' first batches take a second, and the run should have a fold before that."""
        return usual if epoch or self.length <= LONG_CHAIN else 0

    def genes(self, folds: Folds) -> np.ndarray:
        genes = np.zeros((len(folds), self.space.size))
        growth.to_angles(folds, self.planar, genes)
        self.meter.charge(0, 35 * genes.size)
        return genes

    def grow(self, genes: np.ndarray, random: Random, trail: Trail | None = None) -> Folds:
        ant, folds = growth.new_ant(*trail or self._blind, self._sight), self._blank(len(genes))
        looks, sights = growth.grow(self.terms, ant, np.ascontiguousarray(genes, np.float64), new_stream(random), folds)
        choices = len(ant.odds) * (self.variant.dimensions - 1)
        self.meter.charge(0, 45 * genes.size + looks * self.length + choices * (20 * looks + 0.5 * sights))
        return folds

    def random(self, count: int, random: Random) -> Folds:
        """Compact chains that avoid themselves. Blind angles give knots, which on a plane no relaxation undoes."""
        folds, spatial = self._blank(count), self.variant.dimensions - 1
        table = coils.direction_table(self.variant.dimensions)
        looks, sights = coils.grow(self.terms, table, self._sight, folds, new_stream(random))
        self.meter.charge(0, looks * (100 + 50 * spatial + 2 * self.length) + 7 * spatial * sights)
        return folds

    def _blank(self, count: int) -> Folds:
        return np.zeros((count, self.length, 3), np.float32)

    def score(self, folds: Folds) -> np.ndarray:
        energies = np.empty((_rows(folds), WIDTH), np.float32)
        energy.score(self.terms, folds, self._points, None, energies)
        self.meter.charge(len(folds), 1.5 * len(energies) * self._energy_work)
        return energies.ravel()[: len(folds)].astype(np.float64)

    def perturb(self, folds: Folds, random: Random) -> Folds:
        moved = folds.copy()
        if self.length > 2:
            hops.hop(moved, self.hydrophobic, self.planar, self.variant.framed, new_stream(random))
        self.meter.charge(0, len(folds) * (150 + 10 * self.length))
        # Dynamics costs the same for a part of a row of lanes as for all of it.
        share = min(self.variant.heated_share * self._stretch, 0.6)
        rows = int(share * len(folds) / WIDTH + random.random())
        if len(chosen := random.permutation(len(folds))[: rows * WIDTH]):
            moved[chosen] = self._heated(folds[chosen], random)
        return moved

    def _heated(self, folds: Folds, random: Random) -> Folds:
        work = 0.8 * _rows(folds) * self._relaxation_work
        steps = max(int(min(HEATING_STEPS * self._stretch, LONGEST_HEATING, 3 * SHORTEST_SLICE / work)), 1)
        temperatures = self.hopping_temperature * random.uniform(*HEATING, len(folds))
        dynamics.run(self.terms, self._relaxation, folds, temperatures, steps, new_stream(random))
        self.meter.charge(len(folds) * steps, (steps + 3) * work)
        return folds

    def relax_some(self, batch: Scored, ceilings: np.ndarray, progress: np.ndarray, work: int, random: Random) -> None:
        self._relax(
            SEARCHING, batch, ceilings, progress, max(work, SHORTEST_SLICE, FEWEST_ROUNDS * self._relaxation_work)
        )

    def polish(self, folds: Folds) -> np.ndarray:
        batch = Scored(folds.copy(), np.full(len(folds), np.inf))
        self._relax(REPORTING, batch, np.full(len(folds), np.inf), np.zeros(len(folds), np.int64), SHORTEST_SLICE)
        candidates = np.concatenate([batch.folds, folds])
        return candidates[self.score(candidates).argmin()]

    def _relax(
        self, tolerance: relaxation.Tolerance, batch: Scored, ceilings: np.ndarray, progress: np.ndarray, work: float
    ) -> None:
        limit = max(int(work / self._relaxation_work), 2)
        rounds, evaluations = relaxation.relax(
            self.terms, None, self._relaxation, tolerance, *batch, ceilings, progress, limit
        )
        self.meter.charge(evaluations, rounds * self._relaxation_work)
        if (strained := np.isnan(batch.energies)).any():
            batch.energies[strained] = self.score(batch.folds[strained])

    def descend(self, beads: np.ndarray, surface: Terms, curves: Curves = None, effort: float = 1.0) -> None:
        """Go most of the way down a reshaped energy, in place. `effort` scales the time allowed on a long chain."""
        space = self._relaxation if surface is self.terms else relaxation.workspace(surface)
        work = self._relaxation_work * (beads.shape[1] / self.length) ** 2 * (1 if curves is None else 3)
        unused = np.empty(len(beads)), np.full(len(beads), np.inf), np.zeros(len(beads), np.int64)
        limit = max(int(effort * SHORTEST_SLICE / work), 2)
        rounds, evaluations = relaxation.relax(surface, curves, space, ROUGH, beads, *unused, limit)
        self.meter.charge(evaluations, rounds * work)

    def sweep(self, replicas: Scored, ensemble: Ensemble, samples: int, stride: int, random: Random) -> Sweep:
        count = len(replicas.folds)
        history, lowest = np.empty((count, samples)), Scored(replicas.folds.copy(), np.full(count, np.inf))
        sampling.sweep(self.terms, self._sampling, *replicas, ensemble, stride, new_stream(random), history, *lowest)
        self.meter.charge(history.size * stride, _rows(replicas.folds) * WIDTH * samples * stride * self.move_work)
        return Sweep(history, lowest)

    def distances(self, first: Folds, second: Folds) -> np.ndarray:
        self.meter.charge(0, self._pairs * (1.5 * (len(first) + len(second)) + len(first) * len(second) / 100))
        return contacts.distances(first, second)

    def coordinates(self, fold: np.ndarray) -> np.ndarray:
        points = fold[:, : self.variant.dimensions].astype(np.float64)
        bonds = points[1:] - points[:-1]
        if self.variant.framed:
            bonds[0], bonds[1:2, 2] = (0, 1, 0), 0
        bonds[~bonds.any(axis=1), 0] = 1
        points[0], points[1:] = 0, np.cumsum(bonds / np.linalg.norm(bonds, axis=1, keepdims=True), axis=0)
        return points

    def from_coordinates(self, coordinates: np.ndarray) -> np.ndarray:
        fold = np.zeros((len(self.sequence), 3), np.float32)
        fold[:, : coordinates.shape[1]] = coordinates - coordinates[0]
        if self.variant.framed and max(np.abs(fold[1] - (0, 1, 0)).max(), np.abs(fold[2:3, 2]).sum()) > 2e-3:
            raise InputError(f"In {self.name} the first bond must be +y, and the second must lie in the xy plane.")
        return fold

    def snap(self, coordinates: np.ndarray) -> np.ndarray:
        self.from_coordinates(coordinates)
        if (np.linalg.norm(coordinates[:, None] - coordinates, axis=2) < 1e-3).sum() > len(coordinates):
            raise InputError("Two residues lie at the same place, where the energy is infinite.")
        return self.coordinates(coordinates)

    def exact_energy(self, coordinates: np.ndarray) -> float:
        return definition.energy(self.variant, self.hydrophobic, coordinates)


def _rows(folds: Folds) -> int:
    """How many rows of lanes the folds fill."""
    return -(-len(folds) // WIDTH)
