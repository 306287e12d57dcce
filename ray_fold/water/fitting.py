"""Fitting a model. Whatever is chosen or evolved is judged on families that its classifier was not fitted to."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from ray_fold.api.minimizing import minimize
from ray_fold.models.space import Genes
from ray_fold.water.classifiers import PLAIN_K, Bayes, Logistic, Neighbours, Scale, log_loss
from ray_fold.water.model import WaterModel
from ray_fold.water.pairs import Examples

INNER_FOLDS = 5
PENALTIES = (1.0, 10.0, 100.0, 1000.0)
FEATURE_COST = 2e-4
"""What a feature must take off the log loss, which is about 0.55, to be worth having."""
MOST_JUDGED, MOST_KNOWN = 1500, 6000
"""The waters that a kNN's fitness is measured on, and that may vote. They bound the cost of an evaluation."""
MOST_K = 200
BREEDING = {"relax": False, "size": 20, "hop_rate": 0.3, "crossover": "uniform", "mutations": 4, "mutation_scale": 0.2}


def deal(families: np.ndarray, folds: int) -> np.ndarray:
    """A fold for each water: whole families, largest first, go to the fold with the fewest waters."""
    sizes, loads = np.bincount(families), np.zeros(folds)
    fold_of = np.zeros(len(sizes), np.int64)
    for family in np.argsort(-sizes, kind="stable"):
        fold_of[family] = loads.argmin()
        loads[fold_of[family]] += sizes[family]
    return fold_of[families]


def fit(examples: Examples, evaluations: int, **options: Any) -> WaterModel:
    """`evaluations` is the kNN's budget, and the other keywords go to `minimize`."""
    scale = Scale.fit(examples.features)
    points, conserved, folds = scale.apply(examples.features), examples.conserved, deal(examples.family, INNER_FOLDS)
    logistic, logistic_odds = _ridge(points, conserved, folds)
    # The discriminant's fitness is a hundred times cheaper than the kNN's, and done before workers could start.
    bayes, bayes_odds = _evolve_bayes(
        points, conserved, folds, options | {"evaluations": 5 * evaluations, "workers": 1, "address": None}
    )
    knn, knn_odds = _evolve_knn(
        points, conserved, examples.family, np.abs(logistic.weights), options | {"evaluations": evaluations}
    )
    lines = [Logistic.fit(odds[:, None], conserved) for odds in (logistic_odds, knn_odds, bayes_odds)]
    calibration = np.array([(line.weights[0], line.intercept) for line in lines])
    return WaterModel(examples.names, scale, logistic, knn, bayes, calibration)


def _held_out(folds: np.ndarray, predict: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    """A row for each water, from `predict(others)` for the waters that are not `others`."""
    parts = [predict(folds != fold) for fold in np.unique(folds)]
    return np.concatenate(parts)[np.argsort(np.argsort(folds, kind="stable"))]


def _ridge(points: np.ndarray, conserved: np.ndarray, folds: np.ndarray) -> tuple[Logistic, np.ndarray]:
    def predict(penalty: float, others: np.ndarray) -> np.ndarray:
        return Logistic.fit(points[others], conserved[others], penalty).log_odds(points[~others])

    odds = {penalty: _held_out(folds, functools.partial(predict, penalty)) for penalty in PENALTIES}
    best = min(odds, key=lambda penalty: log_loss(odds[penalty], conserved))
    return Logistic.fit(points, conserved, best), odds[best]


def _evolve_bayes(
    points: np.ndarray, conserved: np.ndarray, folds: np.ndarray, options: dict[str, Any]
) -> tuple[Bayes, np.ndarray]:
    size = points.shape[1]
    naive = Bayes.fit(points, conserved, np.ones(size))
    evidence = _held_out(
        folds, lambda others: Bayes.fit(points[others], conserved[others], naive.weights).evidence(points[~others])
    )

    def bayes_fitness(genes: np.ndarray) -> float:
        return log_loss(evidence @ genes[:size] + naive.prior, conserved) + FEATURE_COST * genes[size:].sum()

    coefficients = minimize(
        bayes_fitness, Genes("coefficients", "real", size, 0, 1), mask=True, islands="ga", **options
    ).genes["coefficients"]
    return naive._replace(weights=coefficients), evidence @ coefficients + naive.prior


def _evolve_knn(
    points: np.ndarray, conserved: np.ndarray, families: np.ndarray, hints: np.ndarray, options: dict[str, Any]
) -> tuple[Neighbours, np.ndarray]:
    """The population starts from the plain kNN, and from one that weighs each feature as the hints do."""
    size, (judged, known) = points.shape[1], (_spread(len(points), most) for most in (MOST_JUDGED, MOST_KNOWN))
    voters, jury = (points[known], conserved[known], families[known]), (points[judged], families[judged])

    def classifier(genes: np.ndarray) -> Neighbours:
        return Neighbours.fit(*voters, genes[:size], int(genes[size]))

    def knn_fitness(genes: np.ndarray) -> float:
        return log_loss(classifier(genes).log_odds(*jury), conserved[judged]) + FEATURE_COST * genes[-size:].sum()

    hinted = np.sqrt(hints / max(hints.max(), 1e-9))
    knn = classifier(
        minimize(
            knn_fitness,
            [Genes("weights", "real", size, 0, 1), Genes("k", "integer", 1, 1, MOST_K)],
            mask=Genes("mask", "boolean", size),
            start=[np.r_[np.ones(size), PLAIN_K, np.ones(size)], np.r_[hinted, PLAIN_K, hinted >= np.median(hinted)]],
            islands="ga:2",
            set={"ga": BREEDING},
            **options,
        ).x
    )
    return knn, knn.log_odds(points, families)


def _spread(count: int, most: int) -> np.ndarray:
    """At most so many indices, evenly through all."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(np.int64)
