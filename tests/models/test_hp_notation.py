import numpy as np
import pytest

from ray_fold.errors import InputError
from ray_fold.models.hp.notation import coordinates_from_moves

HOOK = [(0, 0), (1, 0), (1, 1), (0, 1)]
RISE = 0.75**0.5


@pytest.mark.parametrize(
    ("name", "text", "options", "points"),
    [
        ("hp2d", "RUL", {}, HOOK),
        ("hp2d", "e, n, w\r\n", {}, HOOK),
        ("hp2d", "LL", {"relative": True}, HOOK),
        ("hp2d", "LL", {"residues": 4}, HOOK),
        ("hp2d", "FLL", {"residues": 4}, HOOK),
        ("hp2d", "SS", {"residues": 3}, [(0, 0), (0, -1), (0, -2)]),
        ("hp3d", "RUB", {}, [(0, 0, 0), (1, 0, 0), (1, 1, 0), (1, 1, -1)]),
        ("hp3d", "UUL", {"relative": True}, [(0, 0, 0), (1, 0, 0), (1, 0, 1), (0, 0, 1), (0, 1, 1)]),
        ("hp-fcc", "RU FL", {}, [(0, 0, 0), (1, 1, 0), (0, 1, 1)]),
        ("hp-triangular", "ENEW", {}, [(0, 0), (1, 0), (1.5, RISE), (0.5, RISE)]),
    ],
)
def test_moves_are_read(name, text, options, points):
    assert coordinates_from_moves(name, text, **options) == pytest.approx(np.array(points))


@pytest.mark.parametrize(
    ("name", "text", "options", "cause"),
    [
        ("hp3d", "FUL", {}, "absolute and another if they are relative"),
        ("hp2d", "RULD", {}, "1 and 5 overlap"),
        ("hp2d", "RUX", {}, "not moves on the square lattice"),
        ("hp2d", "", {}, "not moves"),
        ("hp2d", "RUL", {"residues": 9}, "place 4 residues"),
        ("hp-fcc", "FR", {"relative": True}, "no relative moves"),
    ],
)
def test_bad_moves_are_refused(name, text, options, cause):
    with pytest.raises(InputError, match=cause):
        coordinates_from_moves(name, text, **options)
