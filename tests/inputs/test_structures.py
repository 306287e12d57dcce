import gzip
import sys
from pathlib import Path

import pytest

from ray_fold.errors import InputError
from ray_fold.inputs.residues import Record
from ray_fold.inputs.structures import is_structure, protein_chains, read_structure

pytest.importorskip("gemmi")

AWKWARD = Path(__file__).parents[3] / "shared" / "data" / "awkward"


def atoms(residues, chain="A", ending=lambda number: "           C"):
    return "".join(
        f"ATOM  {number:5}  CA  {residue:>3} {chain}{number:4}    {3.8 * number:8.3f}   0.000   0.000  1.00 20.00"
        f"{ending(number)}\n"
        for number, residue in enumerate(residues.split(), start=1)
    )


def test_structures_are_known_by_their_names():
    assert all(map(is_structure, ["a.pdb", "A.PDB", "pdb1crn.ent.gz", "x/a.cif.gz", "a.mmcif", "a.pdb1"]))
    assert not any(map(is_structure, ["a.fasta", "a.gz", "pdb", "a.pdb.txt"]))


def test_chains_read_the_same_in_every_format(tmp_path):
    text = atoms("MSE LYS VAL GLY") + "TER\n" + atoms("TRP UNK ALA", "B")
    (tmp_path / "toy.pdb").write_text(text)
    (tmp_path / "toy.ent.gz").write_bytes(gzip.compress(("\ufeff" + text.replace("\n", "\r\n")).encode()))
    read_structure(tmp_path / "toy.pdb").make_mmcif_document().write_file(str(tmp_path / "toy.cif"))
    for name in ("toy.pdb", "toy.ent.gz", "toy.cif"):
        assert protein_chains(tmp_path / name) == [Record("toy_A", "MKVG"), Record("toy_B", "WXA")]


def test_the_declared_sequence_includes_unresolved_residues(tmp_path):
    (tmp_path / "toy.pdb").write_text("SEQRES   1 A    5  MET LYS VAL GLY HIS\n" + atoms("MET LYS VAL"))
    assert protein_chains(tmp_path / "toy.pdb") == [Record("toy_A", "MKVGH")]


def test_line_numbers_in_the_last_columns_are_not_charges(tmp_path):
    (tmp_path / "old.ent").write_text(atoms("MET LYS VAL", " ", lambda number: f"      1OLD{number + 188:4}"))
    assert protein_chains(tmp_path / "old.ent") == [Record("old_1", "MKV")]


def test_unnamed_chains_end_at_ter(tmp_path):
    (tmp_path / "md.pdb").write_text(atoms("MET LYS VAL", " ") + "TER\n" + atoms("MET TRP ALA", " "))
    assert protein_chains(tmp_path / "md.pdb") == [Record("md_1", "MKV"), Record("md_2", "MWA")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no atoms"),
        (">a\nMKV\n", "no atoms"),
        ("data_x\nloop_\n'", "Cannot read"),
        (atoms("MET LYS").replace(" LYS", "\xa0LYS"), "Line 2 has the character"),
        (atoms("DA DC DG"), "no protein"),
    ],
)
def test_other_files_are_refused(tmp_path, text, message):
    (tmp_path / "other.pdb").write_text(text, encoding="utf-8")
    with pytest.raises(InputError, match=message):
        protein_chains(tmp_path / "other.pdb")


def test_the_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "gemmi", None)
    with pytest.raises(InputError, match=r"ray-fold\[structure\]"):
        read_structure("any.pdb")


@pytest.mark.skipif(not AWKWARD.exists(), reason="needs the public structures")
@pytest.mark.parametrize(
    ("name", "start", "length", "waters"),
    [
        ("6rsa.pdb", "KETAAAKF", 124, 112),
        ("pdbRTER.pdb", "NG", 2, 7),
        ("pdb1ejg.pdb", "TTCCPSIV", 46, 0),
        ("1LCD.pdb", "MKPVTLYD", 51, 49),
        ("1GBT.cif", "IVGGYTCG", 223, 117),
        ("1A8O.pdb", "MDIRQGPK", 70, 88),
        ("1orc.pdb", "MEQRITLK", 71, 57),
        ("pdb1gdr.ent", "MRLFGYAR", 140, 0),
    ],
)
def test_real_entries(name, start, length, waters):
    [chain] = protein_chains(AWKWARD / name)
    assert (chain.text[: len(start)], len(chain.text)) == (start, length)
    assert sum(residue.is_water() for chain in read_structure(AWKWARD / name)[0] for residue in chain) == waters
