import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner

from ray_fold.cli import main
from ray_fold.secondary import predict

CHAINS = {"first": "MQIFVKTLTGKTITLEVEPSDTIENVKAKIQDKEGIPPDQQRLIFAGKQLEDGRTLSDYNIQKESTLHLVLRLRGG", "$\\x{": "MKV"}


@pytest.fixture(autouse=True)
def fasta(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in.fa").write_text("".join(f">{name} words\n{sequence}\n" for name, sequence in CHAINS.items()))


def run(*arguments, code=0):
    result = CliRunner().invoke(main, ["secondary", *arguments], catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result.stderr if code else result.stdout


def test_json():
    lines = run("predict", "in.fa", "--json", "--explain", "2").splitlines()
    for found, expected in zip(map(json.loads, lines), predict("in.fa"), strict=True):
        assert (found["sequence"], found["structure"]) == (CHAINS[found["name"]], expected.structure)
        assert found["confidence"] == pytest.approx(expected.probabilities.max(axis=1), abs=1e-4)
        assert found["probabilities"]["E"] == pytest.approx(expected.probabilities[:, 1], abs=1e-4)
        assert list(found["steps"]["2"].values())[-1] == pytest.approx(expected.probabilities[1], abs=1e-4)


def test_text_is_aligned():
    lines = run("predict", CHAINS["first"], "--explain", "26").splitlines()
    [expected] = predict(CHAINS["first"])
    rows = {
        label: "".join(line[18:] for line in lines if line.startswith(label))
        for label in ("sequence", "structure", "confidence")
    }
    assert (rows["sequence"], rows["structure"]) == (expected.sequence, expected.structure)
    assert rows["confidence"] == "".join(str(min(int(10 * value), 9)) for value in expected.confidence)
    assert lines[-2].split()[-4:] == [*(f"{value:.3f}" for value in expected.probabilities[25]), expected.structure[25]]


def test_ss2_has_coil_first():
    run("predict", CHAINS["first"], "--out", "out.ss2")
    assert Path("out.ss2").read_text().startswith("# PSIPRED VFORMAT")
    expected = predict(CHAINS["first"])[0].probabilities[:, [2, 0, 1]]
    assert np.loadtxt("out.ss2", usecols=(3, 4, 5)) == pytest.approx(expected, abs=6e-4)


def test_parquet_and_a_picture():
    run("predict", "in.fa", "--out", "out.parquet", "--plot", "out.png")
    table, expected = pq.read_table("out.parquet").to_pydict(), predict("in.fa")
    assert list(zip(table["name"], table["position"], table["residue"], strict=True)) == [
        (name, position, residue) for name, chain in CHAINS.items() for position, residue in enumerate(chain, start=1)
    ]
    assert table["chain"] == [1] * 76 + [2] * 3
    assert table["strand"] == [value for each in expected for value in each.probabilities[:, 1]]
    assert Path("out.png").read_bytes().startswith(b"\x89PNG")


def test_a_notebook_shows_names_as_text():
    assert "&gt;&lt;b&gt;  length 3" in predict("><b>\nMKV\n")._repr_html_()


def test_a_figure_shows_the_steps():
    [prediction] = predict("MKVLAAE", steps=True)
    helix = prediction.figure(explain=[3]).axes[1].lines[0].get_ydata()
    assert list(helix) == [step[2, 0] for step in prediction.steps.values()]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--out", "in.fa", "--format", "text"], "would destroy it"),
        (["ACGTACGTACGTTTGA", "--out", "old.txt"], "DNA"),
        (["--explain", "4", "--out", "old.txt"], "no residue 4"),
        (["--explain", "1", "--format", "ss2"], "text and JSON"),
        (["--format", "parquet"], "add --out"),
        (["--out", "out.xlsx"], "shows no format"),
        (["--out", "absent/out.txt"], "Cannot write"),
        (["--plot", "out.doc"], "must end in"),
        (["MKV"] * 40 + ["--plot", "out.png"], "at most 40"),
    ],
)
def test_a_refusal_leaves_every_file_as_it_was(arguments, message):
    Path("old.txt").write_text("kept")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert message in run("predict", "in.fa", *arguments, code=2)
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_evaluate():
    Path("table.csv").write_text("sequence;dssp3\nEAEMAE;HHHHCC\n")
    assert "66.7%" in run("evaluate", "table.csv", "--method", "chou-fasman")
    lines = run("evaluate", "table.csv", "--json").splitlines()
    assert [json.loads(line)["method"] for line in lines] == ["bayes", "mlp", "chou-fasman"]


def test_predicting_loads_nothing_heavy():
    script = "from ray_fold.cli import main; import sys; main(['secondary', 'predict', 'MKV'], standalone_mode=False)"
    check = "; assert not {'jax', 'ray', 'numba', 'scipy', 'pyarrow', 'matplotlib'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", script + check], check=True, capture_output=True)
