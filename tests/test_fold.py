import json
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner

import ray_fold
from ray_fold.cli import main
from ray_fold.report.sketch import sketch
from tests import reference
from tests.reference import PUBLIC_DATA, needs_public_data


@pytest.fixture(autouse=True)
def _in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def command(line, status=0):
    outcome = CliRunner().invoke(main, shlex.split(line), catch_exceptions=False)
    assert outcome.exit_code == status, outcome.stderr
    return outcome


def folded(line):
    return [json.loads(each) for each in command(f"{line} --workers 1 --json").stdout.splitlines()]


def test_each_input_gets_a_line_of_json_and_a_row():
    results = folded("fold FIB13 '(HP)2PH2' MKVLAAGWTT --epochs 12 --seed 5")
    assert [(each["model"], each["best_known"]) for each in results] == [
        ("ab2d", -3.2941),
        ("hp2d", None),
        ("ab3d", None),
    ]
    stored = {row["run_id"]: row for row in pq.read_table("results/runs").to_pylist()}
    fields = [
        "name",
        "model",
        "sequence",
        "energy",
        "coordinates",
        "best_known",
        "best_known_status",
        "seed",
        "islands",
    ]
    for result in results:
        reference.assert_true(result)
        for field in [*fields, "stop", "epochs", "evaluations", "wall_seconds", "cpu_seconds"]:
            assert stored[result["run_id"]][field] == result[field]


def test_the_tables_tell_one_story():
    result = ray_fold.fold("fib21", epochs=25, seed=1, workers=1)
    tables = ray_fold.load()
    elites = tables.elites.to_pylist()
    assert [row["rank"] for row in elites] == list(range(1, len(elites) + 1))
    assert elites[0]["energy"] == result.energy == pytest.approx(min(tables.trace["energy"].to_pylist()), abs=1e-5)
    for row in elites:
        reference.assert_true(row | {"model": "ab2d", "sequence": result.sequence})
    assert max(tables.trace["evaluations"].to_pylist()) <= result.evaluations
    for table in ("runs", "trace", "elites", "migrations", "checkpoints"):
        assert pq.read_schema(f"results/{table}/{result.run_id}.parquet").metadata[b"ray_fold.format_version"] == b"1"


def test_a_store_of_a_later_format_is_refused():
    ray_fold.fold("HPPH", epochs=1, workers=1)
    pq.write_table(pa.table({"run_id": ["x"]}, metadata={"ray_fold.format_version": "99"}), "results/runs/x.parquet")
    with pytest.raises(ray_fold.InputError, match="format version 99"):
        ray_fold.load()["runs"]


def test_a_run_stopped_by_the_clock_is_replayed_by_its_command():
    [first] = folded("fold fib34 --time 200ms --set aco.preset=paper --set aco.rho=0.5 --topology ring")
    [again] = folded(first["replay"].removeprefix("ray-fold "))
    assert first["stop"] == "time"
    assert (again["coordinates"], again["evaluations"]) == (first["coordinates"], first["evaluations"])


@pytest.mark.parametrize(
    "budget, stop",
    [
        ("--target -3", "target"),
        ("--evaluations 5e4", "evaluations"),
        ("--patience 3", "patience"),
        ("--epochs 2 --time 1h", "epochs"),
    ],
)
def test_each_way_to_stop(budget, stop):
    assert folded(f"fold fib13 --seed 1 {budget}")[0]["stop"] == stop


def test_a_start_is_never_lost(tmp_path):
    [good] = folded("fold fib21 --seed 1 --target best")
    (tmp_path / "good.json").write_text(json.dumps(good))
    [result] = folded("fold fib21 --start good.json --islands metropolis --set metropolis.preset=paper --epochs 1")
    assert result["energy"] == pytest.approx(good["energy"], abs=1e-5)


def test_no_output_overwrites_an_input(tmp_path):
    folded("fold fib13 --epochs 1 --export mine.xyz --topology RING")
    before = (tmp_path / "mine.xyz").read_text()
    assert "is an input" in command("fold fib13 --start mine.xyz --export ./mine.xyz", status=2).stderr
    assert (tmp_path / "mine.xyz").read_text() == before


def test_a_line_that_is_not_toml_is_shown_with_what_an_editor_hides(tmp_path):
    (tmp_path / "tuned.toml").write_text("topology = “ring”\n", encoding="utf-8")
    assert r"\u201cring" in command("fold fib13 --params tuned.toml", status=2).stderr


def test_parameters_come_from_a_file_and_the_command_line_wins(tmp_path):
    (tmp_path / "tuned.toml").write_bytes(b"\xef\xbb\xbfislands = 'aco-afsa:2'\r\n[aco]\r\nrho = 0.5\r\nalpha = 2\r\n")
    folded("fold fib13 --epochs 1 --params tuned.toml --set aco.alpha=3")
    parameters = json.loads(ray_fold.load().runs["parameters"][0].as_py())
    assert (parameters["aco-afsa"]["rho"], parameters["aco-afsa"]["alpha"]) == (0.5, 3)


@pytest.mark.parametrize(
    "options, cause",
    [
        ("--model ab4d", "Did you mean 'ab3d'"),
        ("--algorithm acoo", "Did you mean 'aco'"),
        ("--algorithm hmcaco", "These do: aco, afsa"),
        ("--algorithm mine.py", "mine.py:MyAlgorithm"),
        ("--islands aco:0", "aco:2,afsa:2"),
        ("--islands aco --algorithm ga", "not both"),
        ("--set aco.rh=1", "Did you mean 'aco.rho'"),
        ("--set aco.rho=7", "aco.rho cannot be '7'"),
        ("--set rho=0.5", "aco.rho"),
        ("--algorithm ga --set aco.rho=0.5", "the islands are ga:8"),
        ("--topology star", "'board', 'ring' or 'none'"),
        ("--time soon", "30s"),
        ("--time 0", "greater than 0"),
        ("--seed -1", "seed"),
        ("--target lowest", "best or record"),
        ("--model hp2d --target best", "no best-known energy"),
        ("--params none.toml", "Cannot read none.toml"),
        ("--store /proc/results", "Cannot write to the store"),
        ("--store s3://key:se/cret@bucket/results", "may not hold a password"),
        ("--plot nowhere/fold.png", "no folder"),
        ("--export fold.doc", ".pdb or .xyz"),
    ],
)
def test_bad_options_are_refused_before_any_search(tmp_path, options, cause):
    outcome = command(f"fold fib13 --workers 1 {options}", status=2)
    assert cause in outcome.stderr
    assert outcome.stderr.count("\n") == 1
    assert not list(tmp_path.rglob("*.parquet"))


def test_the_text_names_the_model_and_the_store_and_warns_of_proteins(tmp_path):
    outcome = command("fold MKVLAAGWTT HPPH --epochs 3 --workers 1 --plot fold.svg --export fold.xyz")
    assert "not a predicted structure" in outcome.stderr
    assert all(text in outcome.stdout for text in ("ab3d", "hp2d", "in results, as run", "ray-fold fold HPPH"))
    assert sorted(path.name for path in tmp_path.glob("fold-*")) == [
        f"fold-{name}.{suffix}" for name in ("1-MKVLAAGWTT", "2-HPPH") for suffix in ("svg", "xyz")
    ]


def test_a_sketch_joins_the_residues():
    assert sketch("HPPH", np.array([[0, 0], [1, 0], [1, 1], [0, 1]]), True, 80) == "H---P\n    |\nh---P"


def test_names_stay_text_in_a_notebook(tmp_path):
    (tmp_path / "odd.fasta").write_text("><script>$x^$\nHPPH\n")
    assert "<script>" not in ray_fold.fold("odd.fasta", workers=1)._repr_html_()


def test_list_shows_models_parameters_and_benchmarks():
    records = [json.loads(line) for line in command("list --json").stdout.splitlines()]
    assert [sum(each["kind"] == kind for each in records) for kind in ("model", "benchmark")] == [8, 113]
    assert next(each for each in records if each["name"] == "hmcaco")["models"] == ["hp3d"]
    assert all(text in command("list").stdout for text in ("hp-triangular", "persistence", "harvard-10"))


def test_list_shows_what_is_named_and_a_users_own_algorithm():
    own = Path(__file__).parents[1] / "examples/differential_evolution.py"
    ours, theirs = map(json.loads, command(f"list algorithms ACO {own}:DE --json").stdout.splitlines())
    assert (ours["name"], theirs["name"]) == ("aco", "de")
    assert {"weight", "size"} <= {each["name"] for each in theirs["parameters"]}


def test_progress_in_a_notebook_is_one_line_that_is_rewritten(monkeypatch, capsys, recwarn):
    monkeypatch.setattr("rich.console._is_jupyter", lambda: True)
    monkeypatch.setattr("ray_fold.report.live.REFRESH_SECONDS", 0)
    ray_fold.fold("fib13", epochs=5, workers=1)
    _, progress = capsys.readouterr().err.split("\n")[-2:]
    assert "\rbest " in progress
    assert "\x1b" not in progress
    assert not recwarn


def test_help_loads_nothing_heavy():
    program = "import sys; from ray_fold.cli import main; main(['--help'], standalone_mode=False); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert not {"numba", "ray", "numpy", "pyarrow", "pydantic"} & set(loaded)


@needs_public_data
def test_the_independent_checker_passes_every_model():
    models = reference.AB_MODELS + reference.HP_MODELS
    lines = [command(f"fold fib21 --model {model} --epochs 8 --workers 1 --json").stdout for model in models]
    checker = [sys.executable, PUBLIC_DATA / "tools/check_fold.py"]
    assert subprocess.check_output(checker, input="".join(lines), text=True) == "8 verified, 0 wrong\n"
