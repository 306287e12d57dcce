"""Plain, slow definitions to test against. Nothing here comes from the package."""

import itertools
import math
from pathlib import Path

import pytest

PUBLIC_DATA = Path(__file__).parents[2] / "shared"
needs_public_data = pytest.mark.skipif(not PUBLIC_DATA.is_dir(), reason="the reference data is not beside the checkout")

AB_MODELS = ("ab2d", "ab3d", "ab3d-labframe", "ab3d-irback")
HP_MODELS = ("hp2d", "hp3d", "hp-fcc", "hp-triangular")


def in_letters(model, sequence):
    return sequence.translate(str.maketrans("AB", "HP")) if model in HP_MODELS else sequence


def pair_energy(model, pair, distance):
    if model == "ab3d-irback":
        return (4 if pair == "AA" else 2) * (distance**-12 - distance**-6)
    one, other = (1 if letter == "A" else -1 for letter in pair)
    return 4 * (distance**-12 - (1 + one + other + 5 * one * other) / 8 * distance**-6)


def bending_energy(model, bonds):
    def cosines(gap):
        return [
            math.fsum(a * b for a, b in zip(bonds[i], bonds[i + gap], strict=True)) for i in range(len(bonds) - gap)
        ]

    if model == "ab3d-irback":
        return sum(cosines(1)) - 0.5 * sum(cosines(2))
    if model == "ab3d-labframe":
        azimuths = [(x if i == 1 else abs(x)) / math.hypot(x, y) for i, (x, y, _) in enumerate(bonds)]
        return sum(0.25 * (1 - cosine) for cosine in azimuths[1:])
    return sum(0.25 * (1 - cosine) for cosine in cosines(1))


def energy(model, sequence, points):
    """The energy of a fold, which must be valid."""
    points = [[float(x) for x in point] for point in points]
    bonds = [[b - a for a, b in zip(*pair, strict=True)] for pair in itertools.pairwise(points)]
    length = math.sqrt(2) if model == "hp-fcc" else 1
    assert len(points) == len(sequence)
    assert len(points[0]) == (2 if model in ("ab2d", "hp2d", "hp-triangular") else 3)
    assert all(math.hypot(*bond) == pytest.approx(length, abs=1e-7) for bond in bonds)
    pairs = [
        (sequence[i] + sequence[j], math.dist(points[i], points[j])) for j in range(len(points)) for i in range(j - 1)
    ]
    if model in HP_MODELS:
        assert all(distance > length - 1e-7 for _, distance in pairs)
        return -sum(pair == "HH" and distance < length + 1e-7 for pair, distance in pairs)
    if model == "ab3d-labframe":
        assert bonds[0] == [0, 1, 0]
        assert len(bonds) == 1 or bonds[1][2] == 0
    return bending_energy(model, bonds) + sum(pair_energy(model, *each) for each in pairs)


def assert_true(fold):
    """A fold, as JSON or as a result, has the energy that it states."""
    fold = fold if isinstance(fold, dict) else fold.to_dict()
    assert energy(fold["model"], fold["sequence"], fold["coordinates"]) == pytest.approx(
        fold["energy"], rel=1e-9, abs=1e-9
    )
