"""The options that commands share, checked in one place."""

import re
import secrets
import tomllib
from collections.abc import Mapping
from datetime import timedelta
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, PlainValidator, model_validator

from ray_fold.algorithms.external import classes_beside
from ray_fold.errors import InputError
from ray_fold.inputs.text import PathLike, read_text
from ray_fold.islands.mix import DEFAULT_ISLANDS, Choice, canonical, choose, choose_mix, default_mix, plan_islands
from ray_fold.islands.plan import Plan, Topology
from ray_fold.islands.stopping import Stop
from ray_fold.models import catalogue
from ray_fold.models.chains import Alphabet
from ray_fold.models.problem import Chain, Problem

UNIT_SECONDS = {"ms": 1e-3, "s": 1, "sec": 1, "m": 60, "min": 60, "h": 3600, "d": 86400, "": 1}
RECORD_MARGIN = 1e-3


def _seconds(value: Any) -> Any:
    if isinstance(value, timedelta):
        return value.total_seconds()
    if not isinstance(value, str):
        return value
    part = r"(\d+\.?\d*|\.\d+)\s*(ms|sec|min|[smhd]|$)\s*"
    if not re.fullmatch(f"(?:{part})+", text := value.strip().lower()):
        raise ValueError("write a time like 500ms, 30s, 10m, 1h30m or 2d")
    return sum(float(number) * UNIT_SECONDS[unit] for number, unit in re.findall(part, text))


def _count(value: Any) -> Any:
    """Lets 5e6 stand for a whole number."""
    return float(value) if isinstance(value, str) and re.fullmatch(r"[\d.]+[eE]\d+", value) else value


def _target(value: Any) -> Any:
    if isinstance(value, str):
        value = value.strip().lower().replace("−", "-")
        if value not in ("best", "record") and not re.fullmatch(r"[-+]?[\d.]+(e[-+]?\d+)?", value):
            raise ValueError("give an energy, best or record")
    return value


def one_or_many(value: Any) -> Any:
    return value if isinstance(value, list | tuple | range) else [value]


def _settings(value: Any) -> dict[str, dict[str, Any]]:
    """`["aco.rho=0.6"]`, `{"aco.rho": 0.6}` and `{"aco": {"rho": 0.6}}`, all as the last."""
    if isinstance(value, str):
        value = [value]
    if isinstance(value, list | tuple):
        if not all("=" in str(each) for each in value):
            raise ValueError("write a setting like aco.rho=0.65")
        value = {key.strip(): text.strip() for key, _, text in (each.partition("=") for each in value)}
    if not isinstance(value, Mapping):
        raise ValueError("write settings like aco.rho=0.65")
    settings: dict[str, dict[str, Any]] = {}
    for key, each in value.items():
        name, _, field = (key, "", "") if isinstance(each, Mapping) else key.rpartition(".")
        if not name:
            raise ValueError(f"name the algorithm too, as in aco.{key}")
        settings.setdefault(canonical(name), {}).update({field.replace("-", "_"): each} if field else each)
    return settings


Seconds = Annotated[float, BeforeValidator(_seconds), Field(gt=0)]
Count = Annotated[int, BeforeValidator(_count), Field(gt=0, lt=2**63)]
Settings = Annotated[dict[str, dict[str, Any]], BeforeValidator(_settings)]
Seed = Annotated[int, Field(ge=0, lt=2**63)]
AnyCase = BeforeValidator(lambda name: name.strip().lower() if isinstance(name, str) else name)
ChosenAlphabet = Annotated[Alphabet, AnyCase]
ChosenTopology = Annotated[Topology, AnyCase]
ChosenAlgorithm = Annotated[Choice, PlainValidator(choose)]


def draw_seed() -> int:
    return secrets.randbelow(10**9)


def read_toml(path: PathLike) -> dict[str, Any]:
    try:
        return tomllib.loads(text := read_text(path))
    except tomllib.TOMLDecodeError as error:
        # Escaped, so that curly quotes and no-break spaces show.
        shown = [ascii(text.split("\n")[int(number) - 1][:200]) for number in re.findall(r"at line (\d+)", str(error))]
        advice = "".join(f" The line is {line}. Use straight quotes, plain spaces, and / in paths." for line in shown)
        raise InputError(f"{path} is not valid TOML: {error}.{advice}") from error


class Options(BaseModel):
    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True, arbitrary_types_allowed=True
    )


class Budget(Options):
    """When to stop: at whichever comes first."""

    time: Seconds | None = None
    epochs: Count | None = None
    evaluations: Count | None = None
    target: Annotated[float | Literal["best", "record"] | None, BeforeValidator(_target)] = None
    patience: Count | None = None

    @property
    def is_empty(self) -> bool:
        return all(getattr(self, name) is None for name in Budget.model_fields)

    def stop(self, problem: Problem) -> Stop:
        seconds = self.time
        if self.is_empty:
            seconds = min(max((len(problem.sequence) / 16) ** 3, 0.5), 10) if isinstance(problem, Chain) else 10
        return Stop(seconds, self.epochs, self.evaluations, self._target_energy(problem), self.patience)

    def _target_energy(self, problem: Problem) -> float | None:
        if not isinstance(self.target, str):
            return self.target
        record = catalogue.record_for(problem.model, problem.sequence) if isinstance(problem, Chain) else None
        if record is None:
            raise InputError(
                f"{problem.name} has no best-known energy in {problem.model}. Give the target as a number."
            )
        if self.target == "best":
            return record.best_known
        # A target is met within 1e-4 off the lattice, but a new record has to clear its whole margin.
        return record.best_known - RECORD_MARGIN - (0 if problem.family == "hp" else 1e-4)


class Solver(Options):
    """Which islands search, and how."""

    algorithm: ChosenAlgorithm | None = None
    islands: Annotated[list[Choice], PlainValidator(choose_mix)] | None = None
    topology: ChosenTopology | None = None
    set: Settings = Field(default_factory=dict)
    params: Path | None = None
    """A TOML file with a table an algorithm, and perhaps the first three fields. The fields themselves win."""

    @model_validator(mode="before")
    @classmethod
    def _read_params(cls, given: dict[str, Any]) -> dict[str, Any]:
        if not isinstance(given.get("params"), str | Path):
            return given
        if not (tables := read_toml(given["params"])):
            raise InputError(f"{given['params']} holds no parameters.")
        filed = {key: tables.pop(key) for key in ("algorithm", "islands", "topology") if key in tables}
        if given.get("algorithm") or given.get("islands"):
            filed = {key: value for key, value in filed.items() if key == "topology"}
        filed = {key: classes_beside(Path(given["params"]).parent, value) for key, value in filed.items()}
        settings = _settings(tables)
        for name, values in _settings(given.get("set", {})).items():
            settings.setdefault(name, {}).update(values)
        return given | {key: given.get(key) or value for key, value in filed.items()} | {"set": settings}

    @model_validator(mode="after")
    def _one_way_to_choose(self) -> Self:
        if self.algorithm is not None and self.islands is not None:
            raise ValueError("Give an algorithm or islands, not both")
        return self

    def plan(
        self, problem: Problem, seed: int, workers: int = DEFAULT_ISLANDS, start: np.ndarray | None = None
    ) -> Plan:
        choices = self.islands or default_mix(problem, self.algorithm, workers)
        return Plan(problem, plan_islands(problem, choices, self.set), self.topology or "board", seed, start)


class Placement(Options):
    """Where the work runs, and where its results go."""

    workers: Annotated[int, Field(ge=1, le=4096)] | None = None
    address: str | None = None
    store: str | Path = "results"


class Naming(Options):
    seed: Seed | None = None
    name: str | None = Field(None, min_length=1)
    """The same call with the same name resumes the run."""


class RunOptions(Budget, Placement, Solver, Naming):
    """Those of one search, for a chain or for a function."""
