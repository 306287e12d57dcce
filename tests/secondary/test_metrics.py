import numpy as np
import pytest

from ray_fold.secondary import metrics


def states(text):
    return np.array(["HEC?".index(letter) for letter in text])


# Table 1 of the paper that defines the score (Zemla et al. 1999).
@pytest.mark.parametrize(
    ("predicted", "percent"),
    [
        ("CHHHHHHHHHHC", 100),
        ("CHCHCHCHCHCC", 12.5),
        ("CCCHHHHHCCCC", 63.2),
        ("CHHHCHHHCHHC", 40.6),
        ("CHHCCHHHHHCC", 52.3),
        ("CCCHHHHHHCCC", 80.6),
    ],
)
def test_segment_overlap_matches_the_published_examples(predicted, percent):
    score = metrics.segment_overlap(states("CHHHHHHHHHHC"), states(predicted), [12])
    assert 100 * score == pytest.approx(percent, abs=0.051)


def test_unlabelled_residues_split_segments_and_count_for_nothing():
    whole = metrics.segment_overlap(states("HHHH???HHHEE"), states("CHHHHHHHHCCC"), [12])
    assert whole == metrics.segment_overlap(states("HHHHHHHEE"), states("CHHHHHCCC"), [4, 5])
    assert metrics.confusion(states("HH?E"), states("HCCE")).tolist() == [[1, 0, 1], [0, 1, 0], [0, 0, 0]]


def test_matthews_is_the_correlation_of_indicators():
    generator = np.random.default_rng(1)
    labels = generator.integers(3, size=300_000)
    predicted = np.where(generator.random(len(labels)) < 0.6, labels, generator.integers(3, size=len(labels)))
    expected = [np.corrcoef(labels == state, predicted == state)[0, 1] for state in range(3)]
    assert metrics.matthews(metrics.confusion(labels, predicted)) == pytest.approx(expected)
    assert metrics.matthews(metrics.confusion(states("HEC"), states("CCC"))) == [0, 0, 0]


def test_calibration_error_does_not_let_opposite_errors_cancel():
    confidence = np.array([1, 1, 0.5, 0.5, 0.9])
    assert metrics.calibration_error(states("HEHH?"), states("HHHHH"), confidence) == pytest.approx(0.5)


def test_log_loss():
    probabilities = np.array([[0.5, 0.25, 0.25]] * 3)
    assert metrics.log_loss(states("HE?"), probabilities) == pytest.approx(1.5 * np.log(2))
