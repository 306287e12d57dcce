import itertools
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ray_fold.errors import InputError
from ray_fold.inputs.residues import Record
from ray_fold.secondary import evaluate, predict
from ray_fold.secondary.chains import read_labelled
from ray_fold.secondary.inference import MOST_ROUNDS, TOLERANCE
from ray_fold.secondary.model import METHODS, SHIPPED, Model
from ray_fold.secondary.networks import STRIDES, WIDENING_STEPS
from ray_fold.secondary.residues import AMINO_ACIDS, IDENTITY, PROPERTIES, encode

DATA = Path(__file__).parents[3] / "shared" / "data"
needs_data = pytest.mark.skipif(not DATA.exists(), reason="needs the public data")
UBIQUITIN = "MQIFVKTLTGKTITLEVEPSDTIENVKAKIQDKEGIPPDQQRLIFAGKQLEDGRTLSDYNIQKESTLHLVLRLRGG"


def random_chain(length, seed=0):
    return "".join(np.random.default_rng([seed, length]).choice(list(AMINO_ACIDS), size=length))


def test_ubiquitin_has_its_first_strand_its_hairpin_turn_and_its_helix():
    [prediction] = predict(UBIQUITIN)
    assert (prediction.structure[2:6], prediction.structure[8:10], prediction.structure[23:31]) == (
        "EEEE",
        "CC",
        "H" * 8,
    )


def test_the_posterior_is_the_prior_times_each_ratio_computed_a_residue_at_a_time():
    sequence, weights = UBIQUITIN * 2, Model.load().arrays["bayes"]
    codes = encode(sequence)
    posterior = np.tile(np.exp(weights["prior"].astype(float)), (len(codes), 1))

    def updated(hidden, name):
        product = posterior * np.exp(hidden @ weights[f"{name}.ratio"])
        return product / product.sum(axis=1, keepdims=True)

    def surroundings(place):
        near = sequence[max(place - 100, 0) : place + 101]
        shares = [10 * ((near.count(acid) + 1) / (len(near) + 20) - 0.05) for acid in AMINO_ACIDS]
        return np.array([*shares, np.log((len(near) + 20) / 170)]) @ weights["composition"]

    context = IDENTITY[codes] @ weights["identity"] + PROPERTIES[codes] @ weights["properties"]
    posterior = updated(context, "residue")
    around = np.array([surroundings(place) for place in range(len(codes))])
    context, posterior = context + around, updated(around, "composition")
    for step, stride in enumerate(STRIDES):
        known = dict(enumerate(np.hstack([context, posterior])))
        windows = [[known.get(place + by, 0 * known[0]) for by in (-stride, 0, stride)] for place in known]
        values, gates = np.hsplit(np.reshape(windows, (len(codes), -1)) @ weights[f"step{step}.hidden"], 2)
        hidden = values / (1 + np.exp(-2 * gates))
        context, posterior = context + hidden, updated(hidden, f"step{step}")

    calibrated = posterior ** (1 / weights["temperature"])
    [prediction] = predict(sequence, steps=True)
    assert prediction.steps[WIDENING_STEPS[-1]] == pytest.approx(
        calibrated / calibrated.sum(1, keepdims=True), abs=1e-4
    )


def test_each_step_hears_as_far_as_its_name_says():
    # Swapping two residues leaves the composition of a short chain as it was.
    chain = random_chain(80)
    original, changed = predict(chain + "WP", chain + "PW", steps=True)
    for reach in itertools.accumulate(STRIDES):
        moved = (original.steps[f"±{reach}"] != changed.steps[f"±{reach}"]).any(axis=1)
        assert 80 - reach <= np.flatnonzero(moved)[0] <= 80 - reach // 2


def test_feedback_goes_on_until_the_posterior_settles():
    for prediction in predict(UBIQUITIN, random_chain(900), "W", steps=True):
        *_, before, last = prediction.steps.values()
        assert len(WIDENING_STEPS) < len(prediction.steps) < len(WIDENING_STEPS) + MOST_ROUNDS
        assert np.abs(last - before).max() < 1.1 * TOLERANCE
        assert np.array_equal(last, predict(prediction.sequence)[0].probabilities)


@pytest.mark.parametrize("method", METHODS)
def test_a_chain_gives_the_same_bits_whatever_its_neighbours(method):
    chains = [random_chain(length, seed) for seed in range(3) for length in (1, 2, 7, 8, 9, 30, 31, 250, 1100)]
    for chain, together in zip(chains, predict(*chains, method=method), strict=True):
        assert np.array_equal(together.probabilities, predict(chain, method=method)[0].probabilities)


@pytest.mark.parametrize("method", METHODS)
def test_extreme_chains_get_probabilities(method):
    chains = ["M", random_chain(35_000), "XBZJUO" * 5, *(letter * 300 for letter in AMINO_ACIDS + "X")]
    for chain, prediction in zip(chains, predict(*chains, method=method), strict=True):
        assert len(prediction.structure) == len(prediction.confidence) == len(chain)
        assert np.allclose(prediction.probabilities.sum(axis=1), 1, atol=1e-5)


def test_spellings_of_one_chain_agree():
    plain, *others = predict("MKCLVKEEAL", [" 1 mkclv keeal*", "MKC--LVKEEAL"], Record("rare", "MOULVKEEAL"))
    assert all(np.allclose(plain.probabilities, other.probabilities, atol=1e-5) for other in others)


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        ("ACGTTGCAACGTAGCTAGCT", {}, "DNA"),
        ("proteins.fasta", {}, "neither a file nor a sequence"),
        ("1crn", {}, "neither a file nor a sequence"),
        ("", {}, "empty"),
        ("MK" * 50_001, {}, "limit is 100,000"),
        ("MKV", {"method": "bayse"}, "Did you mean 'bayes'"),
        ("MKV", {"method": "mlp", "steps": True}, "Only the method bayes"),
        ("MKV", {"weights": __file__}, "not a file of weights"),
        ("MKV", {"weights": "absent.npz"}, "Cannot read"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_input_is_refused(source, options, message):
    with pytest.raises(InputError, match=message):
        predict(source, **options)


@pytest.mark.parametrize("prior", [np.zeros(4), np.full(3, np.nan), np.array([{}, {}, {}])])
def test_damaged_or_pickled_weights_are_refused(tmp_path, prior):
    with np.load(SHIPPED) as arrays:
        np.savez(tmp_path / "weights.npz", **{**arrays, "bayes/prior": prior})
    with pytest.raises(InputError, match="not a file of weights"):
        predict("MKV", weights=tmp_path / "weights.npz")


def test_evaluation_counts_labelled_residues_only(tmp_path):
    (tmp_path / "table.csv").write_text("sequence,dssp3,mask\nEAEMAE,hgiETS,111100\nVIYVT,EBEC-,\n")
    [scores] = evaluate(tmp_path / "table.csv", methods="chou-fasman")
    assert (scores.chains, scores.residues, scores.q3) == (2, 9, 6 / 9)


@settings(derandomize=True, deadline=None, database=None, max_examples=30)
@given(st.lists(st.tuples(st.sampled_from("MkX"), st.sampled_from("HGIEBCTS-~hec"), st.sampled_from("01"))))
def test_labels_follow_the_usual_reduction_of_dssp(tmp_path_factory, residues):
    residues = [*residues, ("W", "H", "1")]
    row = ",".join(map("".join, zip(*residues, strict=True)))
    (path := tmp_path_factory.getbasetemp() / "labels.csv").write_text(f"sequence,dssp3,mask\n{row}\n")
    expected = [
        3 if kept == "0" else 0 if label in "HGIh" else 1 if label in "EBe" else 2 for _, label, kept in residues
    ]
    assert read_labelled(path)[0].labels.tolist() == expected


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("MKV,HH,111", "3 residues but 2 labels"),
        ("MKV,HQH,111", "label 'Q'"),
        ("MKV,HHH,1E+2", "as a number"),
        ("MKV,HHH,000", "no labelled"),
    ],
)
def test_faulty_labels_are_refused(tmp_path, row, message):
    (tmp_path / "table.csv").write_text(f"sequence,dssp3,mask\n{row}\n")
    with pytest.raises(InputError, match=message):
        evaluate(tmp_path / "table.csv")


@needs_data
@pytest.mark.parametrize(
    ("name", "count"),
    [
        ("flowers.pro.gz", 3),
        ("aster_pearson.pro", 1),
        ("protein_lib.fa", 12),
        ("KK037166.single.faa.gz", 22),
        ("prot_test.lib", 11),
        ("nonstandard_residues.fasta", 7),
    ],
)
def test_real_files(name, count):
    assert len(predict(DATA / "awkward" / name)) == count


@needs_data
def test_real_dna_is_refused():
    with pytest.raises(InputError, match="DNA"):
        predict(DATA / "awkward" / "lupine.nu")


@needs_data
@pytest.mark.parametrize(("name", "least_q3"), [("cb513", 0.705), ("ts115", 0.72)])
def test_the_shipped_weights_on_the_test_sets(name, least_q3):
    bayes, mlp, rules = evaluate(DATA / "secondary" / f"{name}.csv.gz")
    assert bayes.q3 >= least_q3
    assert bayes.q3 > mlp.q3 > rules.q3
    assert max(bayes.calibration_error, mlp.calibration_error) < 0.03
