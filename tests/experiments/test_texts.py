"""Seeded properties of what reads experiment files, and of what writes users' names."""

import csv
import io
import re
from html.parser import HTMLParser

import pyarrow as pa
import pytest
import tomli_w
from hypothesis import given, settings
from hypothesis import strategies as st

import ray_fold
from ray_fold.algorithms import ALGORITHMS
from ray_fold.algorithms.external import classes_beside, own_name
from ray_fold.experiments.definition import Cell, define, is_mix
from ray_fold.experiments.labels import LABEL_COLUMNS, labelled
from ray_fold.islands.mix import canonical, parse_mix
from ray_fold.report.exports import as_csv, latex_text
from ray_fold.report.tables import Table

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=60)
odd_text = st.text(st.sampled_from("a1 \\{}$&#%_^~[]*|<>=+-@\"',;\t\n\r\x1béβ蛋"), min_size=1, max_size=12)
values = st.recursive(
    st.sampled_from([True, 0, 3, -1, 2.5, float("nan"), "", "ga", "ga:2", "fib13", "ab3d", "best", "1s"]) | odd_text,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["ga", "inputs", "size"]), inner),
    max_leaves=3,
)


@settings(seeded, max_examples=300)
@given(st.data())
def test_any_value_under_any_key_is_read_or_explained(data):
    problem, solver = {"inputs": ["fib13"]}, {"islands": "ga"}
    document = {"name": "e", "problems": [problem], "solvers": {"a": solver}}
    top = ["name", "seeds", "seed", "time", "epochs", "target", "model", "alphabet", "problems", "solvers"]
    places = [(document, key) for key in top] + [(document["solvers"], "a")]
    places += [(problem, key) for key in ("inputs", "model", "alphabet")]
    places += [(solver, key) for key in ("algorithm", "islands", "topology", "set", "params")]
    table, key = data.draw(st.sampled_from(places))
    table[key] = data.draw(values)
    try:
        experiment = define(document, None)
    except ray_fold.InputError:
        return
    assert experiment.cells and experiment.seeds


@seeded
@given(odd_text.filter(str.strip), st.sampled_from(["\n", "\r\n"]), st.sampled_from(["utf-8", "utf-8-sig"]))
def test_a_file_plans_the_same_however_it_was_saved(tmp_path_factory, name, newline, encoding):
    folder = tmp_path_factory.mktemp("saved")
    document = {"name": name, "model": "AB3D", "problems": ["FIB13"], "solvers": {name: "GA:2"}}
    (folder / "e.toml").write_text(tomli_w.dumps(document), encoding, newline=newline)
    result = ray_fold.run(folder / "e.toml", dry_run=True, store=folder)
    [row] = result.plan
    assert (result.name, row["solver"], row["name"], row["model"], row["islands"]) == (
        name,
        name,
        "fib13",
        "ab3d",
        "ga:2",
    )
    assert re.fullmatch("[a-z0-9-]+", result.owner)


@seeded
@given(
    st.lists(st.sampled_from(["lab", "My Code", "v1.2", "é"]), max_size=2), st.sampled_from("/\\"), st.integers(1, 9)
)
def test_a_class_is_found_beside_the_file_with_either_slash(tmp_path_factory, folders, slash, count):
    folder = tmp_path_factory.mktemp("beside")
    file = folder.joinpath(*folders, "mine.py")
    file.parent.mkdir(parents=True, exist_ok=True)
    file.touch()
    named = slash.join([*folders, "mine.py:Mine"])
    mix = classes_beside(folder, f"ga:1, {named}:{count}")
    assert parse_mix(mix) == ["ga", *[f"{file}:Mine"] * count]
    assert (is_mix(mix), is_mix(f"{named}:{count}"), is_mix(named)) == (True, True, False)


@seeded
@given(st.text("GAgaCO_2", min_size=1, max_size=6) | st.sampled_from(["GA", "BasinHopping", "ACO_AFSA"]))
def test_a_class_never_takes_one_of_our_names_and_settings_find_it(class_name):
    assert own_name(class_name) not in ALGORITHMS
    assert canonical(own_name(class_name)) == own_name(class_name)


chains = st.lists(st.tuples(st.sampled_from(["a", "a#2", "b"]), st.sampled_from("XYZ")), min_size=1, unique=True)


@seeded
@given(st.lists(chains, min_size=1, max_size=4))
def test_over_any_edits_a_label_means_one_chain_and_a_repeat_keeps_its_labels(versions):
    rows = []

    def run(version):
        cells = [Cell("s", "id", {"name": name, "model": "m", "sequence": each}, None, None) for name, each in version]
        stored = pa.Table.from_pylist(rows, pa.schema(dict.fromkeys(LABEL_COLUMNS, pa.string())))
        problems = [cell.problem for cell in labelled(cells, stored, print)]
        rows.extend(problem | {"solver": "s", "solver_id": "id"} for problem in problems)
        return [problem["name"] for problem in problems]

    for version in versions:
        labels = run(version)
        assert len(set(labels)) == len(version)
        assert run(version[::-1]) == labels[::-1]
    assert len({row["name"] for row in rows}) == len({(row["name"], row["sequence"]) for row in rows})


@seeded
@given(odd_text)
def test_a_name_stays_text_in_every_table(name):
    [_, [cell, number]] = csv.reader(io.StringIO(as_csv([{"name": name, "energy": -1.5}]), newline=""))
    assert (cell in (name, f"'{name}"), cell.lstrip(" ")[:1] in list("=+-@\t\r\n"), number) == (True, False, "-1.5")

    table, texts, parser = Table(["name"], [[name]], 1), [], HTMLParser()
    parser.handle_data = texts.append
    parser.feed(table.html())
    assert texts == ["name", "\n", name, "\n"]
    assert table.text().replace("\n", "", 1).isprintable()

    bare = re.sub(r"\\([A-Za-z]+|[^\\])|\$-\$", "", latex := latex_text(name))
    assert latex.isascii() and not re.search(r"[\\$&#%_^~|\n]|^[\[*]", bare) and bare.count("{") == bare.count("}")


@pytest.mark.parametrize("key", ["Seeds", "SEEDS"])
def test_a_key_in_capitals_is_named(key):
    with pytest.raises(ray_fold.InputError, match=f"'{key}'. Did you mean 'seeds'"):
        define({"name": "e", "problems": "fib13", key: 3}, None)
