"""A study: generations of trials that race each other over the same problems and seeds.

Trials are asked for, raced and told a generation at a time and in order. So with a budget of work, the study does not
depend on which run finished first, nor on where it was killed.
"""

import contextlib
import dataclasses
import json
import math
import warnings
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import optuna
from optuna.trial import FrozenTrial, Trial, TrialState

from ray_fold.api.rows import Row
from ray_fold.errors import InputError
from ray_fold.experiments.jobs import Failure
from ray_fold.experiments.tuning.arena import Arena, Heat
from ray_fold.experiments.tuning.journal import Journal
from ray_fold.experiments.tuning.space import Space
from ray_fold.report.statistics import explained_shares, mean_interval

SMALLEST_GENERATION = 4
FIRST_STAGE = 4
PRUNING_LEVEL = 0.1


class PairedPruner(optuna.pruners.BasePruner):
    """Drops a trial that a one-sided paired t-test puts behind the best.

    Optuna's WilcoxonPruner does the like, but where runs tie, as on a lattice, it takes longer than a short run.
    """

    def prune(self, study: optuna.Study, trial: FrozenTrial) -> bool:
        best = study.best_trial.intermediate_values
        differences = np.array([score - best[step] for step, score in trial.intermediate_values.items()])
        return mean_interval(differences, 1 - 2 * PRUNING_LEVEL)[0] > 0


@contextlib.contextmanager
def quiet_optuna() -> Iterator[None]:
    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", optuna.exceptions.ExperimentalWarning)
            yield
    finally:
        optuna.logging.set_verbosity(verbosity)


def open_study(name: str, journal: Journal, sampler: Any = None, pruner: Any = None) -> optuna.Study:
    storage, pruner = optuna.storages.JournalStorage(journal), pruner or PairedPruner()
    return optuna.create_study(storage=storage, sampler=sampler, pruner=pruner, study_name=name, load_if_exists=True)


@dataclasses.dataclass
class Tuner:
    study: optuna.Study
    space: Space
    arena: Arena
    heats: Sequence[Heat]
    seed: int | None
    """Seeds our own sampler. None leaves the study's sampler as the user made it."""
    exhausted: bool = False

    def __post_init__(self) -> None:
        # A grid that has run out calls this, which Optuna allows only inside its own loop.
        self.study.stop = lambda: setattr(self, "exhausted", True)  # type: ignore[method-assign]
        if self.seed is None and self.count:
            # With its first seed again, it would repeat its first trials.
            self.study.sampler.reseed_rng()

    @property
    def count(self) -> int:
        return len(self.study.get_trials(deepcopy=False))

    def try_defaults(self, advance: Callable[[float], None]) -> None:
        """Trial 0 is the starting point, even where that lies outside the space. It sets the scale of all scores."""
        fresh = not self.count
        [energies] = self.arena.energies([self.space.start], self.heats, "tuning", lambda share: advance(share * fresh))
        self.arena.calibrate(self.heats, energies)
        if fresh:
            point, scores = self.space.first_point(), list(map(self.arena.score, self.heats, energies))
            trial = optuna.trial.create_trial(
                value=float(np.mean(scores)),
                params=point,
                distributions={key: self.space.distributions[key] for key in point},
                intermediate_values=dict(enumerate(scores)),
                user_attrs={"solver_id": self.arena.solver_id(self.space.start, self.heats[0].problem)},
            )
            self.study.add_trial(trial)

    def race(self, size: int, advance: Callable[[float], None]) -> None:
        """One generation. After each stage of heats, the pruner drops the trials that are clearly behind."""
        if self.seed is not None:
            # Groups let it learn from trial 0, which may lack some parameters.
            seed = int(np.random.SeedSequence([self.seed, self.count]).generate_state(1)[0])
            self.study.sampler = optuna.samplers.TPESampler(seed=seed, multivariate=True, group=True)
        trials = [self.study.ask(self.space.distributions) for _ in range(size)]
        running, done = [trial for trial in trials if self._is_valid(trial)], 0
        advance(size - len(running))
        while running and done < len(self.heats):
            end = min(max(FIRST_STAGE, math.ceil(1.5 * done)), len(self.heats))
            self._run_stage(running, range(done, end), advance)
            dropped = [
                each
                for each in running
                if "error" in each.user_attrs or (end < len(self.heats) and each.should_prune())
            ]
            advance(len(dropped) * (1 - end / len(self.heats)))
            running, done = [trial for trial in running if trial not in dropped], end
        for trial in trials:
            if trial in running:
                self.study.tell(trial, _score(self.study.get_trials(deepcopy=False)[trial.number]))
            else:
                # A trial that crashed is told as pruned too: samplers learn nothing from one that failed.
                self.study.tell(trial, state=TrialState.PRUNED)

    def _is_valid(self, trial: Trial) -> bool:
        try:
            trial.set_user_attr(
                "solver_id", self.arena.solver_id(self.space.solver(trial.params), self.heats[0].problem)
            )
        except InputError as error:
            trial.set_user_attr("error", str(error))
        return "error" not in trial.user_attrs

    def _run_stage(self, trials: list[Trial], steps: range, advance: Callable[[float], None]) -> None:
        heats, weight = [self.heats[step] for step in steps], len(trials) * len(steps) / len(self.heats)
        solvers = [self.space.solver(trial.params) for trial in trials]
        results = self.arena.energies(solvers, heats, "tuning", lambda share: advance(share * weight))
        for trial, energies in zip(trials, results, strict=True):
            for step, heat, energy in zip(steps, heats, energies, strict=True):
                trial.report(self.arena.score(heat, energy), step)
                if isinstance(energy, Failure):
                    trial.set_user_attr("error", energy.error)
                    break


def _score(trial: FrozenTrial) -> float | None:
    """The mean over the heats that the trial ran."""
    return float(np.mean(list(trial.intermediate_values.values()))) if trial.intermediate_values else None


def trial_rows(study: optuna.Study, space: Space) -> list[Row]:
    start = {key: space.origin[key] for key in space.distributions}
    return [
        {
            "study": study.study_name,
            "number": trial.number,
            "state": trial.state.name,
            "parameters": json.dumps(start | trial.params),
            "score": _score(trial),
            "runs": len(trial.intermediate_values),
            "solver_id": trial.user_attrs.get("solver_id"),
            "error": trial.user_attrs.get("error"),
        }
        for trial in study.get_trials(deepcopy=False)
    ]


def importance(study: optuna.Study) -> dict[str, float]:
    """For each parameter, the share of the variance of the trials' ranks that it explains.

    Optuna's PED-ANOVA looks only at where the best trials crowd, and so can put last a switch that decides everything.
    """
    trials = [trial for trial in study.get_trials(deepcopy=False)[1:] if trial.intermediate_values]
    scores = np.array([_score(trial) for trial in trials])
    if len(trials) < 2 * SMALLEST_GENERATION or not np.ptp(scores):
        return {}
    groups = {}
    for key, distribution in trials[0].distributions.items():
        values = np.array([distribution.to_internal_repr(trial.params[key]) for trial in trials])
        ordered = not isinstance(distribution, optuna.distributions.CategoricalDistribution)
        groups[key] = np.searchsorted(np.quantile(values, [0.25, 0.5, 0.75]), values) if ordered else values
    return explained_shares(groups, scores)
