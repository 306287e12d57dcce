import contextlib
import json
import signal

import pandas as pd
import pytest
from click.testing import CliRunner

import ray_fold
from ray_fold.api import session
from ray_fold.cli import main
from ray_fold.experiments import dispatch
from ray_fold.experiments.jobs import Failure, Job
from ray_fold.runtime import LocalRuntime, WorkerLostError
from ray_fold.store.store import Store
from tests.experiments.killing import stalling, started

FILE = """\
name = "pair"
seeds = 2
epochs = 6

[[problems]]
model = "ab2d"
inputs = ["fib8", "fib13"]

[solvers.colonies]
islands = "aco:2"

[solvers.mixed]
islands = "aco:1,ga:1"
set = { "aco.rho" = 0.65 }
"""
SMALL = {"name": "small", "problems": ["fib13"], "epochs": 5, "workers": 1}


@pytest.fixture
def file(tmp_path):
    (tmp_path / "pair.toml").write_text(FILE)
    return tmp_path / "pair.toml"


def run_file(file, **options):
    return ray_fold.run(file, workers=1, store=file.parent / "store", **options)


def energies(store):
    runs = pd.read_parquet(store / "runs")
    assert runs.run_id.is_unique
    return dict(zip(runs.run_id, runs.energy, strict=True))


def test_each_run_is_the_fold_of_the_same_options(file):
    result = run_file(file)
    assert (result.planned, result.ran, result.missing, len(result.runs)) == (8, 8, 0, 8)
    row = result.runs.to_pylist()[-1]
    assert (row["experiment"], row["solver"], row["name"], row["seed"]) == ("pair", "mixed", "fib13", 2)
    options = {"islands": "aco:1,ga:1", "set": "aco.rho=0.65", "epochs": 6, "seed": 2, "workers": 1}
    alone = ray_fold.fold("fib13", store=file.parent / "other", **options)
    assert (row["energy"], row["evaluations"]) == (alone.energy, alone.evaluations)
    assert "colonies" in result._repr_html_()


def test_running_again_does_only_what_is_missing(file):
    run_file(file)
    assert run_file(file).ran == 0
    assert run_file(file, seeds=3).ran == 4
    file.write_text(FILE + '[solvers.more]\nislands = "ga:1"\n')
    assert run_file(file).ran == 4
    assert len(energies(file.parent / "store")) == 16
    assert len(list((file.parent / "store").glob("*/*.parquet"))) == 4


def test_a_changed_solver_or_budget_is_never_pooled_with_the_old(file):
    run_file(file)
    file.write_text(FILE.replace("0.65", "0.7"))
    changed = run_file(file)
    assert (changed.ran, {row["solver"] for row in changed.summary}) == (4, {"colonies", "mixed#2"})
    assert {row["solver"] for row in run_file(file, epochs=3).summary} == {"colonies#2", "mixed#3"}
    file.write_text(FILE)
    assert run_file(file).ran == 0
    assert set(pd.read_parquet(file.parent / "store" / "runs").groupby("solver").solver_id.nunique()) == {1}


def test_a_dry_run_shows_the_plan_and_writes_nothing(file):
    done = CliRunner().invoke(main, ["run", str(file), "--dry-run", "--json", "--store", str(file.parent / "store")])
    assert [json.loads(line)["missing"] for line in done.stdout.splitlines()] == [2] * 4
    assert not (file.parent / "store").exists()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("seeds", "sedes", "Unknown option 'sedes'. Did you mean 'seeds'"),
        ("seeds = 2", "seeds = 0", "seeds cannot be 0"),
        ("seeds = 2", "seeds = 900000", "this one has 3,600,000"),
        ("epochs = 6", 'time = "soon"', "time cannot be 'soon'"),
        ('"fib13"', '"fib14"', r"problems\[0\]: 'fib14' is not"),
        ('"fib13"', "13", r"problems\[0\]: inputs cannot hold 13"),
        ("inputs", "input", r"problems\[0\]: .*input"),
        ("0.65", "6.5", "solvers.mixed: aco.rho cannot be 6.5"),
        ('islands = "aco:2"', 'island = "aco:2"', "solvers.colonies: Unknown option 'island'"),
        ('"aco:2"', '"hmcaco:2"', "solvers.colonies: hmcaco does not suit ab2d"),
        ("[solvers.colonies]", "[solvers]", "cannot be called 'islands'"),
        ("0.65 }", "0.65 }\ntime = 1", "solvers.mixed: time is for the whole experiment"),
        ("seeds = 2", "seeds = [4, 5]\nseed = 3", "seeds is a list"),
        ('"fib13"', r'"data\new.fasta"', "the backslash .* is an escape"),
        ("[solvers.mixed]", "[solvers.colonies]", "not valid TOML.*line 12"),
    ],
)
def test_an_error_names_its_key_before_anything_runs(file, old, new, message):
    file.write_text(FILE.replace(old, new))
    with pytest.raises(ray_fold.InputError, match=message):
        run_file(file)
    assert not (file.parent / "store").exists()


def test_a_file_from_windows_with_files_beside_it(tmp_path):
    (tmp_path / "chains.fasta").write_text(">one\nABBAB\n>one\nABBABA\n")
    (tmp_path / "tuned.toml").write_text('\ufeffalgorithm = "aco"\r\n[aco]\r\nrho = 0.5\r\n')
    text = '\ufeffepochs = 2\r\n\r\n[problems]\r\ninputs = "chains.fasta"\r\n[solvers.t]\r\nparams = "tuned.toml"\r\n'
    (tmp_path / "mine.toml").write_text(text)
    result = run_file(tmp_path / "mine.toml")
    assert (result.name, [row["name"] for row in result.summary]) == ("mine", ["one", "one#2"])
    assert json.loads(result.runs["parameters"][0].as_py())["aco"]["rho"] == 0.5


def test_a_failed_run_is_recorded_once_and_tried_again(tmp_path):
    broken = tmp_path / "broken"

    class Fragile(ray_fold.Algorithm):
        def advance(self, work):
            if broken.exists():
                raise ArithmeticError("snapped")
            self.record(self.model.relax(self.fresh(4), self.random))

    broken.touch()
    options = SMALL | {"solvers": {"a": {"islands": {Fragile: 1}}, "b": {"islands": "ga"}}, "store": tmp_path}
    for ran in (2, 1):
        result = ray_fold.run(**options)
        assert (result.ran, result.failed, [row["failed"] for row in result.summary]) == (ran, 1, [1, 0])
        [error] = pd.read_parquet(tmp_path / "runs").query("stop == 'failed'").error
        assert error.startswith("ArithmeticError: snapped (test_run.py, line")
    broken.unlink()
    assert ray_fold.run(**options).missing == 0
    assert pd.read_parquet(tmp_path / "runs").stop.tolist() == ["epochs"] * 2


def test_a_mended_solver_does_not_inherit_the_failures_and_both_are_reported(tmp_path):
    for body in ("1 / 0", "self.record(self.model.relax(self.fresh(4), self.random))"):
        source = f"import ray_fold\nclass Mine(ray_fold.Algorithm):\n    def advance(self, work): {body}"
        (tmp_path / "mine.py").write_text(source)
        result = ray_fold.run(**SMALL, solvers={"a": {"islands": f"{tmp_path}/mine.py:Mine"}}, store=tmp_path)
        [page] = ray_fold.write_report(tmp_path, tmp_path / "page.html")
        assert "ZeroDivisionError" in page.read_text()
    assert [(row["solver"], row["failed"]) for row in result.summary] == [("a#2", 0)]


def test_a_run_that_always_kills_its_worker_fails_alone():
    def work(job):
        if job.run_id == "b":
            raise SystemExit
        return job.run_id

    class Mortal(LocalRuntime):
        def wait(self, futures, seconds):
            return futures[:1]

        def result(self, future):
            try:
                return super().result(future)
            except SystemExit:
                raise WorkerLostError from None

    results = [
        result for _, result in dispatch.on_workers(Mortal(), work, [Job(name, None, None, {}) for name in "abc"])
    ]
    assert (results[0], type(results[1]), results[2]) == ("a", Failure, "c")


@pytest.mark.parametrize(("head_start", "starts"), [(600, 0), (1e-6, 1)])
def test_ray_starts_only_for_runs_that_outlast_the_head_start(file, tmp_path, monkeypatch, head_start, starts):
    run_file(file)
    opened = []
    monkeypatch.setattr(dispatch, "HEAD_START_SECONDS", head_start)
    monkeypatch.setattr(session, "usable_cores", lambda: 2)
    monkeypatch.setattr(session, "open_runtime", lambda *_: contextlib.nullcontext(opened.append(1) or LocalRuntime()))
    ray_fold.run(file, store=tmp_path / "unasked")
    assert (len(opened), energies(tmp_path / "unasked")) == (starts, energies(tmp_path / "store"))


def test_an_objective_is_told_from_another_of_the_same_name(tmp_path):
    def ran(centre):
        objective = ray_fold.Objective(lambda x: ((x - centre) ** 2).sum(axis=1), [(-5, 5)] * 2, batch=True)
        return ray_fold.run(**SMALL | {"problems": [objective]}, solvers={"ga": {"islands": "ga"}}, store=tmp_path).ran

    assert [ran(1), ran(1), ran(2)] == [1, 0, 1]
    assert ray_fold.write_report(tmp_path, tmp_path / "page.html")[0].read_text().count("<img") == 2


def test_a_second_command_on_the_same_experiment_is_refused(file):
    with Store(file.parent / "store").lock("experiment", "pair"):
        with pytest.raises(ray_fold.InputError, match="Another command"):
            run_file(file)
        assert run_file(file, name="other", seeds=1).ran == 4


def test_after_a_kill_and_a_sigterm_every_run_is_stored_once_and_unchanged(tmp_path):
    file, store = tmp_path / "long.toml", tmp_path / "store"
    file.write_text(f'seeds = 90\nepochs = 4\nproblems = ["fib13"]\n[solvers.a]\nislands = "{stalling(tmp_path)}"\n')

    def stored():
        return len(Store(store).read("runs"))

    with started("run", file, "--store", store, until=stored, stall_after=60):
        pass
    killed_at = stored()
    with started("run", file, "--store", store, until=lambda: stored() > killed_at, stall_after=20) as process:
        process.send_signal(signal.SIGTERM)
        assert (process.wait(), "Traceback" in process.stderr.read()) == (143, False)
    assert 0 < run_file(file).ran < 90 - killed_at
    ray_fold.run(file, workers=1, store=tmp_path / "whole")
    assert energies(store) == energies(tmp_path / "whole")
    for table in ("trace", "elites"):
        assert len(pd.read_parquet(store / table)) == len(pd.read_parquet(tmp_path / "whole" / table))


def test_on_ray_an_algorithm_reaches_the_workers_and_a_lost_one_costs_a_retry(tmp_path):
    fuse = tmp_path / "fuse"
    (tmp_path / "mortal.py").write_text(
        "import os\nfrom ray_fold.algorithms.ga import Genetic\n"
        "class Mortal(Genetic):\n"
        "    def start(self, given):\n"
        "        super().start(given)\n"
        f"        try: os.unlink({str(fuse)!r})\n"
        "        except FileNotFoundError: return\n"
        "        os._exit(1)\n"
    )
    options = SMALL | {"seeds": 8, "solvers": {"a": {"islands": f"{tmp_path}/mortal.py:Mortal:2"}}}
    ray_fold.run(**options, store=tmp_path / "here")
    fuse.touch()
    assert ray_fold.run(**options | {"workers": 2}, store=tmp_path / "ray").failed == 0
    assert not fuse.exists()
    assert energies(tmp_path / "ray") == energies(tmp_path / "here")
