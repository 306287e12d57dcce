"""Monte Carlo on rigid chains, a replica in each lane.

A move applies one or two reflections to a run of bonds. Two mirrors, m + w and m − w, make a rotation whose inverse
is just as likely, and one mirror undoes itself. Both keep each bond uniform on its circle or sphere, so the proposal
ratio is 1.
"""

from typing import NamedTuple

import numpy as np

from ray_fold.kernels import lanes
from ray_fold.kernels.acceptance import Ensemble, accepts, log_weight
from ray_fold.kernels.compiler import inline, kernel, subroutine
from ray_fold.kernels.lanes import WIDTH, Axes, Lanes, if_less, load, load_vector, sqrt, store, vector
from ray_fold.kernels.random import Stream, below, bits, uniform
from ray_fold.models.ab.energy import HARD_CORE, bond_between, chain_energy, copy_out, dot, fill_lanes, make_rigid
from ray_fold.models.ab.terms import Terms

# Rows of Workspace.status, each a number a lane.
ENERGY, TRIAL_ENERGY, ACCEPTED = range(3)


class Workspace(NamedTuple):
    points: np.ndarray
    trial: np.ndarray
    noise: np.ndarray
    status: np.ndarray


def workspace(length: int, dimensions: int) -> Workspace:
    shape = length, dimensions
    return Workspace(lanes.empty(*shape), lanes.empty(*shape), lanes.empty(2, dimensions), lanes.empty(3))


@inline
def _draw_noise(noise: np.ndarray, stream: Stream, axes: Axes) -> None:
    """Two vectors a lane, each as likely as its negative. Every lane has its own, or swaps would be biased."""
    for lane in range(WIDTH):
        word = bits(stream)
        for row in range(2):
            for axis in range(len(axes)):
                noise[row, axis, lane] = np.int64(word & np.uint64(1023)) - 511.5
                word >>= np.uint64(10)


@inline
def _reflected(bond: Lanes, normal: Lanes) -> Lanes:
    return bond - dot(bond, normal) * normal


@inline
def _mirror(normal: Lanes, fixed: Lanes) -> Lanes:
    """A mirror that leaves the unit vector `fixed` alone, as a normal of length √2."""
    normal = normal - dot(normal, fixed) * fixed
    return normal * sqrt(2 / (dot(normal, normal) + 1e-20))


@subroutine
def _propose(terms: Terms, work: Workspace, stream: Stream) -> None:
    axes, bonds, framed = terms.axes, len(terms.bonds), len(terms.frame_weights) > 0
    first, kind = 1 + below(stream, bonds - 1) if framed else below(stream, bonds), uniform(stream)
    end = bonds if kind < 0.3 else first + 1 if kind < 0.55 else min(first + 2 + below(stream, 4), bonds)
    fixed, cranking = vector(0, 0, 0, axes), kind >= 0.55 and end - first > 1
    if framed and first == 1:
        fixed, cranking = vector(0, 0, 1, axes), False
    elif cranking:
        chord = bond_between(work.points, first, end, axes)
        fixed = chord / sqrt(dot(chord, chord) + 1e-20)

    _draw_noise(work.noise, stream, axes)
    # Sizes spread over three decades suit every temperature, so nothing has to adapt.
    middle, spread = load_vector(work.noise, 0, axes), load_vector(work.noise, 1, axes) * 0.5 ** below(stream, 8)
    one, other = _mirror(middle + spread, fixed), _mirror(middle - spread, fixed)
    if (cranking and len(axes) == 2) or uniform(stream) < 0.05:
        other = vector(0, 0, 0, axes)

    point = load_vector(work.points, 0, axes)
    store(work.trial, 0, point)
    for index in range(bonds):
        bond = bond_between(work.points, index, index + 1, axes)
        if first <= index < end:
            bond = _reflected(_reflected(bond, one), other)
        # One Newton step towards unit length stops rounding from piling up.
        point += bond * (1.5 - 0.5 * dot(bond, bond))
        store(work.trial, index + 1, point)


@kernel
def sweep(
    terms: Terms,
    work: Workspace,
    folds: np.ndarray,
    energies: np.ndarray,
    ensemble: Ensemble,
    stride: int,
    stream: Stream,
    history: np.ndarray,
    lowest_folds: np.ndarray,
    lowest_energies: np.ndarray,
) -> None:
    axes, status = terms.axes, work.status
    for first in range(0, len(folds), WIDTH):
        used = min(WIDTH, len(folds) - first)
        fill_lanes(folds, first, work.points, axes)
        make_rigid(terms, work.points)
        store(status, ENERGY, chain_energy(terms, work.points, None, HARD_CORE, None))
        for move in range(history.shape[1] * stride):
            if len(work.points) > 2:
                _propose(terms, work, stream)
                store(status, TRIAL_ENERGY, chain_energy(terms, work.trial, None, HARD_CORE, None))
                for lane in range(used):
                    after = log_weight(ensemble, first + lane, np.float64(status[TRIAL_ENERGY, lane]))
                    before = log_weight(ensemble, first + lane, np.float64(status[ENERGY, lane]))
                    status[ACCEPTED, lane] = accepts(stream, after - before)
                    if status[ACCEPTED, lane]:
                        status[ENERGY, lane] = status[TRIAL_ENERGY, lane]
                accepted = load(status, ACCEPTED)
                for index in range(len(work.points)):
                    trial, point = load_vector(work.trial, index, axes), load_vector(work.points, index, axes)
                    store(work.points, index, if_less(0, accepted, trial, point))
            for lane in range(used):
                history[first + lane, move // stride] = status[ENERGY, lane]
                if status[ENERGY, lane] < lowest_energies[first + lane]:
                    lowest_energies[first + lane] = status[ENERGY, lane]
                    copy_out(work.points, lane, lowest_folds[first + lane], axes)
        for lane in range(used):
            energies[first + lane] = status[ENERGY, lane]
            copy_out(work.points, lane, folds[first + lane], axes)
