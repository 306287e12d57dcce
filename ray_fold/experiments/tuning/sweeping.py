"""`sweep`: tune a solver, validate the winner against its starting point, and store it all."""

import json
import math
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import tomli_w

from ray_fold.api.options import draw_seed
from ray_fold.api.outputs import replacing
from ray_fold.api.rows import form_of
from ray_fold.api.runs import named_run_id
from ray_fold.api.session import Session
from ray_fold.errors import InputError
from ray_fold.experiments.interruption import interrupting
from ray_fold.experiments.results import SweepResult, Validation
from ray_fold.experiments.tuning.arena import Arena, Heat
from ray_fold.experiments.tuning.definition import SweepDefinition
from ray_fold.experiments.tuning.journal import Journal
from ray_fold.experiments.tuning.racing import (
    SMALLEST_GENERATION,
    Tuner,
    importance,
    open_study,
    quiet_optuna,
    trial_rows,
)
from ray_fold.islands.mix import format_mix
from ray_fold.models.problem import Problem
from ray_fold.report.progress import counting
from ray_fold.report.statistics import mean_interval
from ray_fold.store.batches import Batches

SAVE_SECONDS = 2.0
FEWEST_VALIDATION_HEATS = 6


def sweep(algorithm: Any, inputs: Any, **options: Any) -> SweepResult:
    """Tune an algorithm, or a mix such as `aco:4,ga:4`, on some inputs. Run it again to resume, or to add trials.

    The keywords are the options of `ray-fold sweep`: trials, timeout, study, seeds, holdout, out, model, alphabet,
    islands, topology, set, params, time, epochs, evaluations, target, patience, seed, workers, address, store; and
    space (see `search_space`), sampler, pruner and progress. Ctrl-C raises `Interrupted` with the best trial so far.

    >>> sweep("aco", ["fib21", "fib34"], trials=50, space={"aco.rho": (0.5, 0.9)}).best_params  # doctest: +SKIP
    """
    definition = SweepDefinition(algorithm, inputs, options)
    with (
        quiet_optuna(),
        Session(definition.options, definition.options.progress) as session,
        session.store.lock("sweep", definition.name),
    ):
        job = Sweep(definition, session)
        with interrupting(job.result), job.batches:
            job.tune()
            job.validate()
        return job.finish()


class Sweep:
    def __init__(self, definition: SweepDefinition, session: Session) -> None:
        self.definition, self.options, self.space = definition, definition.options, definition.space
        self.session, self.store, self.key = session, session.store, named_run_id(definition.name)
        self.journal = Journal(self.store, f"{self.key}.journal")
        self.study = open_study(definition.name, self.journal, self.options.sampler, self.options.pruner)
        self.store.check_writable("trials", "sweeps")
        self.seed = self._claim_study()
        self.batches = Batches(self.store, self.key, ["trial_runs"])
        self.arena = Arena(session, definition.name, self.batches, self.options)
        heats = self._heats(definition.problems, range(definition.seeds))
        self.tuner = Tuner(self.study, self.space, self.arena, heats, None if self.options.sampler else self.seed)
        self.settled = self.tuner.count
        self.fresh: Validation | None = None
        self.held_out: Validation | None = None

    def _claim_study(self) -> int:
        """The study's seed. A stored study goes on only if it is the same sweep."""
        stored, seed = self.study.user_attrs.get("ray_fold", {}), self.options.seed
        wanted = self.definition.identity | {"seed": stored.get("seed", draw_seed()) if seed is None else seed}
        if not self.study.get_trials(deepcopy=False):
            self.study.set_user_attr("ray_fold", stored := wanted)
            self.journal.settle()
            self.journal.save()
        if changed := [key for key in wanted if wanted[key] != stored[key]]:
            raise InputError(
                f"The store has a sweep {self.definition.name!r} that differs in its {'; '.join(changed)}. "
                "Give this one another name with --study."
            )
        return stored["seed"]

    def _heats(self, problems: Sequence[Problem], offsets: range) -> list[Heat]:
        return [Heat(problem, self.seed + offset) for offset in offsets for problem in problems]

    def tune(self) -> None:
        tuner, trials, display = self.tuner, self.options.trials, self.session.display
        display.say(f"Sweep {self.definition.name!r}, seed {self.seed}: {tuner.count} of {trials} trials are stored")
        if tuner.count < trials and not self.arena.dispatcher.head_start:
            # Before the clock of the timeout starts.
            self.session.runtime()
        saved = time.monotonic()
        deadline = saved + (self.options.timeout or math.inf)
        with counting(display, "trials", tuner.count, trials) as advance:
            try:
                tuner.try_defaults(advance)
                self._settle()
                while tuner.count < trials and time.monotonic() < deadline and not tuner.exhausted:
                    # Each trial has several runs at a stage, and too large a generation learns nothing from itself.
                    size = max(SMALLEST_GENERATION, min(self.session.workers // 2, trials // 4))
                    tuner.race(min(size, trials - tuner.count), advance)
                    self._settle()
                    if time.monotonic() > saved + SAVE_SECONDS:
                        self._save()
                        saved = time.monotonic()
            finally:
                if self.settled:
                    self._save()

    def _settle(self) -> None:
        self.journal.settle()
        self.settled = self.tuner.count

    def _save(self) -> None:
        self.journal.save()
        self.store.write("trials", self.key, trial_rows(self.study, self.space)[: self.settled])

    def validate(self) -> None:
        """The winner was chosen for its luck too, so only runs that had no part in the choice can judge it."""
        self.fresh = self._compare(self.definition.problems, "validation")
        if self.definition.held_out:
            self.held_out = self._compare(self.definition.held_out, "holdout")

    def _compare(self, problems: Sequence[Problem], phase: str) -> Validation:
        seeds = math.ceil(max(2 * len(self.tuner.heats), FEWEST_VALIDATION_HEATS) / len(problems))
        heats = self._heats(problems, range(self.definition.seeds, self.definition.seeds + seeds))
        solvers = [self.space.start, self.space.solver(self.study.best_params)]
        with counting(self.session.display, f"{phase} runs", 0, 2 * len(heats)) as advance:
            energies = self.arena.energies(solvers, heats, phase, lambda share: advance(2 * len(heats) * share))
        self.arena.calibrate(heats, energies[0])
        default, tuned = (np.array(list(map(self.arena.score, heats, each))) for each in energies)
        return Validation(float(default.mean()), float(tuned.mean()), mean_interval(tuned - default), len(heats))

    def result(self) -> SweepResult | None:
        if not self.settled:
            return None
        best, fresh = self.study.best_trial, self.fresh
        return SweepResult(
            study=self.definition.name,
            seed=self.seed,
            trials=self.settled,
            best_trial=best.number,
            best_params=self.space.parameters_at(best.params),
            default_score=fresh.default_score if fresh else None,
            tuned_score=fresh.tuned_score if fresh else None,
            interval=fresh.interval if fresh else None,
            holdout=self.held_out,
            importance=importance(self.study),
            params=str(self.definition.out or self._in_store(f"{self.key}.toml")) if fresh else None,
            solver=self.space.keywords(best.params),
            journal=self._in_store(self.journal.name),
        )

    def _in_store(self, name: str) -> str:
        base, mark, query = (self.store.location, "", "") if self.store.is_local else self.store.location.partition("?")
        return f"{base.rstrip('/')}/{name}{mark}{query}"

    def _params_file(self, folder: Path) -> bytes:
        return tomli_w.dumps(self.space.params_file(self.study.best_params, folder)).encode()

    def finish(self) -> SweepResult:
        result, definition = self.result(), self.definition
        assert result is not None
        self.store.write_bytes(
            f"{self.key}.toml", self._params_file(Path(self.store.root if self.store.is_local else ""))
        )
        if definition.out:
            with replacing(definition.out) as file:
                file.write(self._params_file(definition.out.parent))
        plan = self.space.plan
        row = {
            "islands": format_mix([island.name for island in plan.islands]),
            "form": form_of(plan),
            "inputs": [problem.name for problem in definition.problems],
            "held_out": [problem.name for problem in definition.held_out],
            "best_params": json.dumps(result.best_params),
            "importance": json.dumps(result.importance),
        }
        self.store.write("sweeps", self.key, [result.row() | row])
        return result
