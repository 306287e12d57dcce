import numpy as np
import pytest

import ray_fold
from ray_fold.api.options import Solver
from ray_fold.islands.board import BLANK, Board, Elite, Report
from ray_fold.models.problem import Chain


def posted(island, fold, energy, epoch=0):
    return Report(island, Elite(fold, energy, island, epoch), [], 0, 0.0)


@pytest.fixture
def plan():
    return Solver(islands="ga:3").plan(Chain("test", "ab2d", "ABBABBABABBAB"), 0)


def test_the_board_keeps_one_of_a_fold_and_its_mirror_image_and_ignores_a_repeat(plan):
    random = np.random.default_rng(0)
    folds = plan.model.relax(plan.model.random(30, random), random).folds
    one, other = folds[0], folds[plan.model.distances(folds[:1], folds).argmax()]
    board = Board(plan, BLANK)
    batches = [posted(2, -one, -2.5)], [posted(0, one, -2.0), posted(1, other, -1.0)]
    bulletin = board.merge(0, *batches).bulletin
    assert [(elite.island, elite.energy) for elite in bulletin.elites] == [(2, -2.5), (1, -1.0)]
    assert [elite.island for elite in bulletin.news_for(2, plan)] == [1]
    assert board.merge(0, *batches).bulletin is bulletin
    assert board.merge(1, [posted(0, one, -2.5, epoch=1)]).bulletin.news_for(1, plan) == []


def migrations(tmp_path, **options):
    ray_fold.fold("fib21", epochs=36, seed=3, workers=1, store=tmp_path, **options)
    return ray_fold.load(tmp_path).migrations.to_pylist()


def test_elites_cross_between_colonies_and_schools(tmp_path):
    rows = migrations(tmp_path, islands="aco,afsa")
    assert {(row["source_algorithm"], row["destination_algorithm"]) for row in rows} == {
        ("aco", "afsa"),
        ("afsa", "aco"),
    }
    assert min(row["epoch"] for row in rows) >= 2


def test_on_a_ring_each_island_reads_only_the_one_before(tmp_path):
    rows = migrations(tmp_path, islands="aco:2,ga:2", topology="ring")
    assert {(row["source"], row["destination"]) for row in rows} == {(0, 1), (1, 2), (2, 3), (3, 0)}


def test_without_a_topology_nothing_migrates(tmp_path):
    assert migrations(tmp_path, islands="aco:2,ga:2", topology="none") == []


def test_epochs_start_small_and_grow_by_at_most_a_tenth_of_the_work_so_far(plan):
    works = np.array([plan.work(epoch) for epoch in range(300)])
    assert works[0] <= 1_000_000
    assert (works[11:] <= 0.1001 * np.cumsum(works)[10:-1]).all()
    assert works.max() <= 300_000_000
