import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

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


@settings(derandomize=True, deadline=None, database=None, max_examples=50)
@given(st.text("FLR", min_size=1, max_size=12), st.sampled_from(["", " ", ", "]))
def test_moves_follow_a_walker_in_the_complex_plane(turns, separator):
    headings = np.cumprod([1, *({"F": 1, "L": 1j, "R": -1j}[turn] for turn in turns)])
    walk = np.cumsum([0, *headings])
    absolute = [{1: "r", -1: "l", 1j: "u", -1j: "d"}[heading] for heading in headings]
    for moves, relative in ((turns, True), (absolute, False)):
        if len(set(walk)) < len(walk):
            with pytest.raises(InputError, match="overlap"):
                coordinates_from_moves("hp2d", separator.join(moves), relative)
        else:
            assert (coordinates_from_moves("hp2d", separator.join(moves), relative) @ [1, 1j] == walk).all()
