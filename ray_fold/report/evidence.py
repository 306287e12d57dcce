"""A store's runs, arranged for comparing: by experiment and problem, then by solver, with their courses."""

import functools
import json
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ray_fold.models import catalogue
from ray_fold.store.batches import batch_keys
from ray_fold.store.store import Store

PROBLEM = ["experiment", "name", "model", "sequence"]
RECIPE = ["solver", "islands", "topology", "parameters", "code", "form", "budget", "target"]
OUTCOME = ["run_id", "energy", "stop", "evaluations", "cpu_seconds", "error"]
CHUNK_BYTES = 32 * 2**20


class Courses(NamedTuple):
    """Each moment at which a run found a lower energy, in order of run and then of time."""

    run: np.ndarray
    energy: np.ndarray
    cpu_seconds: np.ndarray
    evaluations: np.ndarray


@dataclass
class Entry:
    """One solver's runs on one problem."""

    label: str
    recipe: dict[str, Any]
    runs: np.ndarray
    """The finished ones, as places in the evidence."""
    errors: list[str]
    evidence: "Evidence" = field(repr=False)

    def column(self, name: str) -> np.ndarray:
        return self.evidence.numbers[name][self.runs]

    def spent(self, currency: str) -> float | None:
        """The mean cost of a run."""
        return float(self.column(currency).mean()) if len(self.runs) else None

    @functools.cached_property
    def courses(self) -> Courses:
        """With the runs numbered from 0."""
        whole = self.evidence.courses
        starts, ends = (np.searchsorted(whole.run, self.runs, side) for side in ("left", "right"))
        run = np.repeat(np.arange(len(self.runs)), ends - starts)
        rows = np.arange(len(run)) + (ends - np.cumsum(ends - starts))[run]
        return Courses(run, *(column[rows] for column in whole[1:]))

    def cost_to(self, energy: float, currency: str) -> tuple[np.ndarray, np.ndarray]:
        """What each run spent until it was at or below an energy, or else in all; and whether it got there."""
        costs, there = self.column(currency).astype(float), self.courses.energy <= energy
        np.minimum.at(costs, self.courses.run[there], getattr(self.courses, currency)[there].astype(float))
        return costs, self.column("energy") <= energy


@dataclass(eq=False)
class Contest:
    """The solvers on one problem of one experiment. Single folds belong to the experiment None."""

    experiment: str | None
    name: str
    model: str
    sequence: str
    entries: list[Entry] = field(default_factory=list)

    @functools.cached_property
    def record(self) -> catalogue.Benchmark | None:
        return catalogue.record_for(self.model, self.sequence)

    @property
    def tuned_on(self) -> bool:
        return bool(self.record and (self.record.name, self.model) in catalogue.TUNED_ON)

    @property
    def finishers(self) -> list[Entry]:
        return [entry for entry in self.entries if len(entry.runs)]

    @property
    def tolerance(self) -> float:
        """Records of the AB models are rounded."""
        return 1e-4 if self.model.startswith("ab") else 1e-9

    @functools.cached_property
    def target(self) -> tuple[float | None, str | None]:
        """The one energy that counts as success for all solvers, and where it comes from."""
        # No run that was stopped at a target could have shown that it reaches a lower one.
        if given := [entry.recipe["target"] for entry in self.entries if entry.recipe["target"] is not None]:
            return max(given), "given"
        if self.record:
            return self.record.best_known, "best known"
        lowest = [float(entry.column("energy").min()) for entry in self.finishers]
        return (min(lowest), "lowest found") if lowest else (None, None)

    @property
    def goal(self) -> float:
        return (self.target[0] or 0.0) + self.tolerance

    @functools.cached_property
    def currency(self) -> str:
        """What was held equal: evaluations if every budget counts them, and otherwise time."""
        counted = all("evaluations" in json.loads(entry.recipe["budget"] or "{}") for entry in self.entries)
        return "evaluations" if counted else "cpu_seconds"


class Evidence:
    def __init__(self, store: Store, wanted: pc.Expression | None = None, owner: str | None = None) -> None:
        """The wanted runs of the whole store, or of one owner's files."""
        self.store, self.owner = store, owner
        parts = store.scan("runs", PROBLEM + RECIPE + OUTCOME, self._keys("runs"))
        groups: dict[tuple, list[int]] = defaultdict(list)
        kept, count = [], 0
        for chunk in (whole if wanted is None else whole.filter(wanted) for whole in _chunks(parts)):
            # A run that was cut short is not comparable with one that had its budget.
            chunk = chunk.append_column("interrupted", pc.equal(chunk["stop"], "interrupted"))
            chunk = chunk.append_column("place", pa.array(np.arange(count, count + len(chunk))))
            grouped = chunk.group_by([*PROBLEM, *RECIPE, "interrupted"], use_threads=False)
            for row in grouped.aggregate([("place", "list")]).to_pylist():
                places = row.pop("place_list")
                groups[tuple(row.items())] += places
            kept.append(chunk.select(OUTCOME))
            count += len(chunk)
        self.runs = pa.concat_tables([store.read("runs", OUTCOME, []), *kept]).combine_chunks()
        self.numbers = {name: self.runs[name].to_numpy() for name in ("energy", "evaluations", "cpu_seconds")}
        self.contests = self._arrange(groups)

    def _keys(self, table: str) -> list[str] | None:
        return batch_keys(self.store, table, self.owner) if self.owner else None

    def _arrange(self, groups: dict[tuple, list[int]]) -> list[Contest]:
        contests: dict[tuple, Contest] = {}
        entries: dict[tuple, Entry] = {}
        singles: dict[str, dict[tuple, int]] = defaultdict(dict)
        for key, places in groups.items():
            recipe, runs = dict(key), np.array(places)
            problem = tuple(recipe.pop(column) for column in PROBLEM)
            label = recipe["solver"] or _label_single(recipe, singles)
            contest = contests.setdefault(problem, Contest(*problem))
            if (problem, label) not in entries:
                entries[problem, label] = Entry(label, recipe, runs[:0], [], self)
                contest.entries.append(entries[problem, label])
            entry, failed = entries[problem, label], np.isnan(self.numbers["energy"][runs])
            entry.errors += [self.runs["error"][place].as_py() for place in runs[failed]]
            if not failed.all():
                entry.recipe, entry.runs = recipe, np.sort(np.concatenate([entry.runs, runs[~failed]]))
        for contest in contests.values():
            contest.entries.sort(key=lambda entry: _natural(entry.label))
        return sorted(contests.values(), key=_order)

    def history(self, table: str, columns: Sequence[str]) -> Iterator[pa.Table]:
        """The rows of these runs in another table, a chunk at a time, with each `run` as a place here."""
        for chunk in _chunks(self.store.scan(table, ["run_id", *columns], self._keys(table))):
            ids = chunk["run_id"].combine_chunks().dictionary_encode()
            runs = pa.array(map(self._places.get, ids.dictionary.to_pylist()), pa.int32()).take(ids.indices)
            yield chunk.drop_columns("run_id").append_column("run", runs).filter(runs.is_valid())

    @functools.cached_property
    def _places(self) -> dict[str, int]:
        return {run_id: place for place, run_id in enumerate(self.runs["run_id"].to_pylist())}

    @functools.cached_property
    def courses(self) -> Courses:
        parts = [np.empty((4, 0))]
        for chunk in self.history("trace", Courses._fields[1:]):
            columns = np.array([chunk[name].to_numpy() for name in Courses._fields], float)
            # A run's rows lie together and in order. Ranks, lowered run by run, give each its own running minimum.
            numbering = np.cumsum(np.diff(columns[0], prepend=-1) != 0)
            keys = np.unique(columns[1], return_inverse=True)[1] - numbering * len(chunk)
            parts.append(columns[:, keys == np.minimum.accumulate(keys)])
        whole = np.concatenate(parts, axis=1)
        run, *others = whole[:, np.argsort(whole[0], kind="stable")]
        return Courses(run.astype(np.int64), *others)

    def coordinates(self, places: Sequence[int]) -> dict[int, np.ndarray]:
        wanted = dict(zip(self.runs["run_id"].take(pa.array(places, pa.int64())).to_pylist(), places, strict=True))
        is_wanted = pc.field("run_id").isin(pa.array(wanted, pa.string()))
        parts = (
            part.filter(is_wanted) for part in self.store.scan("runs", ["run_id", "coordinates"], self._keys("runs"))
        )
        return {wanted[row["run_id"]]: np.array(row["coordinates"]) for part in parts for row in part.to_pylist()}


def _chunks(parts: Iterator[pa.Table]) -> Iterator[pa.Table]:
    """Whole files, joined until they are worth the overhead of a pass."""
    held: list[pa.Table] = []
    size = 0
    for part in parts:
        held.append(part)
        if (size := size + part.nbytes) > CHUNK_BYTES:
            yield pa.concat_tables(held)
            held, size = [], 0
    if held:
        yield pa.concat_tables(held)


def _label_single(recipe: dict[str, Any], singles: dict[str, dict[tuple, int]]) -> str:
    """A single fold has no solver's name. Its islands stand in, numbered where their settings or budgets differ."""
    name = recipe["islands"] + " (interrupted)" * recipe["interrupted"]
    key = tuple((recipe | {"target": recipe["target"] is None}).values())
    number = singles[name].setdefault(key, len(singles[name]) + 1)
    return name if number == 1 else f"{name}#{number}"


def _order(contest: Contest) -> tuple[Any, ...]:
    return contest.experiment is None, contest.experiment, contest.model, _natural(contest.name)


def _natural(text: str) -> list[Any]:
    """Sorts harvard-2 before harvard-10."""
    return [int(part) if place % 2 else part for place, part in enumerate(re.split(r"(\d{1,18})", text))]
