"""`minimize`."""

import dataclasses
import functools
import math
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from ray_fold.api.options import Placement, RunOptions
from ray_fold.api.results import Interrupted, RunFacts, facts_html
from ray_fold.api.rows import outcome_of
from ray_fold.api.runs import RUN_TABLES, Run, named_run_id, new_run_id
from ray_fold.api.session import Session
from ray_fold.errors import InputError
from ray_fold.inputs.validation import validated
from ray_fold.models.objective.calls import WORST
from ray_fold.models.objective.problem import Objective
from ray_fold.models.space import Genes, Space


class MinimizeOptions(RunOptions):
    progress: bool | None = None


@dataclasses.dataclass(frozen=True, eq=False, kw_only=True)
class Minimum(RunFacts):
    """The lowest point of a run."""

    name: str
    value: float
    x: np.ndarray
    """The array that the function gave `value` for."""
    genes: dict[str, np.ndarray] = dataclasses.field(repr=False)
    """The same by group, as floats, integers or booleans."""

    @property
    def energy(self) -> float:
        """`value`, by the name that folds and the store's tables have for it."""
        return self.value

    def _repr_html_(self) -> str:
        return facts_html(self, **self.genes)


def minimize(
    objective: Callable[..., Any] | Objective,
    space: Iterable[Any] | Genes = (),
    *,
    mask: Genes | bool = False,
    batch: bool = False,
    start: Any = None,
    **options: Any,
) -> Minimum:
    """Find the lowest value of a Python, numba or C function. `Objective` explains the space, `mask` and `batch`.

    `start` is a point, or rows of points, to start from. The other keywords are those of `fold`: algorithm, islands,
    set, params, topology, time, epochs, evaluations, target, patience, seed, name, workers, address, store and
    progress. Ctrl-C saves the run, and raises `Interrupted` with the best result so far.

    >>> minimize(lambda x: ((x - 1) ** 2).sum(), [(-5, 5)] * 10, target=1e-9).x  # doctest: +SKIP
    """
    chosen = validated(MinimizeOptions, options)
    problem = objective if isinstance(objective, Objective) else Objective(objective, space, mask=mask, batch=batch)
    stop, points = chosen.stop(problem), None if start is None else _start(problem.space, start)
    run_id = named_run_id(chosen.name) if chosen.name else new_run_id()
    planner = functools.partial(chosen.plan, problem, start=points)
    with Session(_placement(chosen, problem), chosen.progress) as session:
        session.store.check_writable(*RUN_TABLES)
        with session.open_run("minimize", run_id, planner, chosen.seed, stop) as run:
            _require_same_function(run)
            return _finish(session, run)


def _placement(chosen: MinimizeOptions, problem: Objective) -> Placement:
    """A function that cannot leave this process stays in it, unless the user asked for more."""
    if chosen.workers == 1 or not (fault := problem.travel_fault()):
        return chosen
    if chosen.workers or chosen.address:
        raise InputError(f"{problem.name} cannot be sent to workers ({fault}). Use workers=1.")
    return chosen.model_copy(update={"workers": 1})


def _start(space: Space, start: Any) -> np.ndarray:
    try:
        points = np.array(start, np.float64, ndmin=2, order="C")
    except (TypeError, ValueError) as error:
        raise InputError(f"start must be numbers: {error}.") from error
    if points.ndim != 2 or points.shape[1] != space.size or not len(points):
        raise InputError(f"start must be a point of {space.size} genes, or rows of them, not of shape {points.shape}.")
    valid = space.confine(points)
    # A masked gene is 0 in a result whatever its bounds, and an angle may be given on any turn.
    strays = (space.expressed(valid) != space.expressed(points)) & ~(space.wraps & np.isfinite(points))
    if len(wrong := np.argwhere(strays)):
        raise InputError(f"start has {points[tuple(wrong[0])]} for gene {wrong[0][1]}, which is not among its values.")
    return valid


def _require_same_function(run: Run) -> None:
    """A store holds no code, so the function shows that it is the same one by giving the stored value again."""
    best, model = run.search.ledger.best, run.search.plan.model
    if best is None:
        return
    if not math.isclose(value := model.exact_energy(model.coordinates(best.fold)), best.energy, abs_tol=1e-12):
        raise InputError(
            f"Run {run.id} had another objective: its best point gave {best.energy:.10g}, and now gives {value:.10g}. "
            "Choose another name."
        )


def _finish(session: Session, run: Run) -> Minimum:
    try:
        session.carry_out(run, run.save)
    except Exception as error:
        if best := run.search.ledger.best:
            error.add_note(
                f"Run {run.id} is saved in {session.store.location}, with a best value of {best.energy:.10g}."
            )
        raise
    if (best := run.search.ledger.best) is None:
        raise KeyboardInterrupt
    outcome, space = outcome_of(run.id, run.search), run.search.plan.model.space
    x, types = outcome["coordinates"][0], {"integer": np.int64, "choice": np.int64, "boolean": np.bool_}
    parts = zip(space.groups, space.slices, strict=True)
    result = Minimum(
        **{field.name: outcome[field.name] for field in dataclasses.fields(Minimum) if field.name in outcome},
        value=best.energy if abs(best.energy) < WORST else best.energy * math.inf,
        x=x,
        genes={group.name: x[part].astype(types.get(group.kind, np.float64)) for group, part in parts},
        store=session.store.location,
    )
    if session.signal_number is not None:
        raise Interrupted(session.signal_number, result)
    if best.energy >= WORST:
        raise InputError(f"{result.name} gave NaN or infinity at all {result.evaluations:,} points that were tried.")
    return result
