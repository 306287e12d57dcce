import bz2
import gzip
import lzma
import textwrap

import pytest
from Bio import SeqIO
from Bio.Seq import Seq
from Bio.SeqRecord import SeqRecord
from hypothesis import given, settings
from hypothesis import strategies as st

from ray_fold.errors import InputError
from ray_fold.inputs.records import pasted_records, read_records
from ray_fold.inputs.residues import letters

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=40)
UBIQUITIN = "MQIFVKTLTGKTITLEVEPSDTIENVKAKIQDKEGIPPDQQRLIFAGKQLEDGRTLSDYNIQKESTLHLVLRLRGG"
PROTEINS = st.text("ACDEFGHIKLMNPQRSTVWYX", min_size=1, max_size=150)


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("records") / "mine.txt"

    def run(content):
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return [(record.name, letters(record.name, record.text)) for record in read_records(path)]

    return run


def blocks(sequence):
    return " ".join(textwrap.wrap(sequence, 10))


@seeded
@given(
    st.lists(PROTEINS, min_size=1, max_size=3),
    st.sampled_from(["fasta", "fasta-2line", "genbank", "pir", "clustal", "stockholm"]),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from(["utf-8", "utf-8-sig"]),
    st.sampled_from([bytes, gzip.compress, bz2.compress]),
)
def test_records_are_those_that_biopython_wrote(read, tmp_path_factory, sequences, form, ending, encoding, pack):
    width = max(map(len, sequences)) if form in ("clustal", "stockholm") else 0
    records = [
        SeqRecord(Seq(sequence.ljust(width, "-")), f"p{number}", f"p{number}", annotations={"molecule_type": "protein"})
        for number, sequence in enumerate(sequences)
    ]
    SeqIO.write(records, path := tmp_path_factory.getbasetemp() / "written", form)
    text = path.read_text().replace("\n", ending)
    assert read(pack(text.encode(encoding))) == [(f"p{number}", each) for number, each in enumerate(sequences)]
    assert [letters("", record.text) for record in pasted_records(text)] == sequences


@seeded
@given(PROTEINS, st.sampled_from([30, 50, 60]), st.sampled_from(["", ">mine\n"]), st.sampled_from(["", "*"]))
def test_a_pasted_sequence_is_the_one_that_was_laid_out(read, sequence, width, header, stop):
    rows = [(start, sequence[start : start + width]) for start in range(0, len(sequence), width)]
    layouts = [
        "".join(f"\n{start + 1:9} {blocks(row.lower())}" for start, row in rows) + stop,
        "".join(f"\n{blocks(row)} {start + len(row)}" for start, row in rows),
        "".join(f"\n{start + 10:10} {start + 20:10}\n{blocks(row)}" for start, row in rows) + stop,
    ]
    for layout in layouts:
        assert read(header + layout) == [("mine", sequence)]
    assert read(f"ORIGIN{layouts[0]}\n//\n") == [("mine", sequence)]
    flat = "".join(f"     {blocks(row)}\n" for _, row in rows)
    assert read(f"SQ   SEQUENCE   {len(sequence)} AA;\n{flat}//\n") == [("mine", sequence)]


@pytest.mark.parametrize(
    "text",
    [
        "MKVL\nmwkl # the second\n",
        '"MKVL",,\n,,\n"MWKL",,\n',
        "1. MKVL\n2. MWKL\n",
        "My list\nEntry\tLength\tSequence\na\t4\tMKVL\nb\t4\tMWKL\n",
        ">a\nMK--V~L*\n\ufeff>a\n/MW..KL\n",
    ],
)
def test_lists_and_tables(read, text):
    assert [sequence for _, sequence in read(text)] == ["MKVL", "MWKL"]


def test_names_hold_nothing_that_a_terminal_obeys(read):
    assert read(">\x1b[2Jé b\nMKV\n>\nMKV\n") == [("?[2Jé", "MKV"), ("record-2", "MKV")]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (f"Ubiquitin\n{UBIQUITIN}\n", "title"),
        ("UBIQUITIN\n1 MQIFV\n6 KTLTG\n", "does not belong"),
        ("1 MKVL\n2 MWKL\n", "not positions in one sequence"),
        ("MKVL 4\nMWKL 4\n", "not positions in one sequence"),
        ("ubq MKVLAAG\nlys MWKLAAG\n", "more than a sequence"),
        ("ubq,MKV\n", "more than a sequence"),
        (f"{blocks(UBIQUITIN[:50])}\n{blocks(UBIQUITIN[50:])}\n", "wrapped"),
        (f"{UBIQUITIN}\n>b\nMKVL\n", "above its first >name"),
        (">a\nMet-Lys-Val\n", "three-letter"),
        (">a\nMET LYS VAL\n", "three-letter"),
        (">a\nMKVL*AAG*\n", "position 5, which ends a chain"),
        ("1ubq\n", "neither a residue"),
        ("ATOM      1  CA  GLY A   1\n", "looks like a structure"),
        ("CLUSTAL W (1.83) multiple sequence alignment\n\n", "no sequence"),
        (">P1;CRAB\nA title\nMKVL\n", "pir format"),
        (">protéine\nMKVL\n".encode("cp1252"), "Save it as UTF-8"),
        (gzip.compress(UBIQUITIN.encode())[:20] + b"x" * 90, "Cannot read"),
        (lzma.compress(UBIQUITIN.encode())[:30] + b"x" * 90, "Cannot read"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "bytes",
)
def test_what_could_be_misread_is_refused(read, content, cause):
    with pytest.raises(InputError, match=cause):
        read(content)
