"""L-BFGS (Nocedal 1980) for a fold in each lane. A lane that finishes takes the batch's next fold at once.

The unknowns are the residues' positions, which are far better conditioned than angles: turning one joint
swings the whole tail. Bonds are springs, whose tensions an augmented Lagrangian corrects until each has unit
length. There is no line search: a step that climbs is taken back, but still teaches the curvature.
"""

from typing import NamedTuple

import numpy as np

from ray_fold.kernels import lanes
from ray_fold.kernels.compiler import inline, kernel, subroutine
from ray_fold.kernels.lanes import WIDTH, Axes, Lanes, if_less, load, load_vector, splat, sqrt, store, total, vector
from ray_fold.models.ab.curves import Curves
from ray_fold.models.ab.energy import chain_energy, copy_in, copy_out
from ray_fold.models.ab.springs import Tensions, add_springs, release, slack, tighten
from ray_fold.models.ab.terms import Terms

HISTORY = 4
SOFT_CORE = 0.85
"""Below this squared distance, which no minimum has, overlaps push gently enough to be undone."""
LONGEST_STEP = 0.6

# Rows of Workspace.status, each a number a lane.
ENERGY, SLOPE, STRAIN, FRESH, SCALE, REACH = range(6)
# Why a lane is FRESH, and has to be scored where it stands before it moves on.
NEW, RETENSIONED = 1, 2


class Tolerance(NamedTuple):
    """When a relaxation ends. Slope is the squared gradient, and strain the energy left in the springs."""

    slope: float
    strain: float
    steps: int
    stiffness: float
    """Of the springs. Soft ones converge sooner, but need their tensions corrected more often."""


class Workspace(NamedTuple):
    points: np.ndarray
    gradient: np.ndarray
    trial: np.ndarray
    trial_gradient: np.ndarray
    steps: np.ndarray
    changes: np.ndarray
    inverse_curvatures: np.ndarray
    projections: np.ndarray
    status: np.ndarray
    tensions: Tensions


def workspace(terms: Terms) -> Workspace:
    chain = len(terms.kinds), len(terms.axes)
    return Workspace(
        points=lanes.empty(*chain),
        gradient=lanes.empty(*chain),
        trial=lanes.empty(*chain),
        trial_gradient=lanes.empty(*chain),
        steps=lanes.empty(HISTORY, *chain),
        changes=lanes.empty(HISTORY, *chain),
        inverse_curvatures=lanes.empty(HISTORY),
        projections=lanes.empty(HISTORY),
        status=lanes.empty(REACH + 1),
        tensions=slack(terms),
    )


@subroutine
def _try_step(terms: Terms, curves: Curves, work: Workspace, tolerance: Tolerance, slot: int) -> None:
    """Score the trial points, keep them where they are lower, and note the step in the history."""
    axes, status, length = terms.axes, work.status, len(work.points)
    energy = chain_energy(terms, work.trial, work.trial_gradient, SOFT_CORE, curves)
    fresh, before = load(status, FRESH), load(status, ENERGY)
    uptake = if_less(fresh, RETENSIONED, 0, 1)
    constraints, strain = add_springs(
        terms, work.trial, work.trial_gradient, work.tensions, tolerance.stiffness, uptake
    )
    energy += constraints
    # Near a minimum the change in energy drowns in float32 rounding, but the gradient still leads the way.
    limit = if_less(0, fresh, np.inf, before + 2e-6 * (length + sqrt(before * before)))

    curvature = change_squared = slope = vector(0, 0, 0, axes)
    for index in range(length):
        old_point, point = load_vector(work.points, index, axes), load_vector(work.trial, index, axes)
        old_gradient, gradient = load_vector(work.gradient, index, axes), load_vector(work.trial_gradient, index, axes)
        step, change = point - old_point, gradient - old_gradient
        store(work.steps, slot * length + index, step)
        store(work.changes, slot * length + index, change)
        curvature += step * change
        change_squared += change * change
        gradient = if_less(energy, limit, gradient, old_gradient)
        slope += gradient * gradient
        store(work.points, index, if_less(energy, limit, point, old_point))
        store(work.gradient, index, gradient)

    useful = if_less(0, fresh, 0, total(curvature))
    store(work.inverse_curvatures, slot, if_less(1e-14, useful, 1 / useful, 0))
    store(status, SCALE, if_less(1e-14, useful, useful / total(change_squared), 1.5 * load(status, SCALE)))
    store(status, REACH, if_less(energy, limit, 1, 0.3 * load(status, REACH)))
    store(status, ENERGY, if_less(energy, limit, energy, before))
    store(status, STRAIN, if_less(energy, limit, strain, load(status, STRAIN)))
    store(status, SLOPE, total(slope))
    store(status, FRESH, splat(0))


@inline
def _fold_in(
    direction: np.ndarray, scale: Lanes, weight: Lanes, added: np.ndarray, probe: np.ndarray, axes: Axes
) -> Lanes:
    """direction ← scale × (direction + weight × added); return direction · probe. One pass serves both."""
    projection = vector(0, 0, 0, axes)
    for index in range(len(direction)):
        value = scale * (load_vector(direction, index, axes) + weight * load_vector(added, index, axes))
        store(direction, index, value)
        projection += value * load_vector(probe, index, axes)
    return total(projection)


@subroutine
def _next_trial(work: Workspace, newest: int, axes: Axes) -> None:
    """The two-loop recursion, and a step along its direction. Fresh lanes stay where they are."""
    direction, one, partial = work.trial_gradient, splat(1), vector(0, 0, 0, axes)
    for index in range(len(direction)):
        gradient = load_vector(work.gradient, index, axes)
        store(direction, index, gradient)
        partial += gradient * load_vector(work.steps[newest], index, axes)
    product = total(partial)
    for age in range(HISTORY):
        slot = (newest - age) % HISTORY
        weight = load(work.inverse_curvatures, slot) * product
        store(work.projections, slot, weight)
        if age < HISTORY - 1:
            product = _fold_in(direction, one, 0 - weight, work.changes[slot], work.steps[(slot - 1) % HISTORY], axes)
        else:
            scale = load(work.status, SCALE)
            product = _fold_in(direction, scale, 0 - weight, work.changes[slot], work.changes[slot], axes)
    for age in range(HISTORY - 1, -1, -1):
        slot = (newest - age) % HISTORY
        weight = load(work.projections, slot) - load(work.inverse_curvatures, slot) * product
        probe = work.changes[(slot + 1) % HISTORY] if age else direction
        product = _fold_in(direction, one, weight, work.steps[slot], probe, axes)

    # The last probe was the direction itself, so `product` is its squared length.
    stride = load(work.status, REACH) * if_less(LONGEST_STEP**2, product, LONGEST_STEP / sqrt(product), 1)
    moving = if_less(0, load(work.status, FRESH), np.nan, product)
    for index in range(len(direction)):
        point = load_vector(work.points, index, axes)
        store(work.trial, index, if_less(moving, np.inf, point - stride * load_vector(direction, index, axes), point))


@inline
def _begin(work: Workspace, lane: int, fold: np.ndarray, axes: Axes) -> None:
    copy_in(fold, work.points, lane, axes)
    release(work.tensions, lane)
    for slot in range(HISTORY):
        work.inverse_curvatures[slot, lane] = 0
    work.status[FRESH, lane], work.status[SCALE, lane] = NEW, 2e-3


@inline
def _is_finished(status: np.ndarray, lane: int, tolerance: Tolerance, ceiling: float) -> bool:
    """Whether a lane has settled or is hopeless. If only its bonds are still off, have its tensions corrected."""
    slope, strain = status[SLOPE, lane], status[STRAIN, lane]
    # Few descents gain more than this from where they are, and waiting for those costs more than it brings.
    if status[ENERGY, lane] + strain - (0.3 + 0.4 * slope) > ceiling:
        return True
    if strain > tolerance.strain:
        if slope < 2 * strain + tolerance.slope:
            status[FRESH, lane] = RETENSIONED
        return False
    return slope < tolerance.slope or status[REACH, lane] < 1e-4


@inline
def _rigid_energy(energy: float, strain: float, tolerance: Tolerance, ceiling: float) -> float:
    """Rigid bonds cost what the springs hold, once more. NaN asks for a true score, where that estimate fails."""
    return np.nan if strain > tolerance.strain and energy + strain < ceiling else energy + strain


@kernel
def relax(
    terms: Terms,
    curves: Curves,
    work: Workspace,
    tolerance: Tolerance,
    folds: np.ndarray,
    energies: np.ndarray,
    ceilings: np.ndarray,
    progress: np.ndarray,
    round_limit: int,
) -> tuple[int, int]:
    """Relax folds in place for at most `round_limit` rounds; return the rounds and the evaluations made."""
    axes, status = terms.axes, work.status
    occupants = np.full(WIDTH, -1)
    waiting = rounds = evaluations = 0
    while True:
        busy = 0
        for lane in range(WIDTH):
            fold = occupants[lane]
            if fold >= 0:
                progress[fold] += 1
                if _is_finished(status, lane, tolerance, ceilings[fold]) or progress[fold] >= tolerance.steps:
                    progress[fold] = -1
                if progress[fold] < 0 or rounds == round_limit:
                    copy_out(work.points, lane, folds[fold], axes)
                    energies[fold] = _rigid_energy(
                        status[ENERGY, lane], status[STRAIN, lane], tolerance, ceilings[fold]
                    )
                    if np.isnan(energies[fold]):
                        tighten(terms, folds[fold])
                    occupants[lane] = -1
            while occupants[lane] < 0 and waiting < len(folds) and rounds < round_limit:
                if progress[waiting] >= 0:
                    occupants[lane] = waiting
                    _begin(work, lane, folds[waiting], axes)
                waiting += 1
            if occupants[lane] >= 0:
                busy += 1
            else:
                status[FRESH, lane], status[SCALE, lane] = NEW, 0
        if not busy:
            return rounds, evaluations
        _next_trial(work, (rounds - 1) % HISTORY, axes)
        _try_step(terms, curves, work, tolerance, rounds % HISTORY)
        rounds += 1
        evaluations += busy
