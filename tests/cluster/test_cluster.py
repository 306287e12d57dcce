"""The commands on a head and two nodes, which share neither a network namespace nor the user's files."""

import json
import shutil
import sys
from pathlib import Path

import pytest

import ray_fold
from tests.cluster.faults import Trials
from tests.cluster.machines import RAY_FOLD, finish, until
from tests.cluster.nodes import ADDRESS, HEAD, three_nodes

PACKAGE = Path(ray_fold.__file__).parent
EXPERIMENT = """
name = "own"
seeds = 3
epochs = 12
[[problems]]
inputs = ["fib13"]
[solvers.own]
islands = "evolution.py:DE"
[solvers.ours]
islands = "ga:1"
"""


@pytest.fixture(scope="module")
def running(namespaces, tmp_path_factory):
    with three_nodes(tmp_path_factory.mktemp("cluster")) as cluster:
        yield cluster


@pytest.fixture
def cluster(running):
    until(lambda: not running.actors())
    return running


@pytest.fixture(scope="module")
def trials(running):
    trials = Trials(running)
    assert trials.expected["migrations"]
    assert trials.undisturbed() == trials.expected
    return trials


@pytest.mark.parametrize("fault", ["island", "board", "node", "SIGKILL"])
def test_a_fault_changes_no_row(trials, fault):
    assert trials.struck(fault, seed=1) == trials.expected


def test_an_experiment_takes_the_users_file_to_the_nodes(cluster):
    home = cluster.head.home
    shutil.copy(PACKAGE.parent / "examples" / "differential_evolution.py", home / "evolution.py")
    (home / "own.toml").write_text(EXPERIMENT)
    cluster.nodes[0].run("test", "-e", home / "evolution.py", status=1)
    finish(cluster.command("run", "own.toml", "--store", "there"))
    ray_fold.run(home / "own.toml", workers=1, store=home / "here")
    there, here = (ray_fold.load(home / name).runs.sort_by("run_id") for name in ("there", "here"))
    assert len(there) == 6
    assert there["coordinates"] == here["coordinates"]


def test_a_sweep(cluster):
    words = ["sweep", "ga", "fib13", "--trials", 3, "--seeds", 2, "--evaluations", 20000, "--store", "swept", "--json"]
    assert json.loads(finish(cluster.command(*words))[0])["trials"] == 3


def test_a_caller_folds_alone_twice_and_then_on_the_cluster_and_keeps_its_settings(cluster):
    output, _ = cluster.head.run(sys.executable, Path(__file__).with_name("caller.py"), ADDRESS)
    assert output == "as it was\n"


@pytest.mark.parametrize(
    ("words", "variables", "message"),
    [
        (["--address", ADDRESS, "--workers", 3], {}, "has 2 free cores, and this needs 3"),
        (["--address", ADDRESS], {"RAY_AUTH_TOKEN": "another"}, "refused this command"),
        ([], {"RAY_ADDRESS": f"{HEAD}:6380"}, "No Ray cluster answers"),
    ],
)
def test_what_cannot_work_is_refused(cluster, words, variables, message):
    assert message in cluster.head.run(*RAY_FOLD, "fold", "fib13", *words, status=2, **variables)[1]


def test_other_code_on_a_node_is_refused(cluster):
    copy = shutil.copytree(PACKAGE, cluster.head.home / "edited" / "ray_fold")
    with (copy / "islands" / "board.py").open("a") as file:
        file.write("CAPACITY = 8\n")
    _, errors = finish(cluster.command("fold", "fib13", PYTHONPATH=str(copy.parent)), status=2)
    assert "but this command has ray-fold" in errors
