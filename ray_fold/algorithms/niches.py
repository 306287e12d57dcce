"""Keeping the best folds that differ from one another, as populations and the board both do."""

import numpy as np

from ray_fold.kernels.compiler import kernel
from ray_fold.models.base import Model, Scored


@kernel
def _leaders(distances: np.ndarray, radius: float) -> np.ndarray:
    """Which folds, listed best first, have no better leader within the radius."""
    leads = np.ones(len(distances), np.bool_)
    for fold in range(len(distances)):
        for worse in range(fold + 1, len(distances) if leads[fold] else 0):
            leads[worse] &= distances[fold, worse] > radius
    return leads


def rank_by_niche(model: Model, pool: Scored, radius: float) -> tuple[np.ndarray, np.ndarray]:
    """The indices of each niche's best fold, then those of all the others. Both run from the lowest energy up."""
    order = np.argsort(pool.energies, kind="stable")
    folds = pool.folds[order]
    leads = _leaders(model.distances(folds, folds), float(radius))
    return order[leads], order[~leads]


def survivors(model: Model, members: Scored, offspring: Scored, radius: float) -> Scored:
    """As many folds as there are members, the best of each niche first. Offspring win ties, to drift over plateaus."""
    hopeful = offspring.energies <= members.energies.max()
    if not hopeful.any():
        return members
    pool = Scored(*(np.concatenate([new[hopeful], old]) for new, old in zip(offspring, members, strict=True)))
    kept = np.concatenate(rank_by_niche(model, pool, radius))[: len(members.energies)]
    return Scored(pool.folds[kept], pool.energies[kept])
