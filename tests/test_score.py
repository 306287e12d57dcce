import json
from pathlib import Path

import gemmi
import numpy as np
import pandas
import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import pdist

import ray_fold
from ray_fold.cli import main
from ray_fold.models.fold_files import read_folds
from tests import reference
from tests.reference import AB_MODELS, HP_MODELS
from tests.water.structures import line as atom_line


@pytest.fixture
def score(tmp_path):
    def run(text, **options):
        (tmp_path / "fold.txt").write_bytes(text.encode())
        [result] = ray_fold.score(tmp_path / "fold.txt", **options)
        reference.assert_true(result)
        return result.energy

    return run


@pytest.mark.parametrize("model", AB_MODELS + HP_MODELS)
def test_our_json_and_exports_score_as_they_were_found(tmp_path, score, model):
    found = ray_fold.fold("ABBABAABBBABAAB", model=model, islands="ga", epochs=12, seed=0, workers=1, store=tmp_path)
    assert score(json.dumps(found.to_dict(), indent=2)) == pytest.approx(found.energy, abs=1e-9)
    for suffix, rounding in (("xyz", 1e-6), ("pdb", 5e-3)):
        found.export(tmp_path / f"fold.{suffix}")
        assert score((tmp_path / f"fold.{suffix}").read_text()) == pytest.approx(found.energy, abs=rounding)

    [chain] = gemmi.read_structure(str(tmp_path / "fold.pdb"))[0]
    atoms = np.array([residue["CA"][0].pos.tolist() for residue in chain])
    np.testing.assert_allclose(np.linalg.norm(np.diff(atoms, axis=0), axis=1), [3.8] * 14, atol=2e-3)


@pytest.mark.parametrize(
    "text, options",
    [
        ("0 0\n1 0\n1 1\n0 1\n", {}),
        ("\ufeffA square\r\nx,y,z\r\n0,0,0\r\n1,0,0\r\n\r\n1,1,0\r\n0,1,0\r\n", {}),
        ("x;y\n0,5;0\n1,5;0\n1,5;1\n0,5;1\n", {}),
        ("[[0, 0], [3.8, 0], [3.8, 3.8], [0, 3.8]]", {}),
        ("n,y,x,note\n1,0,0,first\n2,0,1,\n3,1,1,\n4,1,0,last\n", {}),
        ("No.,X (Å),Y (Å),z\n1,0,0,\n2,3.8,0,\n3,3.8,3.8,\n4,0,3.8,\n", {}),
        ('"x" "y"\n"1" 0 0\n"2" 1 0\n"3" 1 1\n"4" 0 1\n', {}),
        ("Fold 1\nH 0 0\nP 1 0\nP 1 1\nH 0 1\n", {}),
        ("0,5\t0\n1,5\t0\n1,5\t1\n0,5\t1\n", {}),
        ("[0,0; 1,0; 1,1; 0,1]", {}),
        ('{"Moves": ["R", "U", "L"], "angles": null}', {}),
        ("rul\n", {}),
        ("E N W", {}),
        ("LL", {}),
        ("FRR", {"notation": "relative"}),
    ],
)
def test_each_way_to_write_a_lattice_fold(score, text, options):
    assert score(text, sequence="HPPH", **options) == -1


def test_angles_in_radians_and_degrees(score):
    """Stillinger's table gives AAA a bend of 0.61866 π."""
    assert score(f"{0.61866 * np.pi}", sequence="AAA") == pytest.approx(-0.65821, abs=1e-5)
    assert score(f"{0.61866 * 180}", sequence="AAA") == pytest.approx(-0.65821, abs=1e-5)
    assert score("2", sequence="AAA", notation="degrees") == pytest.approx(score(f"{np.radians(2)}", sequence="AAA"))


@pytest.mark.parametrize(
    "text, sequence, cause",
    [
        ("0 0\n1 0\n1 1\n0 1\n", None, "--sequence"),
        ("0 0\n1 0\n1 2\n0 2\n", "HPPH", "from residue 2 to 3"),
        ("0 0\n1 0\n0 0\n0 1\n", "HPPH", "overlap"),
        ("0 0\n1 0\n0 0\n0 1\n", "ABBA", "same place"),
        ("0 0\n1 0\n1 1\n", "HPPH", "4 residues"),
        ("0 0 0\n1 0 0\n1 0 1\n0 0 1\n", "HPPH", "leaves the plane"),
        ("0 0\n1 0\noops 1\n0 1\n", "HPPH", "oops"),
        ('{"sequence": "HPPH", "coordinates": [[0, 0], [1], [1, 1], [0, NaN]]}', None, "must be numbers"),
        ('{"sequence": "HPPH"', None, "not valid JSON"),
        ("", "HPPH", "no fold"),
        ('{"sequence": null, "moves": "RUL"}', None, "--sequence"),
        ('# mine\n{"moves": "RUL"}', "HPPH", "not valid JSON"),
        ("1,25\n1,5\n", "ABBA", "decimals with a point"),
        ("1.0 0.5\n1.1 0.6\n1.2\n", "MKVLW", "two columns"),
        ("3\n\nC 0 0 0\nC 1 0 0\n", "HPH", "announces 3"),
    ],
)
def test_a_bad_fold_names_its_cause(score, text, sequence, cause):
    with pytest.raises(ray_fold.InputError, match=cause):
        score(text, sequence=sequence)


def test_a_wrong_stated_energy_is_corrected_and_pointed_out(tmp_path):
    fold = {"model": "hp2d", "sequence": "HPPH", "energy": -5, "coordinates": [[0, 0], [1, 0], [1, 1], [0, 1]]}
    (tmp_path / "fold.json").write_text(json.dumps(fold))
    outcome = CliRunner().invoke(main, ["score", str(tmp_path / "fold.json"), "--json"])
    assert json.loads(outcome.stdout)["energy"] == -1
    assert "stated -5" in outcome.stderr


@settings(derandomize=True, deadline=None, database=None)
@given(st.text('01.-e ,;\n[]{}":RLUDx', max_size=24), st.sampled_from(["HPPH", "ABA"]))
def test_any_text_is_a_true_fold_or_a_message(tmp_path_factory, text, sequence):
    (path := tmp_path_factory.getbasetemp() / "any.txt").write_text(text)
    try:
        folds = ray_fold.score(path, sequence=sequence)
    except ray_fold.InputError:
        return
    for fold in folds:
        reference.assert_true(fold)


@settings(derandomize=True, deadline=None, database=None, max_examples=40)
@given(st.lists(st.floats(-1.5, 1.5), min_size=1, max_size=6), st.sampled_from([1, 3.8]), st.data())
def test_a_fold_reads_as_other_programs_wrote_it(tmp_path_factory, turns, unit, data):
    headings = np.cumsum([0.3, *turns])
    points = np.vstack([[0, 0, 0], np.column_stack([np.cos(headings), np.sin(headings), 0 * headings]).cumsum(axis=0)])
    scaled, sequence = points * unit + [7, -2, 0], ("AB" * 4)[: len(points)]
    beads = [atom_line("CA", "GLY", "A", place, point * 3.8, 0) + "\n" for place, point in enumerate(points, 1)]
    structure = gemmi.read_pdb_string("".join(beads))
    table = pandas.DataFrame(scaled, columns=data.draw(st.sampled_from([None, [*"xyz"]])))
    separator, decimal = data.draw(st.sampled_from([",.", ";,", "\t,", "\t.", " ."]))
    texts = [
        table.to_csv(sep=separator, decimal=decimal, index=data.draw(st.booleans())),
        repr(scaled[:, :2]),
        json.dumps({"coordinates": scaled.tolist()}, indent=data.draw(st.sampled_from([None, 1]))),
        "\n".join(map(repr, turns)),
        f"{len(points)}\n\n" + "".join(f"C {x} {y} {z}\n" for x, y, z in scaled),
        structure.make_pdb_string(),
    ]
    for text in texts:
        (path := tmp_path_factory.getbasetemp() / "written.txt").write_text(text)
        [fold] = read_folds(path, sequence)
        np.testing.assert_allclose(pdist(fold.coordinates), pdist(points), atol=1e-3, err_msg=text)


@pytest.mark.parametrize("suffix", ["pdb", "xyz"])
def test_joined_exports_are_a_fold_each(tmp_path, suffix):
    (tmp_path / "two.json").write_text('{"sequence": "HPPH", "moves": "RUL"} {"sequence": "ABA", "angles": [1]}')
    folds = ray_fold.score(tmp_path / "two.json", export=tmp_path / f"out.{suffix}")
    (tmp_path / "joined").write_text("".join(file.read_text() for file in sorted(tmp_path.glob("out-*"))))
    again = ray_fold.score(tmp_path / "joined")
    assert [(each.model, each.sequence) for each in again] == [("hp2d", "HPPH"), ("ab2d", "ABA")]
    assert [each.energy for each in again] == pytest.approx([each.energy for each in folds], abs=1e-3)


def test_an_export_never_replaces_the_file_that_is_scored(tmp_path):
    (path := tmp_path / "fold.xyz").write_text(text := "2\nmine\nC 0 0 0\nC 1 0 0\n")
    with pytest.raises(ray_fold.InputError, match="is an input"):
        ray_fold.score(path, sequence="HH", export=path)
    assert path.read_text() == text


def test_the_records_have_their_energies_and_lie_below_the_catalogue():
    path = Path(__file__).parents[1] / "records/folds.jsonl"
    for line, scored in zip(path.read_text().splitlines(), ray_fold.score(path), strict=True):
        reference.assert_true(json.loads(line))
        assert scored.gap <= -0.001
