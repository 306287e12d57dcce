"""A new model needs its own definition and a line in the registry, and no more."""

import itertools

import numpy as np
import pytest

import ray_fold
from ray_fold.api import listing
from ray_fold.models.ab.model import ABModel
from ray_fold.models.hp.lattices import LATTICES, Lattice
from ray_fold.models.registry import MODELS, Listing, on_lattice


class Planar(ABModel):
    def __init__(self, name, sequence):
        super().__init__("ab2d", sequence)


@pytest.fixture(autouse=True)
def _in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def folded_and_scored(sequence, model):
    result = ray_fold.fold(sequence, model=model, epochs=25, seed=1, workers=1, export="fold.xyz", plot="fold.png")
    [scored] = ray_fold.score("fold.xyz")
    assert (scored.model, scored.energy) == (model, pytest.approx(result.energy, abs=1e-5))
    return result


def test_a_class_of_a_new_family_runs_with_every_general_algorithm(monkeypatch):
    monkeypatch.setitem(MODELS, "planar", Listing("a test", f"{__name__}:Planar", "planar", "AB", 2))
    assert folded_and_scored("HPPHP", "planar").energy == pytest.approx(-0.00565, abs=1e-4)
    suited = {each["name"] for each in listing.algorithms() if "planar" in each["models"]}
    assert "tempering" in suited and not suited & {"les", "threading"}


def test_a_new_lattice_agrees_with_visiting_every_walk(monkeypatch):
    axes = (1, 0, 0), (0, 1, 0), (0, 0, 1), (1, -1, -1)
    lattice = Lattice("body-centred cubic", ((1, 1, 1), (1, 1, -1), (1, -1, 1)), axes, (0.3, 0.7), 0.4, 10)
    monkeypatch.setitem(LATTICES, "bcc", lattice)
    monkeypatch.setitem(MODELS, "bcc", on_lattice(lattice))

    corners = list(itertools.product((1, -1), repeat=3))
    walks = np.cumsum([[(0, 0, 0), *steps] for steps in itertools.product(corners, repeat=5)], axis=1)
    squared = ((walks[:, :, None] - walks[:, None]) ** 2).sum(axis=3)
    energies = -np.triu(squared == 3, 2).sum(axis=(1, 2))[(squared == 0).sum(axis=(1, 2)) == 6]
    counted = {energy: np.log(count) for energy, count in zip(*np.unique(energies, return_counts=True), strict=True)}

    assert ray_fold.thermo("H6", model="bcc", algorithm="exact").log_density == pytest.approx(counted)
    assert folded_and_scored("H6", "bcc").energy == energies.min()
