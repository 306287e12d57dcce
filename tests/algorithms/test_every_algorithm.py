"""The promises that every algorithm keeps, on every model that it suits."""

import dataclasses
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from ray_fold.algorithms import ALGORITHMS, built_in
from ray_fold.api.options import Solver
from ray_fold.islands.mix import suits
from ray_fold.islands.search import Search
from ray_fold.islands.stopping import Stop
from ray_fold.models.problem import Chain
from ray_fold.models.registry import MODELS
from ray_fold.runtime import LocalRuntime
from tests import reference

PAIRS = [(name, model) for name in ALGORITHMS for model in MODELS if suits(built_in(name), model, MODELS[model].family)]
EACH_ONCE = list({(name, MODELS[model].family): (name, model) for name, model in PAIRS}.values())


def plan_for(algorithm, model, sequence="ABBABAABBBABAABAAB", preset="strong"):
    chain = Chain("test", model, reference.in_letters(model, sequence))
    return Solver(islands=f"{algorithm}:2", set={algorithm: {"preset": preset}}).plan(chain, seed=1)


def searched(plan, epochs, *earlier):
    search = Search(plan, Stop(epochs=epochs, at_bound=False), *earlier)
    search.run(LocalRuntime())
    return search


def assert_elites_are_true(search):
    chain, model = search.plan.problem, search.plan.model
    assert search.ledger.elites
    for elite in search.ledger.elites:
        true = reference.energy(chain.model, chain.sequence, model.coordinates(elite.fold))
        assert elite.energy == pytest.approx(true, rel=1e-9, abs=1e-9)


@pytest.mark.parametrize("preset", ["strong", "paper"])
@pytest.mark.parametrize("algorithm, model", PAIRS)
def test_it_improves_on_blind_folds_and_reports_true_energies(algorithm, model, preset):
    plan = plan_for(algorithm, model, preset=preset)
    search = searched(plan, 34)
    assert_elites_are_true(search)
    random = np.random.default_rng(0)
    assert search.ledger.best.energy < plan.model.score(plan.model.blind(20, random)).min()


@pytest.mark.parametrize("sequence", ["AA", "ABA", "BBBB", "AABAA"])
@pytest.mark.parametrize("algorithm, model", PAIRS)
def test_it_takes_the_shortest_chains(algorithm, model, sequence):
    assert_elites_are_true(searched(plan_for(algorithm, model, sequence), 14))


@pytest.mark.parametrize("algorithm, model", EACH_ONCE)
def test_it_takes_the_longest_chains(algorithm, model):
    plan = plan_for(algorithm, model, "ABBABAABBB" * 100)
    search = searched(dataclasses.replace(plan, islands=plan.islands[:1]), 2)
    assert len(plan.model.coordinates(search.ledger.best.fold)) == 1000
    assert search.ledger.best.energy < -50


@pytest.mark.parametrize("algorithm, model", EACH_ONCE)
def test_moving_its_state_to_another_process_changes_nothing(algorithm, model):
    whole, first = searched(plan_for(algorithm, model), 32), searched(plan_for(algorithm, model), 21)
    plan, ledger, snapshot = pickle.loads(pickle.dumps((first.plan, first.ledger, first.snapshot)))
    assert snapshot.epochs == 21
    moved = searched(plan, 32, ledger, snapshot)
    assert moved.ledger.evaluations == whole.ledger.evaluations
    assert [each.fold.tobytes() for each in moved.ledger.elites] == [
        each.fold.tobytes() for each in whole.ledger.elites
    ]


def test_rehearsal_leaves_nothing_to_compile_during_a_search():
    program = f"""
from unittest import mock
from tests.algorithms.test_every_algorithm import *
from ray_fold.islands.host import rehearse
from ray_fold.kernels import compiler
for algorithm, model in {EACH_ONCE}:
    plan = plan_for(algorithm, model, "ABBABAABBBABAABAABABBAAAB")
    rehearse(plan)
    with mock.patch.object(compiler, "_sealing", side_effect=AssertionError(algorithm + " loads a kernel late")):
        searched(plan, 36)
"""
    subprocess.run([sys.executable, "-c", program], cwd=Path(__file__).parents[2], check=True)
