import csv
import gzip
import itertools
from pathlib import Path

import gemmi
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ray_fold import InputError, water
from ray_fold.water.atoms import read_crystal
from ray_fold.water.descriptors import CLASSIC
from ray_fold.water.pairs import read_pairs
from tests.water.structures import crystal, line

DATA = Path(__file__).parents[3] / "shared" / "data"
needs_data = pytest.mark.skipif(not DATA.is_dir(), reason="needs the public structures")


def features(tmp_path, text):
    (path := tmp_path / "made.pdb").write_text(text)
    return water.features(path)


def test_the_eight_features_of_a_site_worked_out_by_hand(tmp_path):
    lines = [
        line("OD1", "ASP", "A", 1, (2.8, 0, 0), 10, altloc="A"),
        line("OD1", "ASP", "A", 1, (2.0, 2, 0), 99, altloc="B"),
        line("N", "PRO", "A", 2, (0, 3.0, 0), 20),
        line("SG", "CYS", "A", 3, (0, 0, 3.9), 40),
        line("NZ", "LYS", "A", 4, (0, -3.55, 0), 30),
        line("HZ1", "LYS", "A", 4, (0, -2.55, 0), 30),
        line("O", "HOH", "A", 10, (0, 0, 0), 15, occupancy=0.5),
        line("O", "DOD", "A", 11, (-3, 0, -1), 45),
        line("D1", "DOD", "A", 11, (-2, 0, -1), 45),
    ]
    first, second = features(tmp_path, "\n".join(lines))
    assert [first[name] for name in CLASSIC] == [15, 3, 1.306, 2, 1, 0.75, 20, 60]
    assert (first["first_shell"], second["first_shell"], second["ABVAL"], first["lattice_4"]) == (True, False, 0, None)


SITES = st.lists(st.tuples(st.sampled_from(["N", "CA", "H", "D1", "OG"]), st.sampled_from([" ", "AB"])), min_size=1)


@settings(derandomize=True, deadline=None, database=None, max_examples=30)
@given(st.lists(st.tuples(SITES.map(dict), st.booleans()), min_size=1, max_size=4))
def test_the_atoms_are_those_that_gemmi_keeps_of_the_first_conformation(tmp_path_factory, residues):
    sites = []
    for number, (atoms, mixed) in enumerate(residues, start=61):
        for name, altlocs in atoms.items():
            sites += [(name, "SER", number, altloc) for altloc in ("A" if mixed else altlocs)]
        sites += [(name, "THR", number, "B") for name in atoms if mixed]
    lines = [
        line(name, residue, "A", number, (place, 40, 4), 20, altloc=altloc)
        for place, (name, residue, number, altloc) in enumerate(sites)
    ]
    (path := tmp_path_factory.getbasetemp() / "any.pdb").write_text(crystal(0).replace("TER", "\n".join(lines)))
    structure = gemmi.read_structure(str(path))
    structure.remove_alternative_conformations()
    structure.remove_hydrogens()
    assert read_crystal(path).atoms.position.tolist() == [each.atom.pos.tolist() for each in structure[0].all()]


def test_crystal_contacts_are_those_of_the_expanded_lattice(tmp_path):
    waters = features(tmp_path, crystal(0).replace("21.000", "16.000"))
    cell, protein = waters.crystal.structure.cell, [each.atom.pos for each in waters.crystal.structure[0].all()][:240]
    mates = [
        cell.orthogonalize(gemmi.Fractional(*np.add(operation.apply_to_xyz(cell.fractionalize(at).tolist()), shift)))
        for operation, shift in itertools.product(gemmi.SpaceGroup("P 21").operations(), np.ndindex(4, 4, 4))
        for shift in [np.subtract(shift, 1)]
        if operation.triplet() != "x,y,z" or shift.any()
        for at in protein
    ]
    gaps = np.column_stack([waters[axis] for axis in "xyz"])[:, None] - [each.tolist() for each in mates]
    expected = (np.linalg.norm(gaps, axis=2) <= 8).sum(axis=1)
    assert expected.sum() > 100
    np.testing.assert_allclose(waters["lattice_8"] ** 2, expected)


@pytest.mark.parametrize("height", ["1.000", "4.000"])
def test_a_cell_that_cannot_hold_the_protein_gives_no_contacts(tmp_path, height):
    text = crystal(0, cell=f"CRYST1   60.000   30.000    {height}  90.00  90.00  90.00 P 1")
    assert np.isnan(features(tmp_path, text)["lattice_4"]).all()


def test_atoms_heaped_at_one_place_are_refused(tmp_path):
    heap = "\n".join(line("O", "HOH", "W", number, (0, 0, 0), number) for number in range(200))
    with pytest.raises(InputError, match="placeholders"):
        features(tmp_path, crystal(0) + heap)


@needs_data
def test_features_and_labels_agree_with_the_reference():
    with gzip.open(DATA / "waters" / "reference_features.csv.gz", "rt") as file:
        reference = list(csv.DictReader(file))
    for name, rows in itertools.groupby(reference, key=lambda row: row["free"]):
        ours = {(row["chain"], row["residue"]): row for row in water.features(DATA / "waters" / f"{name}.pdb.gz")}
        pairs = [(ours[row["chain"], row["residue"]][key], float(row[key])) for row in rows for key in CLASSIC]
        np.testing.assert_allclose(*np.transpose(pairs), atol=0.011)
    assert read_pairs(DATA / "waters" / "pairs.csv").conserved.tolist() == [
        row["conserved"] == "1" for row in reference
    ]


@needs_data
@pytest.mark.parametrize(("name", "count"), [("6rsa.pdb", 112), ("1GBT.cif", 117), ("1A8O.pdb", 88), ("1orc.pdb", 57)])
def test_awkward_files_give_their_waters(name, count):
    waters = water.predict(DATA / "awkward" / name)
    assert len(waters) == count
    assert not any("MSE" in ligand for ligand in waters.ligands)


@needs_data
@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("pdbRTER.pdb", "no usable B-factors"),
        ("1LCD.pdb", "no usable B-factors"),
        ("pdb1ejg.pdb", "no waters"),
        ("pdb1gdr.ent", "no waters"),
    ],
)
def test_awkward_files_name_their_fault(name, cause):
    with pytest.raises(InputError, match=cause):
        water.predict(DATA / "awkward" / name)
