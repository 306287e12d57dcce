"""Moves that know nothing of the function, and so try every scale."""

import math
from typing import NamedTuple

import numpy as np

from ray_fold.kernels.acceptance import Ensemble, accepts, log_weight
from ray_fold.kernels.compiler import inline, kernel, subroutine
from ray_fold.kernels.random import Stream, below, uniform
from ray_fold.models.objective.calls import Target, evaluate, place


class Box(NamedTuple):
    """A `Space`, for kernels."""

    low: np.ndarray
    high: np.ndarray
    span: np.ndarray
    wraps: np.ndarray
    whole: np.ndarray
    unordered: np.ndarray
    smooth: np.ndarray
    """The indices of the genes that have a gradient."""


@inline
def clipped(box: Box, gene: int, value: float) -> float:
    return min(max(np.rint(value) if box.whole[gene] else value, box.low[gene]), box.high[gene])


@inline
def other_value(box: Box, gene: int, value: float, skip: int) -> float:
    """The value of an unordered gene that lies 1 + `skip` further round."""
    return box.low[gene] + (value - box.low[gene] + 1 + skip) % box.span[gene]


@inline
def _scale(stream: Stream, decades: float) -> float:
    """A share of a range, from 1 down by `decades`. Coarse ones are likelier."""
    return 10.0 ** (-decades * uniform(stream) ** 2)


@subroutine
def _stepped(box: Box, gene: int, value: float, scale: float, stream: Stream) -> float:
    """A step that is as likely as its reverse. It wraps, or is mirrored at the bounds."""
    low, span = box.low[gene], box.span[gene]
    if box.unordered[gene]:
        return other_value(box, gene, value, below(stream, int(span) - 1))
    step = scale * span * (uniform(stream) - 0.5)
    if box.whole[gene]:
        step, low = math.copysign(np.ceil(abs(step)), step), low - 0.5
    offset = value + step - low
    if box.wraps[gene] and span > 0:
        return clipped(box, gene, low + offset % span)
    return clipped(box, gene, low + min(abs(offset), 2 * span - offset))


@kernel
def hop(box: Box, parents: np.ndarray, folds: np.ndarray, stream: Stream) -> None:
    """Move each copy of a parent: a few genes, or all of them, or by the difference of two other parents."""
    count, size = folds.shape
    for fold in folds:
        kind, first, second = below(stream, 3), parents[below(stream, count)], parents[below(stream, count)]
        scale, moved = _scale(stream, 2.5), False
        for gene in range(size if kind else 0):
            before = fold[gene]
            if box.unordered[gene]:
                fold[gene] = first[gene] if uniform(stream) < 0.5 else before
            elif kind == 1:
                fold[gene] = clipped(box, gene, before + math.sqrt(scale) * (first[gene] - second[gene]))
            elif not box.whole[gene] or uniform(stream) < scale * box.span[gene]:
                fold[gene] = _stepped(box, gene, before, scale, stream)
            moved |= fold[gene] != before
        for _ in range(0 if moved else 1 + below(stream, min(size, 4))):
            gene = below(stream, size)
            fold[gene] = _stepped(box, gene, fold[gene], scale, stream)


@kernel
def sweep(
    target: Target,
    box: Box,
    folds: np.ndarray,
    energies: np.ndarray,
    ensemble: Ensemble,
    stride: int,
    movers: int,
    stream: Stream,
    history: np.ndarray,
    lowest_folds: np.ndarray,
    lowest_energies: np.ndarray,
) -> None:
    """Metropolis steps of one gene. In each, `movers` of the replicas take their turn, and are scored together."""
    genes, proposed = np.empty(movers, np.int64), np.empty(movers)
    turn = below(stream, len(folds))
    for step in range(history.shape[1] * stride):
        for row in range(movers):
            fold, gene = folds[(turn + row) % len(folds)], below(stream, folds.shape[1])
            genes[row], proposed[row] = gene, _stepped(box, gene, fold[gene], _scale(stream, 5.0), stream)
            place(target, row, fold)
            target.points[row, gene] = proposed[row]
        evaluate(target, movers)
        for row in range(movers):
            replica, energy = (turn + row) % len(folds), target.values[row]
            odds = log_weight(ensemble, replica, energy) - log_weight(ensemble, replica, energies[replica])
            if accepts(stream, odds):
                folds[replica, genes[row]], energies[replica] = proposed[row], energy
                if energy < lowest_energies[replica]:
                    lowest_energies[replica] = energy
                    for gene in range(folds.shape[1]):
                        lowest_folds[replica, gene] = folds[replica, gene]
        turn += movers
        for replica in range(len(folds)):
            history[replica, step // stride] = energies[replica]
