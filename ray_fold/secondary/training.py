"""Training: choose the input sets on a validation table, fit every method, and calibrate it."""

import html
import importlib.util
import os
import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import BeforeValidator, Field
from rich.progress import Progress
from scipy.optimize import minimize_scalar

from ray_fold.api.options import Placement, Seed
from ray_fold.api.outputs import replacing
from ray_fold.api.runs import new_run_id
from ray_fold.errors import InputError, unknown
from ray_fold.inputs.text import PathLike
from ray_fold.inputs.validation import validated
from ray_fold.report.live import Display
from ray_fold.report.tables import Table
from ray_fold.runtime import joins_cluster, open_runtime, usable_cores
from ray_fold.secondary import chou_fasman, metrics
from ray_fold.secondary.batches import lay_out
from ray_fold.secondary.chains import UNLABELLED, LabelledChain, read_labelled
from ray_fold.secondary.checkpoint import Checkpoint
from ray_fold.secondary.evaluation import Evaluations, score
from ray_fold.secondary.fitting import Fitter
from ray_fold.secondary.inference import log_posteriors
from ray_fold.secondary.model import METHODS, Model, tempered
from ray_fold.secondary.networks import INPUT_SETS, Weights
from ray_fold.secondary.residues import encode
from ray_fold.store.store import Store

MOST_PLAIN_EPOCHS = 8
"""The plain network is small, and has little left to learn after this many."""


def _candidates(choices: str | Sequence[str]) -> list[str]:
    """Each distinct choice, with its input sets in the usual order."""
    listed = [choices] if isinstance(choices, str) else choices
    sets = [{name.strip().lower() for name in choice.split("+")} for choice in listed]
    if strange := set().union(*sets) - set(INPUT_SETS):
        raise unknown("input set", min(strange), INPUT_SETS)
    return list(dict.fromkeys("+".join(name for name in INPUT_SETS if name in names) for names in sets))


class Options(Placement):
    inputs: Annotated[tuple[str, ...], BeforeValidator(_candidates), Field(min_length=1)] = (
        "identity",
        "properties",
        "identity+composition",
        "properties+composition",
        "identity+properties+composition",
    )
    epochs: float = Field(16, gt=0, le=1000)
    trial_epochs: float = Field(1, gt=0, le=1000)
    shards: int = Field(2, ge=1, le=64)
    seed: Seed = 0
    progress: bool | None = None

    @property
    def candidates(self) -> tuple[str, ...]:
        """A single choice needs no trial."""
        return self.inputs if len(self.inputs) > 1 else ()

    @property
    def useful_workers(self) -> int:
        available = self.shards if joins_cluster(self.workers, self.address) else usable_cores()
        return min(self.workers or available, self.shards)


@dataclass(frozen=True)
class Trial:
    """A short fit of `bayes` on one choice of input sets, scored on the validation chains."""

    inputs: str
    q3: float
    log_loss: float
    seconds: float


@dataclass(frozen=True)
class Training:
    run_id: str
    weights: Path
    inputs: str
    trials: list[Trial]
    validation: Evaluations
    seconds: float

    def trial_table(self) -> Table:
        rows = [[each.inputs, f"{each.q3:.1%}", f"{each.log_loss:.4f}"] for each in self.trials]
        return Table(["input sets", "Q3", "log loss"], rows, 1)

    def summary(self) -> str:
        return f"Wrote {self.weights} ({self.inputs}) after {self.seconds:.0f} s."

    def _repr_html_(self) -> str:
        trials = self.trial_table().html() if self.trials else ""
        return f"<p>{html.escape(self.summary())}</p>{trials}{self.validation.table().html()}"


def train(table: PathLike, *, validation: PathLike, out: PathLike, **given: Any) -> Training:
    """Fit all three methods to a labelled table, and write their weights to `out`.

    Each of `inputs` is tried for `trial_epochs`, and the one with the least log loss on `validation` is fitted for
    `epochs`. The trials go to the table `input_sets` of `store`. Each fit has `shards` parts that `workers`, or a
    cluster at `address`, run at once. The weights depend on the shards and the `seed`, but not on the workers.
    The same call carries an interrupted training on.
    """
    start, options = time.perf_counter(), validated(Options, given)
    run_id, display = f"secondary-{new_run_id()}", Display(options.progress)
    if not all(map(importlib.util.find_spec, ("jax", "optax"))):
        raise InputError("Training needs JAX and optax: pip install 'ray-fold[secondary]'")
    held_out = read_labelled(validation)
    chains = _without(read_labelled(table), held_out, table)
    store = Store(options.store)
    if options.candidates:
        store.check_writable("input_sets")
    places = lay_out(chains, np.random.default_rng(options.seed))
    with (
        Checkpoint(Path(f"{os.fspath(out)}.unfinished"), places, options.shards, options.seed) as checkpoint,
        replacing(out, [table, validation]) as file,
        open_runtime(options.useful_workers, options.address, display.say) as runtime,
        Progress(console=display.console, transient=True, disable=not display.animated) as bar,
    ):
        course = _Course(Fitter(runtime, places, options.shards, options.seed), checkpoint, held_out, options, bar)
        trials = [course.trial(choice) for choice in options.candidates]
        chosen = min(trials, key=lambda trial: trial.log_loss).inputs if trials else options.inputs[0]
        model = course.model(chosen)
        model.save(file)
    if trials:
        shared: dict[str, Any] = {"run_id": run_id, "table": os.fspath(table), "validation": os.fspath(validation)}
        shared |= {"epochs": options.trial_epochs, "shards": options.shards, "seed": options.seed}
        store.write(
            "input_sets", run_id, [asdict(each) | shared | {"chosen": each.inputs == chosen} for each in trials]
        )
    scores = Evaluations(score(model, method, held_out) for method in METHODS)
    return Training(run_id, Path(out), chosen, trials, scores, time.perf_counter() - start)


def _without(chains: list[LabelledChain], held_out: list[LabelledChain], table: PathLike) -> list[LabelledChain]:
    """A chain that was learned from would flatter the validation scores and spoil the calibration."""
    sequences = {chain.sequence for chain in held_out}
    kept = [chain for chain in chains if chain.sequence not in sequences and (chain.labels != UNLABELLED).any()]
    if not kept:
        raise InputError(f"Every labelled chain of {table} is in the validation table too. Keep the two apart.")
    return kept


class _Course:
    """The fits of one training, each calibrated on the held-out chains, under one count of progress."""

    def __init__(
        self, fitter: Fitter, checkpoint: Checkpoint, held_out: list[LabelledChain], options: Options, bar: Progress
    ) -> None:
        self.fitter, self.checkpoint, self.held_out, self.options = fitter, checkpoint, held_out, options
        self.codes = [encode(chain.sequence) for chain in held_out]
        self.labels = np.concatenate([chain.labels for chain in held_out])
        self.plain_epochs = min(options.epochs, MOST_PLAIN_EPOCHS)
        fits = [options.trial_epochs] * len(options.candidates) + [options.epochs, self.plain_epochs]
        self.bar, self.task = bar, bar.add_task("", total=sum(map(fitter.steps, fits)))

    def trial(self, choice: str) -> Trial:
        start = time.perf_counter()
        weights = self._network(f"trying {choice}", "bayes", choice, self.options.trial_epochs)
        scores = score(Model({"bayes": weights}), "bayes", self.held_out)
        return Trial(choice, scores.q3, scores.log_loss, time.perf_counter() - start)

    def model(self, choice: str) -> Model:
        bayes = self._network(f"bayes on {choice}", "bayes", choice, self.options.epochs)
        mlp = self._network("mlp", "mlp", "identity", self.plain_epochs)
        counts = 1 + metrics.confusion(self.labels, chou_fasman.assign(self.codes))
        outcomes = (counts / counts.sum(axis=0)).T.astype(np.float32)
        return Model({"bayes": bayes, "mlp": mlp, "chou-fasman": {"outcomes": outcomes}})

    def _network(self, label: str, method: str, choice: str, epochs: float) -> Weights:
        name, before = f"{method} {choice} {self.fitter.steps(epochs)}", self.bar.tasks[self.task].completed
        begun = self.checkpoint.fits.get(name)
        # A log file cannot hold a moving bar, so each fit gets a line too.
        resumed = f", from step {begun.steps:,}" if begun else ""
        self.bar.console.print(f"{self.bar.tasks[self.task].percentage:3.0f}%  {label}{resumed}")
        for fit in self.fitter.rounds(method, choice.split("+"), epochs, begun):
            self.checkpoint.keep(name, fit)
            self.bar.update(self.task, description=label, completed=before + fit.steps)
        steps, weights, _ = self.checkpoint.fits[name]
        self.bar.update(self.task, completed=before + steps)
        posteriors = log_posteriors(method, weights, self.codes).astype(float)
        best = minimize_scalar(lambda heat: metrics.log_loss(self.labels, tempered(posteriors, heat)), bounds=(0.5, 10))
        return weights | {"temperature": np.array(best.x, dtype=np.float32)}
