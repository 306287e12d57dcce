import csv
import gzip

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ray_fold.errors import InputError
from ray_fold.inputs.tables import read_table

CLEAN = "free,bound_chain,note\n1e10,007,x\n2abc,NA,\n"
ROWS = [{"free": "1e10", "bound_chain": "007", "note": "x"}, {"free": "2abc", "bound_chain": "NA", "note": ""}]
REQUIRED = ["free", "bound_chain"]


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        "sep=;\n" + CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        "My pairs, free and bound\n\n" + CLEAN + ",,\n\n# checked\n",
        '"Free", "Bound chain", Note,\n"1e10", 007 , x,\n2abc,NA\n',
        "free,bound_chain,note\n1e10,007,x\nfree,bound_chain,note\n2abc,NA,",
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, text):
    (tmp_path / "table.csv").write_bytes(text.encode())
    assert read_table(tmp_path / "table.csv", REQUIRED) == ROWS


def test_a_compressed_table(tmp_path):
    (tmp_path / "table.csv.gz").write_bytes(gzip.compress(CLEAN.encode()))
    assert read_table(tmp_path / "table.csv.gz", REQUIRED) == ROWS


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("free,bound\n1,2\n", "no column 'bound_chain'"),
        ("free,bound_chain\n", "no rows"),
        ("free,bound_chain,Free\n1,2,3\n", "more than one column 'free'"),
        ("title\nfree,bound_chain\n1,2\n\n3,\n", "line 5: 'bound_chain' is empty"),
        ("free,bound_chain\n1,2,3\n", "line 2: there are 3 cells"),
        ('free,bound_chain\n1,"2\n3,4\n', "cannot read this as CSV"),
    ],
)
def test_a_faulty_table_is_refused_with_the_cause(tmp_path, text, message):
    (tmp_path / "table.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        read_table(tmp_path / "table.csv", REQUIRED)


CELLS = st.text('aé1 ,;\t|"=\n', min_size=1, max_size=6).map(str.strip).filter(bool)


@settings(derandomize=True, deadline=None, database=None, max_examples=50)
@given(
    st.lists(st.fixed_dictionaries(dict.fromkeys([*REQUIRED, "note"], CELLS)), min_size=1, max_size=3),
    st.permutations([*REQUIRED, "note"]),
    st.sampled_from(",;\t|"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.sampled_from(["", "\ufeff", "A title, of mine\r\n\r\n"]),
)
def test_a_table_gives_the_rows_that_were_written(tmp_path_factory, rows, columns, delimiter, quoting, title):
    with (path := tmp_path_factory.getbasetemp() / "written.csv").open("w", newline="", encoding="utf-8") as file:
        file.write(title)
        (writer := csv.DictWriter(file, columns, delimiter=delimiter, quoting=quoting)).writeheader()
        writer.writerows(rows)
    assert read_table(path, REQUIRED) == rows
