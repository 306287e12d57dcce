"""Particle swarm optimisation, as an algorithm of your own that keeps state beside its members."""

import numpy as np

from ray_fold import Population, parameter


class Swarm(Population):
    """Each particle is drawn to the best fold that it has seen, which is its member, and to the best of all."""

    class Parameters(Population.Parameters):
        inertia: float = parameter(0.7, "share of its velocity that a particle keeps", 0, 1)
        memory: float = parameter(1.5, "pull towards the particle's own best", 0, 3)
        social: float = parameter(1.5, "pull towards the swarm's best", 0, 3)

    def settle(self):
        self.positions = self.model.genes(self.members.folds)
        self.velocities = np.zeros_like(self.positions)

    def propose(self):
        space, parameters = self.model.space, self.parameters
        bests = self.model.genes(self.members.folds)
        leader = bests[self.members.energies.argmin()]
        self.velocities *= parameters.inertia
        for pull, goal in ((parameters.memory, bests), (parameters.social, leader)):
            self.velocities += pull * self.random.random(bests.shape) * space.difference(goal, self.positions)
        self.positions = space.confine(self.positions + self.velocities)
        return self.model.grow(self.positions, self.random)

    def select(self, offspring):
        better = offspring.energies < self.members.energies
        self.replace(better, offspring, better)
