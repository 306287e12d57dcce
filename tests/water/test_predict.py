import csv
import json
import subprocess
import sys

import gemmi
import numpy as np
import pytest
from click.testing import CliRunner

from ray_fold import InputError, water
from ray_fold.cli import main
from ray_fold.water.model import SHIPPED
from tests.water.structures import crystal, line


@pytest.fixture
def bound(tmp_path):
    (path := tmp_path / "bound.pdb").write_text(crystal(0, bound=True))
    return path


def run(*words):
    return CliRunner().invoke(main, ["water", *map(str, words)])


@pytest.mark.parametrize("method", ["logistic", "knn", "bayes"])
def test_the_shipped_model_trusts_ordered_waters_and_leaves_outer_ones_unscored(tmp_path, method):
    (path := tmp_path / "free.pdb").write_text(crystal(0))
    *shell, outer = water.predict(path, method=method)
    assert outer["probability"] is None
    assert np.corrcoef([row["probability"] for row in shell], water.features(path)["BVAL"][:-1])[0, 1] < -0.6


def test_ligands_and_short_peptides_are_named_and_change_nothing(bound, tmp_path):
    text = bound.read_text()
    peptide = [
        line(name, "GLY", "P", n, (17 + 3.8 * n + x, 17, 17), 20)
        for n in (1, 2)
        for name, x in {"N": 0, "CA": 1.2, "C": 2.4}.items()
    ]
    bound.write_text(text + "\n".join([*peptide, "TER"]))
    (bare := tmp_path / "bare.pdb").write_text("\n".join(each for each in text.splitlines() if "LIG" not in each))
    assert list(water.predict(bound)) == list(water.predict(bare))
    assert water.features(bound)["ADN"].sum() > water.features(bare)["ADN"].sum()
    assert "Left out of the features: LIG A:300, GLY P:1, GLY P:2." in run("predict", bound).stderr


@pytest.mark.parametrize("name", ["LIG", "lig", "300", "A:300", "a/300", "LIG300", "LIG A:300", "A:LIG"])
def test_near_keeps_the_waters_round_a_ligand(bound, name):
    ligand = [each.atom.pos for each in gemmi.read_structure(str(bound))[0].all() if each.residue.name == "LIG"]
    expected = [
        row for row in water.predict(bound) if min(at.dist(gemmi.Position(*map(row.get, "xyz"))) for at in ligand) <= 4
    ]
    assert list(water.predict(bound, near=name, radius=4)) == expected != []


def test_saved_files_hold_the_probabilities(bound, tmp_path):
    files = [tmp_path / name for name in ("out.csv", "out.pdb", "out.cif")]
    result = run("predict", bound, "--json", *(f"--out={file}" for file in files))
    chances = [json.loads(each)["probability"] for each in result.stdout.splitlines()]
    assert [row["probability"] for row in csv.DictReader(files[0].read_text().splitlines())] == [
        str(each or "") for each in chances
    ]
    for file in files[1:]:
        written = [each.atom.b_iso for each in gemmi.read_structure(str(file))[0].all() if each.residue.is_water()]
        np.testing.assert_allclose(written, [each or -1 for each in chances], atol=0.006)
        assert "no usable B-factors" in run("predict", file).stderr


def test_bad_input_exits_2_and_spares_the_file(bound, tmp_path):
    before = bound.read_text()
    np.savez(tmp_path / "other.npz", names=np.array([print], object))
    with np.load(SHIPPED) as arrays:
        np.savez(tmp_path / "short.npz", **{**arrays, "knn.families": arrays["knn.families"][:9]})
    for words, cause in [
        (["--out", bound], "is an input"),
        (["--out", tmp_path / "out.txt"], "must end in"),
        (["--near", "BEN"], "Its ligands: LIG"),
        (["--radius", "nan"], "radius"),
        (["--model", tmp_path / "short.npz"], "not a model"),
        (["--model", bound], "not a model"),
        (["--model", tmp_path / "other.npz"], "not a model"),
    ]:
        result = run("predict", bound, *words)
        assert (result.exit_code, result.stdout) == (2, "") and cause in result.stderr
    assert bound.read_text() == before


def test_a_chain_name_stays_text(bound, tmp_path):
    bound.write_text(bound.read_text().replace("HOH A", "HOH =").replace("HOH = 200", "HOH < 200"))
    (waters := water.predict(bound)).save(tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text().splitlines()[1].startswith("'=,")
    assert "&lt;" in waters.table(["chain"]).html()


def test_without_gemmi_it_says_what_to_install(bound, monkeypatch):
    monkeypatch.setitem(sys.modules, "gemmi", None)
    with pytest.raises(InputError, match=r"ray-fold\[water\]"):
        water.predict(bound)


def test_predicting_loads_no_compiler(bound):
    script = "import sys, ray_fold; ray_fold.water.predict(sys.argv[1]); sys.exit('numba' in sys.modules)"
    subprocess.run([sys.executable, "-c", script, bound], check=True)
