"""Differential evolution, as an algorithm of your own. Try it alone, or beside ours:

ray-fold fold fib21 --algorithm examples/differential_evolution.py:DE --set de.weight=0.7
ray-fold fold fib21 --islands examples/differential_evolution.py:DE:4,ga:4
"""

import numpy as np

from ray_fold import Population, parameter


class DE(Population):
    """Each member is challenged by a copy of itself, moved along the difference between two others."""

    # `size`, `relax` and `restart` are inherited. A sweep tries each parameter between its bounds.
    class Parameters(Population.Parameters):
        weight: float = parameter(0.5, "how far along the difference a gene moves", 0.05, 1.5)
        crossover: float = parameter(0.3, "share of the genes that move", 0.02, 1)

    def propose(self):
        """A whole batch of offspring. They come back to `select` relaxed and scored."""
        space = self.model.space
        genes = self.model.genes(self.members.folds)  # A row a fold: its angles, or its turns on a lattice.
        first, second = (genes[self.random.permutation(self.size)] for _ in range(2))
        moved = space.confine(genes + self.parameters.weight * space.difference(first, second))
        moving = self.random.random(genes.shape) < self.parameters.crossover
        return self.model.grow(np.where(moving, moved, genes), self.random)

    def select(self, offspring):
        better = offspring.energies < self.members.energies
        self.replace(better, offspring, better)
