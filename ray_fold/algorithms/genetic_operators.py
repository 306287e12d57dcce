"""Crossover and mutation of chromosomes, group by group (Peterson, Doom and Raymer's engine)."""

import numpy as np

from ray_fold.models.base import Random
from ray_fold.models.space import Crossover, Mutation, Space


def crossover_mask(kind: Crossover, count: int, size: int, random: Random) -> np.ndarray:
    """Which genes each of `count` children takes from its second parent."""
    if kind == "uniform" or size == 1:
        return random.random((count, size)) < 0.5
    cuts = 1 + np.floor(random.random((2 if kind == "two-point" else 1, count, 1)) * (size - 1))
    return np.logical_xor.reduce(np.arange(size) >= cuts)


def cross(
    space: Space, first: np.ndarray, second: np.ndarray, default: Crossover, by_group: bool, random: Random
) -> np.ndarray:
    """Children of rows of parents. Unless `by_group`, the cuts run across all groups; the mask has its own anyway."""
    taken = crossover_mask(default, len(first), space.size, random)
    for group, genes in zip(space.groups, space.slices, strict=True):
        if by_group or group.crossover or group is space.mask:
            taken[:, genes] = crossover_mask(group.crossover or default, len(first), group.size, random)
    return np.where(taken, second, first)


def mutate(
    space: Space, genes: np.ndarray, default: Mutation, default_rate: float, scale: float, random: Random
) -> np.ndarray:
    """Each gene changes at its group's rate: `random` draws it anew, `range` adds a uniform step of up to
    `scale` × its range, and `variance` a normal one of that deviation. An unordered gene takes another value."""
    mutated = genes.copy()
    for group, part in zip(space.groups, space.slices, strict=True):
        rate = default_rate if group.mutation_rate is None else group.mutation_rate
        rows, columns = np.nonzero(random.random((len(genes), group.size)) < rate)
        columns += part.start
        kind, old, low, span = group.mutation or default, genes[rows, columns], group.low, space.span[part.start]
        if space.unordered[part.start]:
            new = low + (old - low + 1 + np.floor(random.random(len(old)) * (span - 1))) % span
        elif kind == "random":
            new = low + random.random(len(old)) * span - 0.5 * space.whole[part.start]
        else:
            steps = random.uniform(-1, 1, len(old)) if kind == "range" else random.standard_normal(len(old))
            steps *= scale * span
            # A step that rounds to nothing would leave a narrow integer frozen.
            new = old + (np.copysign(np.ceil(np.abs(steps)), steps) if space.whole[part.start] else steps)
        mutated[rows, columns] = new
    return space.confine(mutated)
