import ctypes
import functools
import os
import shutil
import signal
import subprocess
import threading
import time

import numba
import numpy as np
import pytest
import scipy.optimize

import ray_fold
from ray_fold import Genes, InputError, Interrupted, Objective
from ray_fold.api.options import Solver
from ray_fold.islands.search import Search
from ray_fold.islands.stopping import Stop
from ray_fold.runtime import LocalRuntime, open_runtime

SHIFT = np.random.default_rng(0).uniform(-2, 2, 30)


@pytest.fixture
def minimize(tmp_path):
    return functools.partial(ray_fold.minimize, workers=1, seed=1, store=tmp_path)


def bowl(x):
    return float(((x - SHIFT[: len(x)]) ** 2).sum())


@numba.njit
def rastrigin(x):
    total = 0.0
    for index in range(len(x)):
        offset = x[index] - SHIFT[index]
        total += offset**2 + 10 - 10 * np.cos(2 * np.pi * offset)
    return total


@pytest.mark.parametrize("algorithm", ["ga", "aco", "afsa", "aco-afsa", "annealing", "tempering"])
def test_every_algorithm_finds_the_floor_of_a_rugged_function(minimize, algorithm):
    result = minimize(rastrigin, [(-5.12, 5.12)] * 30, algorithm=algorithm, target=1e-9, evaluations=2e6)
    assert result.stop == "target"
    assert result.value == rastrigin(result.x)
    np.testing.assert_allclose(result.x, SHIFT, atol=1e-5)


@pytest.mark.parametrize("algorithm", ["ga", "aco", "afsa", "aco-afsa", "annealing", "tempering"])
def test_plain_forms_beat_blind_search_and_count_every_call(minimize, algorithm):
    seen = []

    def counted(x):
        seen.append(x)
        return 1e6 * bowl(x)

    settings = {f"{algorithm}.preset": "paper"}
    result = minimize(counted, [(-5, 5)] * 8, islands=algorithm, set=settings, evaluations=4000)
    assert result.evaluations == len(seen)
    assert np.abs(seen).max() <= 5
    assert result.value < 1e6 * min(map(bowl, np.random.default_rng(0).uniform(-5, 5, (len(seen), 8))))


def test_a_minimum_on_the_bounds_is_scipys(minimize):
    bounds = [(-2, 0.5), (0.5, 2), (-1, 1), (3, 3), (-9, 9)]
    expected = scipy.optimize.minimize(scipy.optimize.rosen, [0, 1, 0, 3, 0], bounds=bounds, tol=1e-14)
    assert minimize(scipy.optimize.rosen, bounds, evaluations=8000).value <= expected.fun + 1e-8


@pytest.mark.parametrize(
    ("mutation", "crossover"), [("random", "one-point"), ("range", "two-point"), ("variance", "uniform")]
)
@pytest.mark.parametrize("by_group", [False, True])
def test_the_genetic_engine_on_groups_and_a_mask(minimize, mutation, crossover, by_group):
    def fitness(x):
        weights, counts, switches, mask = x[:4], x[4:6], x[6:9], x[9:]
        assert not weights[mask == 0].any() and (weights[mask == 1] >= 1).all() and (x[4:] % 1 == 0).all()
        return abs(weights - [2, 0, 1.5, 0]).sum() + abs(counts - [7, -3]).sum() + abs(switches - [1, 0, 1]).sum()

    groups = [
        Genes("weights", "real", 4, 1, 3, mutation_rate=0.2, mutation=mutation),
        Genes("counts", "integer", 2, -10, 10, mutation=mutation, crossover=crossover if by_group else None),
        Genes("switches", "boolean", 3),
    ]
    settings = {"ga": {"preset": "paper", "crossover": crossover, "by_group": by_group}}
    mask = Genes("mask", "boolean", 4, mutation_rate=0.05, crossover=crossover)
    genes = minimize(fitness, groups, mask=mask, islands="ga", set=settings, target=0.05, evaluations=20_000).genes
    np.testing.assert_allclose(genes["weights"], [2, 0, 1.5, 0], atol=0.05)
    assert genes["counts"].tolist() == [7, -3]
    assert genes["switches"].tolist() == [True, False, True]
    assert genes["mask"].tolist() == [True, False, True, False]


def test_mixed_kinds_are_relaxed_together(minimize):
    def mixed(x):
        return (x[0] - 0.25) ** 2 + abs(x[1] - 123_456) + (x[2] != 5) + 1 - np.cos(x[3] - 3) + x[4:].sum()

    space = [(0, 1), Genes("n", "integer", 1, 0, 10**6), Genes("c", "choice", 1, 1, 9)]
    space += [Genes("turn", "angle", 1, -np.pi, np.pi), Genes("off", "boolean", 20)]
    assert minimize(mixed, space, target=1e-9, evaluations=50_000).stop == "target"


def test_wide_differences_cross_plateaus_that_no_one_gene_leaves(minimize):
    turn = np.linalg.qr(np.random.default_rng(0).normal(size=(12, 12)))[0]
    result = minimize(lambda x: np.floor(bowl(turn @ x) * 20), [(-5, 5)] * 12, islands="ga", target=0, evaluations=6000)
    assert result.stop == "target"


def test_other_islands_join_once_the_first_has_had_its_head_start(minimize, tmp_path):
    options = {"islands": "ga,tempering", "topology": "none"}
    assert minimize(rastrigin, [(-5, 5)] * 30, epochs=11, **options).evaluations < 1100
    minimize(rastrigin, [(-5, 5)] * 30, evaluations=30_000, **options)
    assert set(ray_fold.load(tmp_path).trace["algorithm"].to_pylist()) == {"ga", "tempering"}


def test_a_batch_function_gets_rows(minimize):
    sizes = []

    def bowls(rows):
        sizes.append(len(rows))
        return ((rows - SHIFT) ** 2).sum(axis=1)

    assert minimize(bowls, np.tile([-5, 5], (30, 1)), batch=True, target=1e-9, evaluations=50_000).stop == "target"
    assert max(sizes) >= 30


@pytest.mark.parametrize("signature", [None, "float32(float64[:])"])
def test_numba_functions_of_other_types(minimize, signature):
    steps = numba.njit(signature)(lambda x: abs(int(x[0]) - 40))
    assert int(minimize(steps, [(0, 100)], target=0, evaluations=5000).x[0]) == 40


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    if not shutil.which("cc"):
        pytest.skip("needs a C compiler")
    path = tmp_path_factory.mktemp("c") / "bowl.so"
    source = "double bowl(const double *x, int n) { double s = 0; while (n--) s += (x[n] - n) * (x[n] - n); return s; }"
    subprocess.run(["cc", "-shared", "-fPIC", "-xc", "-o", path, "-"], input=source, text=True, check=True)
    return str(path)


def test_a_c_function_and_its_declaration(minimize, library):
    function = ctypes.CDLL(library).bowl
    with pytest.raises(InputError, match="restype"):
        minimize(function, [(-5, 5)] * 4)
    function.restype = ctypes.c_double
    np.testing.assert_allclose(minimize(function, [(-5, 5)] * 4, target=1e-12).x, range(4), atol=1e-5)


def test_workers_give_the_same_result_and_the_functions_own_error(library):
    def searched(function, runtime):
        search = Search(Solver().plan(Objective(function, [(-5, 5)] * 9), seed=1), Stop(epochs=17))
        search.run(runtime)
        return search.ledger.best.fold.tolist(), search.ledger.evaluations

    native = ctypes.CDLL(library).bowl
    native.restype = ctypes.c_double
    with open_runtime(2) as runtime:
        for function in (native, rastrigin, lambda x: np.sin(9 * x).sum()):
            assert searched(function, runtime) == searched(function, LocalRuntime())
        with pytest.raises(ZeroDivisionError) as caught:
            searched(lambda x: 1 / int(x[0] > 0), runtime)
    assert "int(x[0] > 0)" in str(caught.value.__cause__)


def test_a_function_that_cannot_travel_stays_here(minimize):
    lock = threading.Lock()
    assert minimize(lambda x: bowl(x) + lock.locked(), [(-5, 5)], workers=None, target=1e-9).stop == "target"
    with pytest.raises(InputError, match="cannot be sent to workers"):
        minimize(lambda x: lock.locked(), [(-5, 5)], workers=2)


def test_an_error_keeps_its_traceback_and_what_was_found(minimize, tmp_path):
    values = []

    def fragile(x):
        if len(values) == 900:
            raise OSError("disk full")
        values.append(bowl(x))
        return values[-1]

    with pytest.raises(OSError, match="disk full") as caught:
        minimize(fragile, [(-5, 5)] * 3)
    assert caught.traceback[-1].name == "fragile"
    [row] = ray_fold.load(tmp_path).runs.to_pylist()
    assert (row["stop"], row["sequence"], row["model"]) == ("failed", "", "objective")
    assert row["energy"] == bowl(np.array(row["coordinates"][0])) < 1e-6


def test_a_numba_function_raises_too(minimize):
    with pytest.raises(ZeroDivisionError):
        minimize(numba.njit(lambda x: 1.0 / (x[0] > -4)), [(-5, 5)], evaluations=10_000)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("algorithm", ["ga", "aco-afsa", "annealing", "tempering"])
def test_nan_counts_as_worst(minimize, algorithm):
    result = minimize(lambda x: bowl(x) if x[0] > 0 else np.nan, [(-9, 1)] * 2, islands=algorithm, evaluations=3000)
    assert result.value < 1e-6
    with pytest.raises(InputError, match="NaN or infinity at all"):
        minimize(lambda x: np.nan, [(0, 1)], islands=algorithm, evaluations=300)


@pytest.mark.parametrize("settings", [{}, {"algorithm": "tempering"}, {"set": "ga.preset=paper"}])
def test_a_slow_function_is_not_called_far_past_the_time_limit(minimize, settings):
    calls = []
    result = minimize(lambda x: calls.append(time.sleep(0.05)) or bowl(x), [(-5, 5)] * 30, time=0.2, **settings)
    assert (result.stop, result.value) == ("time", bowl(result.x))
    assert len(calls) <= 7


def test_ctrl_c_ends_a_batch_and_the_name_resumes_it(minimize):
    calls, stop_at = [], [400]

    def wavy(x):
        calls.append(x)
        if len(calls) == stop_at[0]:
            os.kill(os.getpid(), signal.SIGINT)
            time.sleep(0.1)
        return np.sin(9 * x).sum() + bowl(x)

    run = functools.partial(minimize, wavy, [(-5, 5)] * 6, epochs=45)
    with pytest.raises(Interrupted) as caught:
        run(name="wavy")
    assert (len(calls), caught.value.result.stop) == (400, "interrupted")
    resumed, straight = run(name="wavy"), run()
    assert (resumed.x.tolist(), resumed.evaluations) == (straight.x.tolist(), straight.evaluations)
    assert len(calls) < 2 * straight.evaluations + 60


def test_a_name_resumes_only_the_same_problem(minimize, tmp_path):
    minimize(bowl, [(-5, 5)] * 2, epochs=3, name="mine")
    with pytest.raises(InputError, match="another objective"):
        minimize(lambda x: bowl(x) + 1, [(-5, 5)] * 2, epochs=5, name="mine")
    with pytest.raises(InputError, match="other genes"):
        minimize(bowl, [(-5, 6)] * 2, epochs=5, name="mine")
    with pytest.raises(InputError, match="one of minimize"):
        ray_fold.resume("mine", store=tmp_path)


def test_start_is_scored_first_and_a_function_may_spoil_its_argument(minimize):
    def spoiler(x):
        x -= SHIFT[:2]
        return x @ x

    assert minimize(spoiler, [(-5, 5)] * 2, start=SHIFT[:2], epochs=1).x.tolist() == SHIFT[:2].tolist()


@pytest.mark.parametrize(
    ("function", "space", "options", "cause"),
    [
        (3, [(0, 1)], {}, "must be a function"),
        (bowl, [], {}, "0 genes"),
        (bowl, (0, 1), {}, "pairs"),
        (bowl, [(1, 0)], {}, "low bound under"),
        (bowl, [(0, None)], {}, "finite"),
        (bowl, [(0, np.inf)], {}, "finite"),
        (bowl, [(0, 1)] * 10_001, {}, "10,000"),
        (bowl, [Genes("n", "integer", 2, 0, 2.5)], {}, "whole bounds"),
        (bowl, [Genes("n", "int", 2)], {}, "Did you mean 'integer'"),
        (bowl, [Genes("n", "real", 2, mutation_rate=5)], {}, "mutation rate"),
        (bowl, [Genes("n", "real", 2)] * 2, {}, "named 'n'"),
        (bowl, [(0, 1)], {"mask": Genes("m", "boolean", 2)}, "at most 1"),
        (bowl, [(0, 1)], {"start": [2]}, "not among its values"),
        (bowl, [(0, 1)], {"start": [0, 0]}, "shape"),
        (bowl, [(0, 1)], {"algorithm": "basin-hopping"}, "does not suit"),
        (lambda x: None, [(0, 1)], {}, "returned None"),
        (lambda x: x, [(0, 1)] * 2, {}, "one real number"),
        (lambda rows: rows.sum(), [(0, 1)], {"batch": True}, "for each of its"),
    ],
)
def test_bad_input_names_its_cause(minimize, function, space, options, cause):
    with pytest.raises(InputError, match=cause):
        minimize(function, space, **options)


def test_objectives_in_experiments_and_sweeps(tmp_path):
    problems = [Objective(rastrigin, [(-5, 5)] * 4), Objective(lambda x: bowl(x) + 3, [(-5, 5)] * 2, name="bowl")]
    shared = {"evaluations": 1500, "seeds": 2, "workers": 1, "store": tmp_path}
    solvers = {"genetic": {"islands": "ga"}, "swarms": {"islands": "aco-afsa"}}
    for _ in range(2):
        ray_fold.run(name="mine", problems=[{"inputs": problems}], solvers=solvers, **shared)
    runs = ray_fold.load(tmp_path).runs.to_pylist()
    assert len(runs) == 8
    assert [row["energy"] for row in runs if row["name"] == "bowl"] == pytest.approx([3] * 4)
    tuned = ray_fold.sweep("ga", problems, trials=3, **shared | {"evaluations": 200})
    assert np.isfinite([tuned.default_score, tuned.tuned_score]).all()
