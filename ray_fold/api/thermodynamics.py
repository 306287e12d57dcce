"""`thermo`."""

import dataclasses
import functools
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BeforeValidator, Field

from ray_fold.algorithms.measurement import Measurement, MeasurementParameters
from ray_fold.algorithms.reweighting import Density, combine
from ray_fold.algorithms.state import revived
from ray_fold.api.options import AnyCase, ChosenAlphabet, Count, Naming, Placement, Seconds, Settings
from ray_fold.api.outputs import checked_output
from ray_fold.api.results import Interrupted
from ray_fold.api.runs import named_run_id, new_run_id
from ray_fold.api.session import Session
from ray_fold.api.thermo_results import ThermoResult, summarise
from ray_fold.errors import InputError
from ray_fold.inputs.text import PathLike
from ray_fold.inputs.validation import validated
from ray_fold.islands.mix import MOST_ISLANDS, default_mix, name_of, parse_mix, plan_islands
from ray_fold.islands.plan import IslandPlan, Plan
from ray_fold.islands.search import Search
from ray_fold.islands.stopping import Stop
from ray_fold.models.chains import read_chains
from ray_fold.models.problem import Chain
from ray_fold.report import FIGURE_SUFFIXES

DEFAULT_SECONDS = 10.0
SAMPLERS = ("multicanonical", "tempering")


def _numbers(value: Any) -> Any:
    return re.split(r"[\s,;]+", value.strip(" ,;")) if isinstance(value, str) else np.atleast_1d(value).tolist()


Temperature = Annotated[float, Field(ge=0.01, le=1000)]


class ThermoOptions(Placement, Naming):
    model: str | None = None
    alphabet: ChosenAlphabet = "auto"
    algorithm: Annotated[Literal["multicanonical", "tempering", "exact"] | None, AnyCase] = None
    islands: str | None = None
    set: Settings = Field(default_factory=dict)
    temperatures: (
        Annotated[list[Temperature], BeforeValidator(_numbers), Field(min_length=1, max_length=1000)] | None
    ) = None
    time: Seconds | None = None
    epochs: Count | None = None
    evaluations: Count | None = None
    plot: Path | None = None
    progress: bool | None = None


def thermo(source: PathLike, **options: Any) -> ThermoResult:
    """The mean energy and heat capacity of one chain against temperature, and its density of states.

    The keywords are the options of `ray-fold thermo`: algorithm (multicanonical, tempering or exact), temperatures,
    model, islands, set, time, epochs, evaluations, seed, name, workers, address, store, plot, alphabet; and progress.
    """
    [result] = thermo_each(source, options)
    return result


def thermo_each(source: PathLike, given: dict[str, Any]) -> Iterator[ThermoResult]:
    """The result, as soon as it is known and before Ray shuts down."""
    options = validated(ThermoOptions, given)
    chain, *others = read_chains(source, options.model, options.alphabet)
    if others:
        raise InputError(f"{source} holds {1 + len(others)} chains, and thermo takes one.")
    if options.plot:
        checked_output(options.plot, FIGURE_SUFFIXES)
    cold, hot = chain.build().temperatures
    temperatures = np.array(options.temperatures or np.geomspace(0.7 * cold, 2.5 * hot, 25).round(3))
    with Session(options, options.progress) as session:
        run_id = named_run_id(options.name) if options.name else new_run_id()
        measure = _enumerate if options.algorithm == "exact" else _sample
        result = measure(session, run_id, chain, temperatures, options)
        if options.plot:
            result.plot(options.plot)
        if session.signal_number is not None:
            raise Interrupted(session.signal_number, result)
        yield result


def _enumerate(
    session: Session, run_id: str, chain: Chain, temperatures: np.ndarray, options: ThermoOptions
) -> ThermoResult:
    from ray_fold.models.hp.enumeration import density_of_states
    from ray_fold.models.hp.model import HPModel

    if not isinstance(model := chain.build(), HPModel):
        raise InputError(f"exact does not suit {chain.model}; it runs on hp. These do: {', '.join(SAMPLERS)}.")
    session.store.check_writable("thermo", "density")
    if options.name:
        raise InputError("An exact count is never resumed, so it takes no name.")
    counts = density_of_states(model)
    density = Density(np.array(list(counts), float), np.log(np.array(list(counts.values()), float)))
    result = summarise(run_id, chain, "exact", temperatures, [density], session.store.location)
    result.save(session.store)
    return result


def _sample(
    session: Session, run_id: str, chain: Chain, temperatures: np.ndarray, options: ThermoOptions
) -> ThermoResult:
    planner = functools.partial(_plan, chain, temperatures, options)
    planner(0, 1)
    session.store.check_writable("thermo", "density", "checkpoints")
    seconds = options.time or (None if options.epochs or options.evaluations else DEFAULT_SECONDS)
    stop = Stop(seconds, options.epochs, options.evaluations, at_bound=False)
    results: list[ThermoResult] = []

    def save(_: int) -> None:
        run.checkpoint()
        results[:] = _results(run_id, chain, run.search, temperatures, session.store.location)
        for result in results:
            result.save(session.store)

    with session.open_run("thermo", run_id, planner, options.seed, stop) as run:
        session.carry_out(run, save)
    if not results and session.signal_number is not None:
        raise KeyboardInterrupt
    if not results:
        raise InputError("The run ended before its islands had measured anything. Give it longer.")
    return results[0]


def _plan(chain: Chain, temperatures: np.ndarray, options: ThermoOptions, seed: int, workers: int) -> Plan:
    lattice = chain.family == "hp"
    if options.islands is None:
        names = [*map(name_of, default_mix(chain, options.algorithm or SAMPLERS[not lattice], workers))]
    else:
        names = parse_mix(options.islands)
        if len(names) < 2 or len({*names, options.algorithm or names[0]}) > 1 or names[0] not in SAMPLERS:
            raise InputError(f"Error bars need from 2 to {MOST_ISLANDS} islands, all {' or all '.join(SAMPLERS)}.")
    # The hot end has to melt the chain, whatever was asked for. On a lattice a flat histogram reaches every energy.
    span = {"coldest": temperatures.min(), "hottest": max(temperatures.max(), 2 * chain.build().temperatures[1])}
    own: dict[str, dict[str, Any]] = {
        "multicanonical": {"gain": 0.5} | ({"hottest": 1e9} if lattice else {}),
        "tempering": {"adapt_every": 32},
    }
    name = names[0]
    [sampler] = plan_islands(chain, [name], options.set or {name: {}})
    settings = sampler.parameters.model_copy(
        update=span | own[name] | sampler.parameters.model_dump(exclude_unset=True)
    )
    width = 1.0 if lattice else temperatures.min() / 8
    parameters = validated(MeasurementParameters, {"sampler": name, "settings": settings, "bin_width": width})
    return Plan(chain, (IslandPlan(name, Measurement, parameters),) * len(names), "none", seed)


def _results(run_id: str, chain: Chain, search: Search, temperatures: np.ndarray, store: str) -> list[ThermoResult]:
    """The result so far, or none before every island has a histogram."""
    states, island, ledger = search.snapshot.states, search.plan.islands[0], search.ledger
    measured = [revived(states[number]["attributes"]["algorithm"]["stages"]) for number in sorted(states)]
    measured = [[stage for stage in stages if len(stage["bins"])] for stages in measured]
    if not measured or not all(measured):
        return []
    width = island.parameters.model_dump()["bin_width"]
    result = summarise(run_id, chain, island.name, temperatures, [combine(stages, width) for stages in measured], store)
    work = {name: getattr(ledger, name) for name in ("evaluations", "wall_seconds", "cpu_seconds")}
    return [dataclasses.replace(result, seed=search.plan.seed, epochs=search.snapshot.epochs, **work)]
