import base64
import html
import json
import re
import shutil
import subprocess

import duckdb
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy import stats

import ray_fold
from ray_fold.cli import main
from ray_fold.models import catalogue
from ray_fold.report import ranks
from ray_fold.report.charts import convergence
from ray_fold.report.evidence import Evidence
from ray_fold.report.exports import as_latex
from ray_fold.report.findings import Findings
from ray_fold.report.statistics import expected_cost, explained_shares, holm, mean_interval
from ray_fold.report.summary import summarise
from ray_fold.store.store import Store

ODD = "=<script>document.title='$x_{'</script> & 100%"


def contests_of(folder, courses, greedy=None):
    """A store of made-up runs: for each problem and solver, each run's (seconds, energy) improvements, of 10 s."""
    runs, trace = [], []
    for (name, solver), own in courses.items():
        for number, course in enumerate(own):
            run = {"run_id": f"{name}-{solver}-{number}", "experiment": "e", "solver": solver, "stop": "time"}
            run |= {"name": name, "model": "hp2d", "sequence": "HP", "evaluations": 1000}
            run |= {"cpu_seconds": 20 if solver == greedy else 10}
            runs.append(run | {"energy": min(energy for _, energy in course)})
            trace += [run | {"cpu_seconds": t, "evaluations": 100 * t, "energy": energy} for t, energy in course]
    Store(folder).write("runs", "all", runs)
    Store(folder).write("trace", "all", trace)
    return Evidence(Store(folder)).contests


def test_the_summary_of_runs_worked_out_by_hand(tmp_path):
    courses = [[(1, -2), (2, -5), (3, -4), (6, -5)], [(1, -1), (4, -5)], [(1, -3), (7, -2)]]
    [contest] = contests_of(tmp_path, {("p", "a"): courses, ("p", "b"): [[(1, -4)]]})
    first, second = summarise(contest)
    assert (first["best"], first["target"], first["target_source"], first["successes"]) == (-5, -5, "lowest found", 2)
    assert (first["mean"], first["standard_deviation"]) == pytest.approx((-13 / 3, (4 / 3) ** 0.5))
    assert (first["expected_seconds"], first["expected_evaluations"]) == ((2 + 4 + 10) / 2, 800)
    assert (second["success_rate"], second["expected_seconds"], second["standard_deviation"]) == (0, None, None)
    medians = convergence(contest.entries[0], "cpu_seconds", np.array([0.5, 1, 3, 8]))[1]
    np.testing.assert_array_equal(medians, [np.nan, -2, -3, -5])


def test_the_intervals_cover_the_truth():
    random, covered = np.random.default_rng(1), 0
    for _ in range(200):
        times = random.exponential(2.0, 40)
        _, low, high = expected_cost(np.minimum(times, 3), times < 3)
        covered += low < 2.0 < high
    assert 180 <= covered <= 198
    assert mean_interval(times) == pytest.approx(stats.ttest_1samp(times, 0).confidence_interval())


def test_rank_tests_agree_with_scipy_and_are_corrected_over_all_problems(tmp_path):
    random = np.random.default_rng(2)
    means = {"a": -30, "b": -29, "c": -20}
    samples = {(name, solver): np.rint(random.normal(means[solver], 3, 12)) for name in "pqrst" for solver in means}
    contests = contests_of(tmp_path, {key: [[(1, each)] for each in sample] for key, sample in samples.items()})
    comparisons = ranks.compare(contests)
    for each in comparisons:
        test = stats.mannwhitneyu(samples[each.contest.name, each.behind], samples[each.contest.name, each.ahead])
        assert (each.p_value, each.superiority) == pytest.approx((test.pvalue, test.statistic / 144))
    assert min(each.corrected for each in comparisons) == pytest.approx(15 * min(each.p_value for each in comparisons))
    assert [each.behind for each in comparisons if each.is_significant] == ["c"] * 10
    assert ranks.mean_places(contests)[0]["c"] == 3
    assert holm(np.array([0.01, 0.04, 0.03, 0.005]), 4) == pytest.approx([0.03, 0.06, 0.06, 0.02])


def test_importance_is_the_effect_size_of_kruskal_and_wallis():
    random = np.random.default_rng(3)
    groups = random.integers(3, size=60)
    scores = np.rint(groups + random.normal(size=60))
    statistic = stats.kruskal(*(scores[groups == group] for group in range(3))).statistic
    passenger = np.where(random.random(60) < 0.9, groups, 0)
    shares = explained_shares({"passenger": passenger, "cause": groups}, scores)
    assert shares["cause"] == pytest.approx((statistic - 2) / (60 - 3))
    assert shares["passenger"] < 0.03 < 0.1 < explained_shares({"passenger": passenger}, scores)["passenger"]


def test_runs_at_the_target_are_ranked_by_their_cost(tmp_path):
    contests = contests_of(tmp_path, {("p", "slow"): [[(9, -5)]] * 8, ("p", "swift"): [[(1, -5)]] * 8})
    [comparison] = ranks.compare(contests)
    assert (comparison.ahead, comparison.superiority, comparison.is_significant) == ("swift", 1, True)


@pytest.mark.parametrize(("greedy", "wins"), [(None, 1), ("worse", 1), ("better", 0)])
def test_a_lead_that_cost_more_is_no_win(tmp_path, greedy, wins):
    courses = {("p", "better"): [[(1, -5)]] * 8, ("p", "worse"): [[(1, -4)]] * 8}
    findings = Findings("e", contests_of(tmp_path, courses, greedy))
    assert [(row["wins"], row["losses"]) for row in findings.rows] == [(wins, 0), (0, wins)]
    assert any("'better' spent 2.0 times as much" in note for note in findings.notes) == (not wins)


def test_the_table_for_a_paper_marks_the_lowest_mean_and_leaves_out_a_lucky_target(tmp_path):
    courses = {("β-p", "a"): [[(1, -3)], [(1, -4)]], ("β-p", "b"): [[(1, -5)], [(1, -1)]]}
    lines = as_latex(Findings("e", contests_of(tmp_path, courses))).splitlines()
    assert lines[lines.index(r"\toprule") + 1 : -2] == [
        r"solver & best & mean & s.d. & CPU s & runs & won--lost \\",
        r"\midrule",
        r"\multicolumn{7}{l}{\textit{\ensuremath{\beta}-p (hp2d)}} \\",
        r"a & $-$4 & {\bfseries\boldmath $-$3.50} & 0.71 & 10 & 2 & 0--0 \\",
        r"b & $-$5 & $-$3.00 & 2.83 & 10 & 2 & 0--0 \\",
    ]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    (folder / "odd.fasta").write_text(">=<b>x</b>\nHPHPPHHPHPPH\n")
    shared = {"epochs": 12, "workers": 1, "store": folder / "store"}
    solvers = {ODD: {"islands": "aco,ga"}, "_paper": {"islands": "aco", "set": "aco.preset=paper"}}
    problems = ["fib13", folder / "odd.fasta", {"inputs": "fib8", "model": "ab3d"}]
    ray_fold.run(name=ODD, problems=problems, solvers=solvers, seeds=3, **shared)
    ray_fold.fold("fib8", islands="ga", **shared)
    ray_fold.sweep("ga:1", "fib13", study=ODD, trials=9, seeds=1, **shared)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(catalogue, "TUNED_ON", {("fib13", "ab2d")})
        files = {"--out": "page.html", "--csv": "table.csv", "--latex": "table.tex", "--plot": "chart.pdf"}
        words = [word for option, name in files.items() for word in (option, str(folder / name))]
        done = CliRunner().invoke(main, ["report", str(folder / "store"), *words], catch_exceptions=False)
    assert len(done.stdout.splitlines()) == 3 + 3
    return folder


def test_the_tables_agree_with_pandas_and_keep_names_inert(folder):
    table, runs = pd.read_csv(folder / "table.csv"), pd.read_parquet(folder / "store" / "runs")
    [row] = table.query("name == 'fib13' and solver == '_paper'").itertuples()
    own = runs.query("name == 'fib13' and solver == '_paper'").energy
    assert (row.best, row.mean, row.standard_deviation) == pytest.approx((own.min(), own.mean(), own.std()))
    assert (row.form, row.tuned_on, row.gap) == ("plain", True, pytest.approx(own.min() + 3.2941, abs=1e-4))
    assert f"'{ODD}" in set(table.solver)
    latex = (folder / "table.tex").read_text()
    assert r"'\$x\_\{'\ensuremath{<}/script\ensuremath{>} \& 100\% & " in latex
    assert r"fib13 {\textdagger}" in latex and latex.isascii()


@pytest.mark.parametrize("table", ["runs", "trace", "elites", "migrations", "trials", "trial_runs", "sweeps"])
def test_duckdb_and_pandas_read_every_table(folder, table):
    count = len(duckdb.sql(f"from '{folder}/store/{table}/*.parquet'").df())
    assert count == len(pd.read_parquet(folder / "store" / table)) == len(ray_fold.load(folder / "store")[table]) > 0


def test_one_experiment_gives_the_one_figure_that_was_asked_for(tmp_path):
    options = {"problems": ["fib8", "fib13"], "solvers": {"a": "ga:1"}, "epochs": 3, "workers": 1, "store": tmp_path}
    ray_fold.run(name="e", **options)
    written = ray_fold.write_report(tmp_path, tmp_path / "page.html", plot=tmp_path / "paper.SVG", chart="success")
    assert [path.name for path in written] == ["page.html", "paper.SVG"]
    assert {"fib8", "fib13", "share of runs at the target"} <= set(
        re.findall(">([^<]+)</text>", written[1].read_text())
    )
    assert '<td align="right">2</td>' in ray_fold.load(tmp_path)._repr_html_()


def test_an_empty_store_and_an_unknown_name_are_explained(folder, tmp_path):
    with pytest.raises(ray_fold.InputError, match="no runs or trials"):
        ray_fold.write_report(tmp_path, tmp_path / "page.html")
    with pytest.raises(ray_fold.InputError, match="Unknown experiment or sweep 'swarms'"):
        ray_fold.write_report(folder / "store", tmp_path / "page.html", only="swarms")


PROBE = """<pre></pre><iframe src="page.html" width="1100" onload="
const page = this.contentDocument;
document.querySelector('pre').textContent = JSON.stringify({
  title: page.title, text: page.body.textContent, scripts: page.scripts.length,
  widths: [...page.images].map(image => image.naturalWidth), spill: page.documentElement.scrollWidth,
  addresses: [...page.querySelectorAll('[src], [href]')].map(each => each.src || each.getAttribute('href')),
})"></iframe>"""


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium")
def test_a_browser_shows_the_page_offline_with_names_as_text(folder):
    (folder / "probe.html").write_text(PROBE)
    flags = "--headless --no-sandbox --disable-gpu --disable-background-networking --allow-file-access-from-files"
    offline = "--host-resolver-rules=MAP * ~NOTFOUND"
    command = ["chromium", *flags.split(), offline, f"--user-data-dir={folder}/profile", "--dump-dom"]
    dump = subprocess.run([*command, (folder / "probe.html").as_uri()], capture_output=True, text=True, check=True)
    page = json.loads(html.unescape(re.search("<pre>(.*)</pre>", dump.stdout)[1]))
    assert (page["title"], page["scripts"], len(page["widths"])) == ("ray-fold report", 0, 5)
    assert min(page["widths"]) > 500 and page["spill"] <= 1100
    assert all(address.startswith(("data:", "#")) for address in page["addresses"])
    assert base64.b64decode(page["addresses"][0].partition(",")[2]) == (folder / "table.csv").read_bytes()
    for words in (
        ODD,
        "=<b>x</b>",
        "Single folds",
        "Rank tests",
        "Won–lost counts",
        "ab2d, used to tune the shipped defaults",
        "ga.size",
    ):
        assert words in page["text"]
