import gzip

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ray_fold import InputError
from ray_fold.inputs.run_lengths import expand
from ray_fold.models.chains import read_chains

CRAMBIN = "TTCCPSIVARSNFNVCRLPGTPEAICATYTGCIIIPGATCPGDYAN"
seeded = settings(derandomize=True, deadline=None, database=None)


def only(source, *options):
    [chain] = read_chains(source, *options)
    return chain.model, chain.sequence


@pytest.mark.parametrize(
    "text, expected",
    [
        ("FIB13", ("ab2d", "ABBABBABABBAB")),
        ("1BXP", ("ab3d-labframe", "ABBBBBBABBBAB")),
        ("abba", ("ab2d", "ABBA")),
        ("(HP)2PH2", ("hp2d", "HPHPPHH")),
        ("H^2(P_2H){2}", ("hp2d", "HHPPHPPH")),
        ("(HP)₂H", ("hp2d", "HPHPH")),
        ("  1 hphpp hhphp\n 11 pph  13", ("hp2d", "HPHPPHHPHPPPH")),
        (">one\nHPHP\nPH\n", ("hp2d", "HPHPPH")),
        ("MKVL--AAGW", ("ab3d", "ABAAAAAB")),
        ("MKVLAAGW", ("ab3d", "ABAAAAAB")),
        ("  1 mkvl aagw*", ("ab3d", "ABAAAAAB")),
    ],
)
def test_each_form_of_input(text, expected):
    assert only(text) == expected


def test_a_protein_reduces_to_its_benchmark_sequence():
    assert only(CRAMBIN)[1] == only("1crn")[1]
    assert only("MKVLFGPW", "hp3d") == ("hp3d", "HPHHHPPP")
    assert only("ABBA", "hp2d") == ("hp2d", "HPPH")
    assert only("HPHPKHP", None, "protein") == ("ab3d", "BABABBA")


@pytest.mark.parametrize(
    "text, cause",
    [
        ("", "empty"),
        ("H", "from 2 to 1,000"),
        ("HPHPKHP", "'K' at position 5"),
        ("ABBAB?", "stray '\\?'"),
        ("MKV#LA", "'#' at position 4"),
        ("fib22", "Did you mean 'fib21'"),
        ("harvard", "Did you mean 'harvard-"),
        ("havard-3", "Did you mean 'harvard-3'"),
        ("1abb", "not a benchmark"),
        ("ACGTTGCAAGGCTTAACG", "DNA"),
        ("missing.fasta", "no file"),
        ("(HP2", "never closed"),
        ("(HP) 7", "must touch"),
        ("H1001", "longer than 1,000"),
        ("((((HP)999)999)999)999", "longer than 1,000"),
        ("H" + "9" * 5000, "longer than 1,000"),
        ("MK" * 501, "1,002"),
    ],
)
def test_bad_input_names_its_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        read_chains(text)


@pytest.mark.parametrize(
    "content",
    [
        b">one first\nHPHP\nPH\n>two\nMKVLAAGW\n",
        b"\xef\xbb\xbf>one\r\n1 hphp\r\n\r\n5 ph 6\r\n>two\r\n1 mkvl aagw*\r\n",
        gzip.compress(b"a title\n; a comment\n>one\n(HP)2PH\n>two\nMKVLAAGW"),
        b"Name;Sequence\none;(HP)2PH\ntwo;MKVL-AAGW\n",
        b"# two chains\nHPHPPH\n\nMKVLAAGW\n",
    ],
)
def test_files_as_people_save_them(tmp_path, content):
    (tmp_path / "chains").write_bytes(content)
    assert [chain.sequence for chain in read_chains(tmp_path / "chains")] == ["HPHPPH", "ABAAAAAB"]


@pytest.mark.parametrize(
    "content, cause",
    [
        (b"", "no sequence"),
        (b"my sequences\nHPHP\n", "title"),
        (b"HPPH 2\n", "must touch"),
        (b"Fib13\nfib22\n", "Did you mean 'fib21'"),
        (b">one\n>two\nHPHP\n", "one is empty"),
        (b"MKVLAAGWTT" * 6 + b"\nMKVL\n", "wrapped"),
        ("HPHP".encode("utf-16"), "UTF-8"),
    ],
)
def test_an_ambiguous_file_is_refused(tmp_path, content, cause):
    (tmp_path / "chains.txt").write_bytes(content)
    with pytest.raises(InputError, match=cause):
        read_chains(tmp_path / "chains.txt")


def written_and_expanded(parts):
    return st.tuples(st.lists(parts, min_size=1, max_size=3), st.integers(1, 3)).map(
        lambda group: (
            f"({''.join(text for text, _ in group[0])}){group[1]}",
            "".join(full for _, full in group[0]) * group[1],
        )
    )


RUNS = st.tuples(st.sampled_from("HP"), st.integers(1, 12)).map(lambda run: (f"{run[0]}{run[1]}", run[0] * run[1]))


@seeded
@given(st.recursive(RUNS, written_and_expanded, max_leaves=8))
def test_run_lengths_expand_to_what_they_were_built_from(pair):
    assert expand("test", pair[0], 10**6) == pair[1]


@seeded
@given(st.text("HPABhpK()[]^_{}0129 -*\n", max_size=30))
def test_any_text_is_a_chain_or_a_message(text):
    try:
        [chain] = read_chains(text)
    except InputError:
        return
    assert set(chain.sequence) <= set(chain.model[:2].upper())
    assert 2 <= len(chain.sequence) <= 1000
