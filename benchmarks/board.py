"""What the board and the driver cost an epoch on Ray, and the efficiency of large clusters, simulated from that.

Costs are CPU seconds. One real actor plays every host, with reports recorded from a real search.
"""

import pickle
import tempfile
import time
from typing import NamedTuple

import numpy as np

from ray_fold.api.options import Solver
from ray_fold.api.runs import Run
from ray_fold.api.session import CLUSTER_ISLANDS_A_WORKER
from ray_fold.islands.balance import Balance
from ray_fold.islands.board import Board, Report
from ray_fold.islands.crew import BEGINNING, Crew
from ray_fold.islands.host import LAG
from ray_fold.islands.ledger import Ledger
from ray_fold.islands.mix import MOST_ISLANDS
from ray_fold.islands.plan import Plan
from ray_fold.islands.search import CHECKPOINT_SECONDS, Search
from ray_fold.islands.stopping import Stop
from ray_fold.models.chains import read_chains
from ray_fold.runtime import LocalRuntime, Runtime, open_runtime
from ray_fold.store.store import Store

CHAIN = "fib55"
LATENCY_SECONDS = 0.001
"""Assumed for each message. Within one zone of a cloud it is less."""
CORES_A_NODE = 16
SPEEDS = {
    "even": lambda workers, random: np.ones(workers),
    "nodes from 0.75 to 1.25": lambda workers, random: random.permutation(
        np.linspace(0.75, 1.25, max(workers // CORES_A_NODE, 2))
    ).repeat(min(CORES_A_NODE, workers // 2)),
    "one core in 16 at half speed": lambda workers, random: np.where(np.arange(workers) % 16, 1.0, 0.5),
}


class Costs(NamedTuple):
    """For each worker in an epoch."""

    driver: float
    board: float
    host: float


class Recording(NamedTuple):
    """Eight real islands, over epochs as long as a large cluster's."""

    plan: Plan
    reports: list[list[Report]]
    seconds: np.ndarray
    fetch_seconds: float
    checkpoint_seconds: float
    """These two are for each island's state."""


class Timed:
    def cpu_seconds(self) -> float:
        return time.process_time()


class TimedBoard(Board, Timed):
    pass


class Player(Timed):
    def __init__(self, reports: list[Report]) -> None:
        self.reports, self.random = reports, np.random.default_rng(0)

    def advance(self, epoch: int, _: object) -> list[Report]:
        return [self.reports[index] for index in self.random.integers(len(self.reports), size=CLUSTER_ISLANDS_A_WORKER)]


def record(epochs: int) -> Recording:
    chain = read_chains(CHAIN, None, "auto")[0]
    plan = Solver().plan(chain, seed=1)
    longest = Solver().plan(chain, seed=1, workers=MOST_ISLANDS).work(10**6)
    first = next(epoch for epoch in range(10**3) if plan.work(epoch) == plan.work(10**6))
    joined = round(longest / plan.work(first))
    (search := Search(plan, Stop(epochs=first))).run(LocalRuntime())
    crew = Crew(plan, LocalRuntime(), search.snapshot, [list(range(len(plan.islands)))])
    reports = []
    for _ in range(epochs):
        parts = zip(*(crew.next_outcome(np.inf, np.inf).reports for _ in range(joined)), strict=True)
        reports.append([_joined(part) for part in parts])
    seconds = np.array([[each.cpu_seconds for each in row] for row in reports])
    return Recording(plan, reports, seconds, *_time_states(search))


def _time_states(search: Search, islands: int = 256) -> tuple[float, float]:
    states = [pickle.dumps(state) for state in search.snapshot.states.values()]
    began = time.process_time()
    fetched = {number: pickle.loads(states[number % len(states)]) for number in range(islands)}
    fetching = time.process_time() - began
    with tempfile.TemporaryDirectory() as folder:
        (run := Run("timed", search, Store(folder))).checkpoint()
        search.snapshot, began = search.snapshot._replace(states=fetched), time.process_time()
        run.checkpoint()
        return fetching / islands, (time.process_time() - began) / islands


def _joined(reports: tuple[Report, ...]) -> Report:
    post = next((each.post for each in reversed(reports) if each.post), None)
    return reports[-1]._replace(post=post, cpu_seconds=sum(each.cpu_seconds for each in reports))


def time_epochs(runtime: Runtime, recording: Recording, workers: int, epochs: int) -> Costs:
    plan, ledger = recording.plan, Ledger.blank(len(recording.plan.islands))
    crew = Crew(plan, runtime, BEGINNING, [])
    crew.board = runtime.place(None, TimedBoard, plan, crew.bulletins[1])
    crew.hosts = [runtime.place(0, Player, [report for row in recording.reports for report in row])] * workers

    def clocks_after(last: int) -> np.ndarray:
        while crew.epochs < last:
            if outcome := crew.next_outcome(1.0, last):
                ledger.enter(outcome, plan.model.resolution)
        remote = [runtime.result(runtime.call(handle, "cpu_seconds")) for handle in (crew.board, crew.hosts[0])]
        return np.array([time.process_time(), *remote])

    before = clocks_after(3)
    return Costs(*(clocks_after(3 + epochs) - before) / epochs / workers)


def simulate(
    recording: Recording, costs: Costs, speeds: np.ndarray, islands: int, random: np.random.Generator
) -> float:
    """The work done, as a share of what these cores could do with no messages, checkpoints or waiting."""
    workers, names = len(speeds), [island.name for island in recording.plan.islands]
    like = np.arange(islands) % len(names)

    def draw() -> np.ndarray:
        return recording.seconds[random.integers(len(recording.seconds), size=islands), like]

    balance, hosts = Balance([names[each] for each in like], [0.0] * islands, workers), np.zeros(islands, int)
    for reviewed in (True, True, True, False):
        for worker, group in enumerate(balance.groups):
            hosts[group] = worker
        if reviewed:
            balance.improve(dict(enumerate(sum(draw() for _ in range(8)) / speeds[hosts])), price=0)

    free, merged, driver, saved, work = np.zeros(workers), [0.0] * LAG, 0.0, 0.0, 0.0
    for _ in range(100):
        # The driver and the board each do one thing at a time.
        driver = max(driver, merged[-LAG] + LATENCY_SECONDS)
        saving = driver > saved + CHECKPOINT_SECONDS
        driver += saving * (workers * costs.driver + islands * recording.fetch_seconds)
        sent = driver + costs.driver * np.arange(1, workers + 1)
        driver, seconds = sent[-1], draw()
        if saving:
            saved, driver = driver, driver + islands * recording.checkpoint_seconds
        free = np.maximum(free, sent + LATENCY_SECONDS) + (np.bincount(hosts, seconds, workers) + costs.host) / speeds
        merged.append(max(merged[-1], free.max() + 2 * LATENCY_SECONDS) + costs.board * workers)
        work += seconds.sum()
    return work / speeds.sum() / merged[-1]


def measure(quick: bool) -> list[dict]:
    recording, sizes = record(epochs=3 if quick else 8), (16, 256) if quick else (16, 64, 256, 512, 1024, 2048)
    with open_runtime(2) as runtime:
        costs = {
            workers: time_epochs(runtime, recording, workers, 1024 // workers) for workers in sizes if workers <= 256
        }
    rows: list[dict] = [
        {"measured": "CPU ms a worker an epoch", "workers": workers}
        | {name: round(1000 * seconds, 3) for name, seconds in each._asdict().items()}
        for workers, each in costs.items()
    ]
    rows.append(
        {
            "measured": "CPU ms an island",
            "epoch": 1000 * recording.seconds.mean(),
            "checkpoint": 1000 * recording.checkpoint_seconds,
        }
    )
    for workers in sizes:
        for share in (1, CLUSTER_ISLANDS_A_WORKER):
            islands, random = min(share * workers, MOST_ISLANDS), np.random.default_rng(workers)
            efficiencies = {
                name: round(simulate(recording, costs[min(workers, 256)], speeds(workers, random), islands, random), 3)
                for name, speeds in SPEEDS.items()
            }
            rows.append({"simulated": "efficiency", "workers": workers, "islands": islands} | efficiencies)
    return rows
