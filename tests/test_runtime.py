"""Losses, newcomers and placement, on a runtime in this process that fails when it is told to."""

import itertools
import pickle
import random

import numpy as np
import pytest

import ray_fold
from ray_fold.api.options import Solver
from ray_fold.api.runs import Run
from ray_fold.islands import ledger, search
from ray_fold.islands.balance import Balance
from ray_fold.islands.search import Search
from ray_fold.islands.stopping import Stop
from ray_fold.models.chains import read_chains
from ray_fold.runtime import LocalRuntime, WorkerLostError, open_runtime
from ray_fold.store.store import Store


class Fickle(LocalRuntime):
    """Hosts copies and runs every call at once, as workers that are ahead of the driver do."""

    remote = True

    def __init__(self, seed, risk):
        self.chance, self.risk, self.size, self.losses = random.Random(seed), risk, 2, 0

    @property
    def workers(self):
        return self.size

    def place(self, worker, factory, *arguments):
        return factory(*pickle.loads(pickle.dumps(arguments)))

    def call(self, handle, method, *arguments):
        (future := super().call(handle, method, *arguments)).run()
        return future

    def result(self, future):
        if self.chance.random() < self.risk:
            self.losses += 1
            raise WorkerLostError("unplugged")
        return future.value

    def refresh(self, most=None, preparation=None):
        before = self.size
        if self.chance.random() < 0.2 or not self.size:
            self.size = self.chance.randrange(5)
        return self.size != before


def plan_for(name, **solver):
    return Solver(**solver).plan(read_chains(name, None, "auto")[0], seed=5)


def account(done):
    """All of a search that must not depend on where or when it ran."""
    book = done.ledger
    elites = [(elite.fold.tolist(), *elite[1:]) for elite in book.elites]
    return elites, [row._replace(cpu_seconds=0) for row in book.trace], book.migrations, book.evaluations


@pytest.mark.parametrize(("name", "topology"), [("fib21", "board"), ("harvard-1", "ring")])
def test_losses_and_newcomers_change_nothing(name, topology, monkeypatch):
    monkeypatch.setattr(search, "REVIEW_SECONDS", 0)
    monkeypatch.setattr(search, "CHECKPOINT_SECONDS", 0)
    plan, stop, losses = plan_for(name, topology=topology), Stop(epochs=32, at_bound=False), 0
    (calm := Search(plan, stop)).run(LocalRuntime())
    assert calm.ledger.migrations
    for seed in range(6):
        (troubled := Search(plan, stop)).run(runtime := Fickle(seed, risk=0.03))
        assert account(troubled) == account(calm)
        losses += runtime.losses
    assert losses > 6


def test_a_search_goes_on_from_any_checkpoint(tmp_path, monkeypatch):
    monkeypatch.setattr(search, "CHECKPOINT_SECONDS", 0)
    whole, store, saved = Search(plan_for("fib21"), Stop(epochs=30)), Store(tmp_path), []

    def save(searching):
        saved.append(str(len(saved)))
        Run(saved[-1], searching, store).checkpoint()

    whole.run(LocalRuntime(), save=save)
    for run_id in random.Random(0).sample(saved, 4):
        (resumed := Run.load(store, run_id).search).run(LocalRuntime())
        assert account(resumed) == account(whole)


def test_a_stop_while_workers_are_ahead_has_its_exact_snapshot():
    stopped = Search(plan_for("fib21"), Stop(epochs=99))
    stopped.run(Fickle(0, risk=0), watch=lambda searching: searching.ledger.epochs == 9)
    assert (stopped.reason, stopped.snapshot.epochs) == ("interrupted", 9)
    assert stopped.ledger.cpu_seconds > sum(stopped.ledger.island_seconds)


def test_a_search_that_always_loses_its_workers_gives_up():
    with pytest.raises(ray_fold.InputError, match="lost a worker 5 times"):
        Search(plan_for("fib21"), Stop(epochs=5)).run(Fickle(0, risk=1))


def test_map_gives_each_item_once_whatever_is_lost():
    runtime = Fickle(1, risk=0.1)
    assert sorted(runtime.map(abs, range(0, -200, -1))) == [(-number, number) for number in range(199, -1, -1)]
    assert runtime.losses
    with pytest.raises(ray_fold.InputError, match="lost its worker 5 times"):
        list(Fickle(1, risk=1).map(abs, [1]))


def test_history_is_bounded(monkeypatch):
    (whole := Search(plan_for("fib21"), Stop(epochs=30))).run(LocalRuntime())
    monkeypatch.setattr(ledger, "MOST_ROWS", 32)
    (cut := Search(plan_for("fib21"), Stop(epochs=30))).run(LocalRuntime())
    assert len(cut.ledger.trace) <= 32 < len(whole.ledger.trace)
    assert [row.energy for row in cut.ledger.trace[-8:]] == [row.energy for row in whole.ledger.trace[-8:]]


@pytest.mark.parametrize("seed", range(5))
def test_placement_comes_near_the_best_of_all(seed):
    chance, kinds = np.random.default_rng(seed), [0, 0, 0, 1, 1, 1, 2, 2, 2]
    costs, slowness = chance.uniform(0.7, 1.4, 3)[kinds], np.array([1, 1.3, 2.5])

    def longest(workers):
        return (np.bincount(workers, costs, 3) * slowness).max()

    def hosts():
        return [next(at for at, group in enumerate(balance.groups) if island in group) for island in range(9)]

    balance = Balance(list(map(str, kinds)), [0] * 9, workers=3)
    for _ in range(4):
        balance.improve(dict(enumerate(costs * slowness[hosts()])), price=0)
    assert longest(hosts()) < 1.12 * min(map(longest, itertools.product(range(3), repeat=9)))


@pytest.mark.parametrize(
    ("address", "message"),
    [("ray://head:10001", "ray job submit"), ("127.0.0.1:port", "write it as host:port"), (":6379", "host:port")],
)
def test_an_address_that_is_none_is_refused(address, message):
    with pytest.raises(ray_fold.InputError, match=message), open_runtime(address=address):
        pass
