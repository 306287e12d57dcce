"""`evaluate`: nested cross-validation, in which a held-out family has no part in anything that is fitted."""

import functools
import tempfile
from typing import Any

import numpy as np
from pydantic import Field

from ray_fold.inputs.text import PathLike
from ray_fold.inputs.validation import validated
from ray_fold.report.live import Display
from ray_fold.runtime import open_runtime
from ray_fold.water.classifiers import PLAIN_K, Bayes, Logistic, Neighbours
from ray_fold.water.descriptors import CLASSIC
from ray_fold.water.fitting import deal, fit
from ray_fold.water.model import Method
from ray_fold.water.pairs import Examples, read_pairs
from ray_fold.water.scores import Scores, score
from ray_fold.water.training import FittingOptions, count_families

TRAINED: dict[str, Method] = {"evolved-knn": "knn", "evolved-bayes": "bayes", "shipped": "logistic"}

Answers = dict[str, tuple[np.ndarray, np.ndarray]]
"""By method, the log odds of the held-out waters and the weight of each feature."""


class EvaluationOptions(FittingOptions):
    folds: int = Field(25, ge=3)


def evaluate(pairs: PathLike, **options: Any) -> Scores:
    """Score the trained classifiers, and plain ones beside them, on families that they never saw.

    Each fold repeats all of `train`. The keywords are folds (at most one a family), evaluations, seed, workers,
    address and progress.
    """
    chosen, examples = validated(EvaluationOptions, options), read_pairs(pairs)
    count, display = min(chosen.folds, count_families(examples, 3, pairs)), Display(chosen.progress)
    folds, answers = deal(examples.family, count), {}
    display.say(f"Training on {len(folds):,} waters {count} times, each without one fold of families.")
    with open_runtime(chosen.workers, chosen.address, display.say) as runtime:
        for fold, answer in runtime.map(functools.partial(hold_out, examples, folds, chosen), range(count)):
            answers[fold] = answer
            display.say(f"Held out {len(answers)} of {count} folds.")
    majority = np.full(len(folds), np.inf if examples.conserved.mean() >= 0.5 else -np.inf)
    scores = Scores([score("majority", majority, examples, [])])
    for method in answers[0]:
        log_odds = np.empty(len(folds))
        for fold, answer in answers.items():
            log_odds[folds == fold] = answer[method][0]
        usual = np.mean([answer[method][1] != 0 for answer in answers.values()], axis=0) >= 0.5
        scores.append(score(method, log_odds, examples, np.array(examples.names)[usual].tolist()))
    return scores


def hold_out(examples: Examples, folds: np.ndarray, options: FittingOptions, fold: int) -> Answers:
    known, unseen = examples[folds != fold], examples.features[folds == fold]
    with tempfile.TemporaryDirectory() as store:
        model = fit(known, options.evaluations, seed=options.seed, workers=1, store=store, progress=False)
    points, queries, conserved = model.scale.apply(known.features), model.scale.apply(unseen), known.conserved
    eight, every = np.isin(examples.names, CLASSIC) * 1.0, np.ones(len(examples.names))
    plain: dict[str, Logistic | Bayes | Neighbours] = {"logistic": Logistic.fit(points * eight, conserved)}
    for suffix, weights in (("", eight), ("-all", every)):
        plain[f"knn{suffix}"] = Neighbours.fit(points, conserved, known.family, weights, PLAIN_K)
        plain[f"naive-bayes{suffix}"] = Bayes.fit(points, conserved, weights)
    return {name: (classifier.log_odds(queries), classifier.weights) for name, classifier in plain.items()} | {
        name: (model.log_odds(unseen, method), getattr(model, method).weights) for name, method in TRAINED.items()
    }
