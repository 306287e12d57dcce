import dataclasses
import json

import numpy as np
import pytest
import scipy.optimize
import scipy.stats
from click.testing import CliRunner

import ray_fold
from ray_fold import InputError, water
from ray_fold.cli import main
from ray_fold.water.classifiers import Bayes, Logistic, Neighbours
from ray_fold.water.evaluation import hold_out
from ray_fold.water.fitting import deal
from ray_fold.water.pairs import Examples, read_pairs
from ray_fold.water.scores import score
from ray_fold.water.training import FittingOptions
from tests.water.structures import write_pairs

RANDOM = np.random.default_rng(0)
POINTS, FAMILIES = RANDOM.normal(size=(600, 6)), np.arange(600) // 100
LABELS = POINTS[:, 0] - POINTS[:, 1] + RANDOM.normal(size=600) > -0.4


@pytest.fixture
def pairs(tmp_path):
    return write_pairs(tmp_path, 3)


def test_neighbours_vote_as_a_sort_does():
    weights = np.array([1, 0.5, 0, 0.2, 0.1, 0.7])
    distances = np.linalg.norm((POINTS[:, None] - POINTS) * weights, axis=2) + 1e9 * (FAMILIES[:, None] == FAMILIES)
    ayes = LABELS[distances.argsort(axis=1)[:, :25]].sum(axis=1)
    odds = Neighbours.fit(POINTS, LABELS, FAMILIES, weights, 25).log_odds(POINTS, FAMILIES)
    np.testing.assert_allclose(odds, np.log((ayes + 1) / (26 - ayes)), atol=1e-6)


def test_the_discriminant_with_all_ones_is_naive_bayes():
    displaced, conserved = (
        scipy.stats.norm(POINTS[members].mean(0), POINTS[members].std(0)).logpdf(POINTS).sum(1) + np.log(members.mean())
        for members in (~LABELS, LABELS)
    )
    np.testing.assert_allclose(Bayes.fit(POINTS, LABELS, np.ones(6)).log_odds(POINTS), conserved - displaced, atol=0.1)


def test_logistic_regression_minimises_its_loss():
    def loss(weights):
        return np.logaddexp(0, (1 - 2 * LABELS) * (POINTS @ weights[:6] + weights[6])).sum() + 5 * sum(weights[:6] ** 2)

    np.testing.assert_allclose(
        np.hstack(Logistic.fit(POINTS, LABELS, 10)), scipy.optimize.minimize(loss, np.zeros(7)).x, atol=1e-3
    )


def test_scores_follow_their_definitions():
    odds = POINTS[:, 0].round(1)
    scores = score("x", odds, Examples((), POINTS, LABELS, FAMILIES, FAMILIES == 0), [])
    [[tn, fp], [fn, tp]] = scipy.stats.contingency.crosstab(LABELS, odds > 0).count
    wins = scipy.stats.mannwhitneyu(odds[LABELS], odds[~LABELS]).statistic
    assert scores.auc == pytest.approx(wins / (tp + fn) / (tn + fp))
    assert scores.auc_interval[0] < scores.auc < scores.auc_interval[1]
    assert scores.balanced_accuracy == pytest.approx((tp / (tp + fn) + tn / (tn + fp)) / 2)
    assert scores.mcc == pytest.approx((tp * tn - fp * fn) / np.sqrt((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn)))
    assert scores.site_accuracy == np.mean((odds > 0)[:100] == LABELS[:100])


def test_labels_come_from_the_superposed_pair(pairs):
    examples, kept = read_pairs(pairs), water.features(pairs.parent / "bound0.pdb")["residue"]
    assert examples.conserved[:60].tolist() == [str(number) in kept for number in range(101, 161)]
    assert len(examples.conserved) == 180 and 0 < examples.at_site.sum() < 45


def test_ids_that_a_spreadsheet_made_into_numbers_find_their_files(pairs):
    expected = read_pairs(pairs).conserved[:60].tolist()
    (pairs.parent / "free0.pdb").rename(pairs.parent / "3E84.PDB")
    (pairs.parent / "bound0.pdb").rename(pairs.parent / "pdb12e8.ent")
    pairs.write_text("Free;Bound;Group\n3,00E+84;1,20E+09;a\n")
    assert read_pairs(pairs).conserved.tolist() == expected


def test_a_held_out_family_has_no_part_in_the_fit(pairs):
    examples = read_pairs(pairs)
    folds, options = deal(examples.family, 3), FittingOptions(evaluations=60)
    features = examples.features.copy()
    features[np.flatnonzero(folds == 0)[10:]] *= 3
    tampered = dataclasses.replace(examples, features=features, conserved=examples.conserved ^ (folds == 0))
    first, second = (hold_out(each, folds, options, 0) for each in (examples, tampered))
    for method, (odds, _) in first.items():
        np.testing.assert_allclose(second[method][0][:10], odds[:10])


def test_train_then_predict(pairs, tmp_path):
    training = water.train(pairs, tmp_path / "mine.npz", evaluations=150, workers=1, store=tmp_path / "store")
    assert (training.waters, training.families) == (180, 3)
    assert sorted(ray_fold.load(tmp_path / "store").runs["name"].to_pylist()) == ["bayes_fitness", "knn_fitness"]
    assert len(training.weights["bayes"]) < len(training.weights["logistic"])
    for method in training.weights:
        chances = water.predict(tmp_path / "free0.pdb", method=method, model=training.model)["probability"]
        assert np.mean((chances[:60] > 0.5) == read_pairs(pairs).conserved[:60]) > 0.8


def test_evaluate_prints_a_line_a_classifier(pairs):
    result = CliRunner().invoke(main, ["water", "evaluate", str(pairs), "--evaluations=100", "--workers=1", "--json"])
    scores = {row["method"]: row for row in map(json.loads, result.stdout.splitlines())}
    assert (scores["majority"]["auc"], scores["majority"]["mcc"]) == (0.5, 0)
    assert min(scores[method]["auc"] for method in ("shipped", "evolved-knn", "evolved-bayes")) > 0.85


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("free0,bound1,a,", "different proteins"),
        ("free0,free0,a,", "with itself"),
        ("free0,bound0,a,\nfree0,bound0,b,", "two groups"),
        ("free0,1abc,a,", "no PDB or mmCIF file for '1abc'"),
        ("free0,01-Mar,a,", "format the column as text"),
        ("free0,bound0,a,,BEN", "no ligand 'BEN'; it has LIG"),
        ("free0,bound0,a,Q", "no protein chain Q; it has A"),
        ("free0,bound0,a,\nfree1,bound1,A,", "at least 2 groups"),
    ],
)
def test_bad_pairs_are_refused(pairs, tmp_path, rows, cause):
    pairs.write_text(f"free,bound,group,free_chain,ligand\n{rows}")
    with pytest.raises(InputError, match=cause):
        water.train(pairs, tmp_path / "mine.npz")
