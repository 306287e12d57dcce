import pickle
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

import ray_fold
from ray_fold.algorithms.external import adopt_algorithm, load_algorithm
from ray_fold.api.options import Solver
from ray_fold.models.chains import read_chains

EXAMPLE = Path(__file__).parents[2] / "examples" / "differential_evolution.py"
WALK = """
import ray_fold
from {helper} import shake

BATCH = 8

class RandomWalk(ray_fold.Algorithm):
    class Parameters(ray_fold.Algorithm.Parameters):
        hops: int = ray_fold.parameter(1, "moves", 1, 3)

    def advance(self, work):
        assert self.model.length == 13
        self.record(self.model.relax(shake(self.model, self.fresh(BATCH), self.random), self.random))
"""


@pytest.fixture
def walk(tmp_path):
    helper = f"helper_{tmp_path.name}"
    (tmp_path / f"{helper}.py").write_text("def shake(model, folds, random):\n    return model.perturb(folds, random)")
    (tmp_path / "My Walk.py").write_text(WALK.format(helper=helper))
    return tmp_path / "My Walk.py"


def test_the_example_is_short_and_finds_a_record(tmp_path):
    assert len(EXAMPLE.read_text().splitlines()) < 60
    options = {"target": "best", "epochs": 70, "seed": 1, "workers": 1, "store": tmp_path}
    result = ray_fold.fold("fib13", islands=f"{EXAMPLE}:DE:2", set="DE.weight=0.7", **options)
    assert (result.stop, result.islands) == ("target", "de:2")
    assert {f"{EXAMPLE}:DE:2", "de.weight=0.7"} <= set(shlex.split(result.replay))


def test_evaluations_are_counted_and_only_the_real_problem_is_seen(tmp_path):
    scored = []

    class Guess(ray_fold.Algorithm):
        relaxes = False

        def advance(self, work):
            scored.append(self.model.length)
            folds = self.fresh(10)
            self.record(ray_fold.Scored(folds, self.model.score(folds)))

    result = ray_fold.fold("fib13", islands={Guess: 1}, epochs=5, workers=1, store=tmp_path)
    assert set(scored) == {13}
    # The first island also scores one fold of its own.
    assert result.evaluations == 10 * len(scored) + 1


def test_a_plan_runs_in_a_process_that_cannot_see_the_files(walk):
    plan = Solver(islands=f"{walk}:RandomWalk", set="random-walk.hops=2").plan(read_chains("fib13")[0], 1)
    packed = pickle.dumps(plan)
    for file in walk.parent.glob("*.py"):
        file.unlink()
    script = (
        "import pickle, sys; [island] = pickle.load(sys.stdin.buffer).islands;"
        "print(island.parameters.hops, island.algorithm.advance.__globals__['shake'].__code__.co_names)"
    )
    done = subprocess.run([sys.executable, "-c", script], input=packed, capture_output=True, check=True)
    assert done.stdout.decode().strip() == "2 ('perturb',)"


def test_resume_loads_code_only_when_it_is_named_again_and_unchanged(walk, tmp_path):
    options, origin = {"workers": 1, "store": tmp_path / "store"}, f"{walk}:RandomWalk"
    whole = ray_fold.fold("fib13", islands=f"{origin},ga", epochs=24, seed=3, **options)
    half = ray_fold.fold("fib13", islands=f"{origin},ga", epochs=12, seed=3, **options)
    with pytest.raises(ray_fold.InputError, match="Name it again"):
        ray_fold.resume(half.run_id, epochs=24, **options)
    walk.write_bytes(("\ufeff# A comment changes nothing." + walk.read_text()).replace("\n", "\r\n").encode())
    resumed = ray_fold.resume(half.run_id, epochs=24, algorithm=origin, **options)
    assert (resumed.energy, resumed.evaluations) == (whole.energy, whole.evaluations)
    walk.write_text(walk.read_text().replace("BATCH = 8", "BATCH = 9"))
    with pytest.raises(ray_fold.InputError, match="has changed"):
        ray_fold.resume(half.run_id, epochs=30, algorithm=origin, **options)


def test_a_sweeps_files_find_the_class_after_their_folder_has_moved(tmp_path, monkeypatch):
    (tmp_path / "old").mkdir()
    monkeypatch.chdir(tmp_path / "old")
    Path("de.py").write_text(EXAMPLE.read_text())
    options = {"epochs": 2, "workers": 1}
    stored = ray_fold.sweep("de.py:DE:2", "fib13", trials=1, seeds=1, **options).params
    ray_fold.sweep("de.py:DE:2", "fib13", trials=1, seeds=1, out="tuned.toml", **options)
    monkeypatch.chdir(tmp_path)
    Path("old").rename("new")
    for file in (stored, "tuned.toml"):
        assert ray_fold.fold("fib13", params=Path("new", file), **options).islands == "de:2"


def test_the_digest_of_a_class_follows_what_it_uses():
    def digest(step="1", default="0.5", unrelated="0"):
        cell = {"__name__": "notebook", "ray_fold": ray_fold}
        exec(
            f"model = {unrelated}\n"
            f"def step(): return {step}\n"
            "class Mine(ray_fold.Algorithm):\n"
            "    class Parameters(ray_fold.Algorithm.Parameters):\n"
            f"        rate: float = {default}\n"
            "    def advance(self, work): return self.model, step()\n",
            cell,
        )
        unused = adopt_algorithm(cell["Mine"]).digest
        cell["Mine"].Parameters()
        assert adopt_algorithm(cell["Mine"]).digest == unused
        return unused

    assert digest() == digest() == digest(unrelated="1")
    assert len({digest(), digest(step="2"), digest(default="0.6")}) == 3


def test_a_module_is_found_in_the_current_folder_and_cannot_take_our_names(tmp_path, monkeypatch):
    (tmp_path / "lab_methods.py").write_text("import ray_fold\nclass GA(ray_fold.Algorithm):\n    advance = print\n")
    monkeypatch.chdir(tmp_path)
    assert load_algorithm("lab_methods:GA").name == "own-ga"


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("x = 1\n1 / 0", r"ZeroDivisionError.*mine.py, line 2"),
        ("class Mine(", "SyntaxError"),
        ("import ray_fold\nclass MINE(ray_fold.Algorithm): advance = print", "has no 'Mine'. Its algorithms are: MINE"),
        ("def Mine(): pass", "must be a subclass"),
        ("import ray_fold\nclass Mine(ray_fold.Population): pass", "has to define propose and select"),
    ],
)
def test_a_bad_file_is_explained(tmp_path, source, message):
    (tmp_path / "mine.py").write_text(source)
    with pytest.raises(ray_fold.InputError, match=message):
        ray_fold.fold("fib13", algorithm=f"{tmp_path}/mine.py:Mine", store=tmp_path)
