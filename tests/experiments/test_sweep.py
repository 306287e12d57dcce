import json
import runpy
import signal
import sys
from pathlib import Path

import duckdb
import optuna
import pandas as pd
import pytest
from click.testing import CliRunner
from moto.server import ThreadedMotoServer

import ray_fold
from ray_fold.algorithms import ALGORITHMS
from ray_fold.cli import main
from ray_fold.experiments.tuning.space import apportion
from ray_fold.store.store import Store
from tests.experiments.killing import stalling, started

QUICK = {"epochs": 3, "seeds": 1, "seed": 5, "workers": 1}
SWEEPS = Path(__file__).parents[2] / "sweeps"


class Dial(ray_fold.Algorithm):
    """It relaxes the more of its folds the higher its dial, and breaks at the very top."""

    relaxes = False

    class Parameters(ray_fold.Algorithm.Parameters):
        dial: float = ray_fold.parameter(0.0, "what matters", 0, 1)
        idle: int = ray_fold.parameter(3, "what does not", 1, 9)

    def advance(self, work):
        if self.parameters.dial > 0.97:
            raise OverflowError("too high")
        folds = self.fresh(16)
        relaxed = int(16 * self.parameters.dial**3)
        self.record(ray_fold.Scored(folds, self.model.score(folds)))
        if relaxed:
            self.record(self.model.relax(folds[:relaxed], self.random))


def trials_of(store):
    return Store(store).read("trials").to_pylist()


def test_a_sweep_finds_what_matters_and_shows_it_on_fresh_runs(tmp_path):
    options = QUICK | {"seeds": 6, "epochs": 14, "holdout": "ABBABBABABBABA", "store": tmp_path}
    result = ray_fold.sweep({Dial: 1}, "fib13", trials=20, **options)
    assert result.best_params["dial.dial"] > 0.5
    assert result.importance["dial.dial"] > result.importance["dial.idle"]
    assert result.interval[0] < result.tuned_score - result.default_score < result.interval[1] < 0
    assert result.holdout.interval[1] < 0
    trials, runs = pd.read_parquet(tmp_path / "trials"), pd.read_parquet(tmp_path / "trial_runs")
    assert trials.number.tolist() == list(range(20))
    assert trials.query("state == 'PRUNED'").runs.max() < 6 == trials.query("state == 'COMPLETE'").runs.min()
    assert not set(runs.query("phase == 'tuning'").seed) & set(runs.query("phase != 'tuning'").seed)
    assert set(runs.query("name != 'fib13'").phase) == {"holdout"}
    again = ray_fold.fold("fib13", epochs=1, workers=1, store=tmp_path, **result.solver)
    [used] = json.loads(ray_fold.load(tmp_path).runs["parameters"][0].as_py()).values()
    assert (again.islands, used["dial"]) == ("dial:1", result.best_params["dial.dial"])
    storage = optuna.storages.JournalStorage(optuna.storages.journal.JournalFileBackend(result.journal))
    assert optuna.load_study(study_name=result.study, storage=storage).best_params == result.best_params
    assert duckdb.sql(f"select tuned_score from '{tmp_path}/sweeps/*.parquet'").fetchall() == [(result.tuned_score,)]


@pytest.mark.parametrize("budget", [{"epochs": 4}, {"evaluations": 2000, "epochs": None}])
def test_a_large_population_buys_nothing_by_overdrawing(tmp_path, budget):
    grid = {"ga.size": [8, 512]}
    options = QUICK | budget | {"seeds": 4, "space": grid, "sampler": optuna.samplers.GridSampler(grid, seed=0)}
    assert ray_fold.sweep("ga:1", "fib21", trials=3, store=tmp_path, **options).trials == 3
    scores = {json.loads(row["parameters"])["ga.size"]: row["score"] for row in trials_of(tmp_path)}
    assert scores[8] < scores[512]


def test_a_grid_that_runs_out_ends_the_sweep_and_a_crash_ends_only_its_trial(tmp_path):
    grid = {"dial.dial": [0.2, 0.4, 0.6, 1.0]}
    sampler, pruner = optuna.samplers.GridSampler(grid, seed=0), optuna.pruners.NopPruner()
    result = ray_fold.sweep({Dial: 1}, "fib13", space=grid, sampler=sampler, pruner=pruner, store=tmp_path, **QUICK)
    [crashed] = [row for row in trials_of(tmp_path) if row["error"]]
    assert (result.trials, crashed["state"], crashed["parameters"]) == (5, "PRUNED", '{"dial.dial": 1.0}')


def test_the_command_writes_a_file_for_params_and_holds_what_is_set(tmp_path):
    out = tmp_path / "best.toml"
    words = "sweep aco fib13 --islands aco:1 --trials 5 --epochs 3 --seeds 1 --workers 1 --json --set aco.preset=paper"
    done = CliRunner().invoke(main, [*words.split(), "--set", "aco.rho=0.5", "--out", out, "--store", tmp_path])
    result = json.loads(done.stdout)
    assert {"best_params", "trials", "default_score", "tuned_score", "interval"} <= result.keys()
    assert "aco.rho" not in result["best_params"]
    assert json.loads(trials_of(tmp_path)[0]["parameters"])["aco.alpha"] == 2
    ray_fold.fold("fib13", params=out, epochs=1, workers=1, store=tmp_path)
    used = json.loads(ray_fold.load(tmp_path).runs["parameters"][0].as_py())["aco"]
    assert (used["rho"], used["relax"]) == (0.5, False)
    assert {key: used[key[4:]] for key in result["best_params"]} == result["best_params"]


def test_a_mix_keeps_its_number_of_islands(tmp_path):
    result = ray_fold.sweep("aco:2,ga:1", "fib13", trials=5, set="aco.rho=0.5", store=tmp_path, **QUICK)
    assert result.best_params.keys() == {"islands", "topology"}
    assert (
        ray_fold.fold("fib13", params=result.params, epochs=1, workers=1, store=tmp_path).islands
        == result.best_params["islands"]
    )
    assert apportion({"a": 6, "b": 2, "c": 0}, 4) == {"a": 3, "b": 1}
    assert apportion({"a": 0, "b": 0}, 4) == {"a": 2, "b": 2}


def test_an_objective_is_scored_without_a_known_minimum(tmp_path):
    objective = ray_fold.Objective(lambda x: 1e6 + (x**2).sum(axis=1), [(-5, 5)] * 6, batch=True)
    result = ray_fold.sweep("ga:1", objective, trials=3, store=tmp_path, **QUICK | {"epochs": 25, "seeds": 2})
    assert result.default_score == pytest.approx(-1, abs=0.2)


@pytest.mark.parametrize("name", ALGORITHMS)
def test_every_algorithm_has_a_space(name):
    assert ray_fold.search_space(name)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"space": {"aco.roh": (0, 1)}}, "Did you mean 'aco.rho'"),
        ({"space": {"rho": (0.5, 2)}}, "aco.rho cannot be 2"),
        ({"space": {"rho": (0.9, 0.1)}}, "space of aco.rho cannot be"),
        ({"space": {"rho": 0.5}}, "must be .low, high."),
        ({"space": {"rho": (0, 0.5)}, "set": "aco.rho=0.2"}, "nothing to tune"),
        ({"holdout": "ABBABBABABBAB"}, "also tuned on"),
        ({"trials": 0}, "trials cannot be 0"),
        ({"sampler": "tpe"}, "sampler cannot be"),
    ],
)
def test_a_bad_sweep_is_refused_before_it_starts(tmp_path, options, message):
    with pytest.raises(ray_fold.InputError, match=message):
        ray_fold.sweep("aco", "fib13", store=tmp_path / "store", **QUICK | options)
    assert not (tmp_path / "store").exists()


def test_a_changed_or_busy_sweep_is_refused_and_a_seeded_sampler_does_not_repeat(tmp_path):
    def sweep(**options):
        sampler = optuna.samplers.RandomSampler(seed=1)
        return ray_fold.sweep({Dial: 1}, "fib13", study="s", sampler=sampler, store=tmp_path, **QUICK | options)

    sweep(trials=3)
    for change, word in (({"epochs": 4}, "budget"), ({"seed": 6}, "seed"), ({"space": {"dial": (0, 0.5)}}, "space")):
        with pytest.raises(ray_fold.InputError, match=f"differs in its .*{word}"):
            sweep(trials=3, **change)
    with Store(tmp_path).lock("sweep", "s"), pytest.raises(ray_fold.InputError, match="Another command"):
        sweep(trials=5)
    assert sweep(trials=5, seed=None).seed == 5
    assert len({row["parameters"] for row in trials_of(tmp_path)}) == 5


def test_after_a_kill_and_ctrl_c_the_trials_are_those_of_an_unbroken_sweep(tmp_path):
    store, mix = tmp_path / "store", f"{stalling(tmp_path)}:1"
    words = ["sweep", mix, "fib13", "--trials", 21, "--epochs", 3, "--seeds", 4, "--seed", 5, "--store", store]

    def runs():
        return len(Store(store).read("trial_runs"))

    with started(*words, until=lambda: runs() >= 27, stall_after=27):
        pass
    with started(*words, until=lambda: runs() >= 57, stall_after=30) as process:
        process.send_signal(signal.SIGINT)
        assert (process.wait(), "is the best of 13" in process.stdout.read()) == (130, True)
    resumed, whole = (
        ray_fold.sweep(mix, "fib13", trials=21, store=each, **QUICK | {"seeds": 4})
        for each in (store, tmp_path / "whole")
    )
    assert (resumed.best_params, resumed.interval) == (whole.best_params, whole.interval)
    assert trials_of(store) == trials_of(tmp_path / "whole")
    assert runs() == len(Store(tmp_path / "whole").read("trial_runs"))


def test_a_sweep_and_an_experiment_resume_on_s3(monkeypatch):
    for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_EC2_METADATA_DISABLED"):
        monkeypatch.setenv(name, "true")
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    try:
        where = f"scheme=http&endpoint_override=127.0.0.1:{server.get_host_and_port()[1]}&region=us-east-1"
        store = f"s3://bucket/results?{where}&allow_bucket_creation=true"
        ray_fold.sweep({Dial: 1}, "fib13", trials=2, store=store, **QUICK)
        first = trials_of(store)
        assert ray_fold.sweep({Dial: 1}, "fib13", trials=4, store=store, **QUICK).trials == 4
        assert trials_of(store)[:2] == first
        options = {"name": "e", "problems": "fib13", "solvers": {"a": {"islands": "ga"}}, "epochs": 2, "workers": 1}
        assert [ray_fold.run(**options, seeds=seeds, store=store).ran for seeds in (2, 3)] == [2, 1]
    finally:
        server.stop()


@pytest.mark.parametrize("name", ["aco", "afsa", "ga"])
def test_the_driver_scripts_run(tmp_path, monkeypatch, capsys, name):
    real = ray_fold.sweep
    monkeypatch.setattr(ray_fold, "sweep", lambda *arguments, **options: real(*arguments, **options | QUICK))
    monkeypatch.setattr(sys, "argv", [name, "--trials", "2", "--store", str(tmp_path)])
    runpy.run_path(str(SWEEPS / f"{name}.py"), run_name="__main__")
    assert "is the best of 2" in capsys.readouterr().out


@pytest.mark.parametrize("file", sorted(SWEEPS.glob("*.toml")), ids=lambda file: file.stem)
def test_the_shipped_experiments_are_valid(tmp_path, file):
    assert ray_fold.run(file, dry_run=True, store=tmp_path).missing >= 60
