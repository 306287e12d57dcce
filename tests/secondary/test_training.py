"""JAX runs in processes of its own here, because a process with its threads cannot safely fork."""

import importlib.util
import itertools
import json
import subprocess
import sys

import numpy as np
import pyarrow.parquet as pq
import pytest

from ray_fold.errors import InputError
from ray_fold.secondary import evaluate, fitting, train
from ray_fold.secondary.model import Model

needs_jax = pytest.mark.skipif(importlib.util.find_spec("optax") is None, reason="needs the `secondary` extra")


@pytest.fixture
def tables(tmp_path):
    """Made-up chains in which the residue two places on decides the state."""
    generator = np.random.default_rng(0)
    for name, count in {"train": 200, "validation": 20, "test": 20}.items():
        chains = ["".join(generator.choice(list("EVP"), size=90)) for _ in range(count)]
        rows = [f"{chain},{chain[2:].translate(str.maketrans('EVP', 'HEC'))}CC\n" for chain in chains]
        (tmp_path / f"{name}.csv").write_text("sequence,dssp3\n" + "".join(rows))
    return tmp_path


def python(folder, *arguments):
    result = subprocess.run([sys.executable, *arguments], cwd=folder, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result


@needs_jax
def test_training_learns_a_rule_from_the_inputs_that_show_it(tables):
    options = "--inputs composition --inputs identity --epochs 8 --trial-epochs 3 --workers 1 --json"
    command = f"-m ray_fold secondary train train.csv --validation validation.csv --out weights.npz {options}"
    result = python(tables, *command.split())
    assert json.loads(result.stdout)["inputs"] == "identity"
    assert "trying composition" in result.stderr

    trials = pq.read_table(tables / "results" / "input_sets").to_pylist()
    assert [(trial["inputs"], trial["chosen"]) for trial in trials] == [("composition", False), ("identity", True)]
    bayes, mlp = evaluate(tables / "test.csv", methods=["bayes", "mlp"], weights=tables / "weights.npz")
    assert min(bayes.q3, mlp.q3) > 0.95
    weights = Model.load(tables / "weights.npz").arrays["bayes"]
    assert not weights["composition"].any()
    assert not weights["properties"].any()


@needs_jax
def test_a_fit_on_ray_equals_one_in_process(tables):
    script = """
import numpy as np
from ray_fold.runtime import open_runtime
from ray_fold.secondary.batches import lay_out
from ray_fold.secondary.chains import read_labelled
from ray_fold.secondary.fitting import Fitter

places = lay_out(read_labelled("train.csv"), np.random.default_rng(0))
for workers in (2, 1):
    with open_runtime(workers) as runtime:
        *_, last = Fitter(runtime, places, 2, 0).rounds("mlp", ["identity"], 5, None)
        np.savez(f"{workers}.npz", **last.weights)
"""
    python(tables, "-c", script)
    with np.load(tables / "1.npz") as alone, np.load(tables / "2.npz") as shared:
        assert alone["window.bias"].any()
        assert all(np.array_equal(alone[name], shared[name]) for name in alone)


@needs_jax
def test_an_interrupted_training_carries_on_to_the_same_weights(tables, monkeypatch):
    calls = itertools.count()

    def descend(job):
        """In place of JAX: a step that depends on all that a real one does."""
        if next(calls) == 16:
            raise KeyboardInterrupt
        _, weights, momenta, _, batches, rates = job[1]
        push = np.float32(batches[-1].codes.mean() * sum(rates) / 99 + sum(momenta) / 2)
        return {name: array + push / 99 for name, array in weights.items()}, [np.array(push)]

    def run(out, **options):
        options |= {"inputs": ["identity", "properties"], "epochs": 12, "trial_epochs": 6, "workers": 1}
        train("train.csv", validation="validation.csv", out=out, **options)

    monkeypatch.chdir(tables)
    monkeypatch.setattr(fitting, "_descend", descend)
    with pytest.raises(KeyboardInterrupt):
        run("resumed.npz")
    with pytest.raises(InputError, match="another table, seed or shards"):
        run("resumed.npz", seed=1)
    run("resumed.npz")
    so_far = next(calls)
    run("whole.npz")
    assert next(calls) - so_far == so_far
    assert [file.name for file in sorted(tables.glob("*.npz*"))] == ["resumed.npz", "whole.npz"]
    np.testing.assert_equal(Model.load("resumed.npz").arrays, Model.load("whole.npz").arrays)


@needs_jax
@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"epochs": 0}, "epochs cannot be 0"),
        ({"epoch": 3}, "Did you mean 'epochs'"),
        ({"inputs": "identity+colour"}, "Unknown input set 'colour'"),
        ({"validation": "train.csv"}, "in the validation table too"),
        ({"out": "train.csv"}, "would destroy it"),
        ({"out": "absent/weights.npz"}, "Cannot write"),
    ],
)
def test_mistakes_are_refused_before_any_work(tables, monkeypatch, options, message):
    monkeypatch.chdir(tables)
    with pytest.raises(InputError, match=message):
        train("train.csv", **{"validation": "validation.csv", "out": "weights.npz", "workers": 1} | options)


def test_the_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "optax", None)
    with pytest.raises(InputError, match=r"ray-fold\[secondary\]"):
        train("train.csv", validation="validation.csv", out="weights.npz")
