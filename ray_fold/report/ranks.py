"""Rank tests between the solvers of an experiment, corrected for their number."""

import itertools
import math
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import scipy

from ray_fold.report.evidence import Contest, Entry
from ray_fold.report.statistics import CONFIDENCE, holm

MOST_PAIRS = 1000
"""Past this many pairs, solvers are tested only against each problem's leader."""
FAIR_SPENDING = 4 / 3
"""A run ends only between epochs, so equal budgets give unequal costs: by a tenth or so, but far more if very small."""


class Comparison(NamedTuple):
    contest: Contest
    ahead: str
    behind: str
    superiority: float
    """The chance that a run of the one ahead beats a run of the other, with ties as half."""
    spending: float
    """The mean cost of a run of the one ahead, over that of the other."""
    p_value: float
    corrected: float

    @property
    def is_significant(self) -> bool:
        return self.corrected < 1 - CONFIDENCE

    @property
    def is_fair(self) -> bool:
        return self.spending <= FAIR_SPENDING or self.superiority == 0.5

    @property
    def is_win(self) -> bool:
        return self.is_significant and self.is_fair


def run_ranks(contest: Contest) -> dict[str, np.ndarray]:
    """Each solver's runs, ranked among all: by energy, then by the cost of reaching the target. Crashes come last."""
    scores = [_scores(contest, entry) for entry in contest.entries]
    places = np.unique(np.concatenate(scores), axis=0, return_inverse=True)[1].ravel()
    ranks = np.split(scipy.stats.rankdata(places), np.cumsum([len(each) for each in scores])[:-1])
    return {entry.label: own for entry, own in zip(contest.entries, ranks, strict=True)}


def _scores(contest: Contest, entry: Entry) -> np.ndarray:
    costs, reached = entry.cost_to(contest.goal, contest.currency)
    levels = np.rint((entry.column("energy") - (contest.target[0] or 0)) / (2 * contest.tolerance))
    if contest.target[1] == "given":
        # How far a run overshot the target at which it stopped is chance.
        levels[reached] = 0
    return np.vstack([np.column_stack([levels, costs * reached]), np.full((len(entry.errors), 2), np.inf)])


def compare(contests: Sequence[Contest]) -> list[Comparison]:
    """Mann–Whitney tests on each problem. Holm's correction covers every pair on every problem."""
    family = sum(math.comb(len(contest.entries), 2) for contest in contests)
    pairs: list[tuple[Contest, Entry, Entry]] = []
    alike = defaultdict(list)
    for contest in (contest for contest in contests if len(contest.entries) > 1):
        ranks = run_ranks(contest)
        order = sorted(contest.entries, key=lambda entry: ranks[entry.label].mean())
        for first, second in itertools.islice(
            itertools.combinations(order, 2), len(order) - 1 if family > MOST_PAIRS else None
        ):
            both = np.concatenate([ranks[first.label], ranks[second.label]])
            alike[len(ranks[first.label]), len(both), len(np.unique(both)) < len(both)].append((len(pairs), both))
            pairs.append((contest, first, second))
    chances, p_values = np.empty(len(pairs)), np.empty(len(pairs))
    # SciPy tests a batch far faster than its rows, but picks one method for it, by the sizes and the ties.
    for (size, total, _), members in alike.items():
        places, rows = map(np.array, zip(*members, strict=True))
        test = scipy.stats.mannwhitneyu(rows[:, size:], rows[:, :size], axis=1)
        chances[places], p_values[places] = test.statistic / (size * (total - size)), np.nan_to_num(test.pvalue, nan=1)
    tested = zip(pairs, chances.tolist(), p_values.tolist(), holm(p_values, family).tolist(), strict=True)
    return [_comparison(*pair, *figures) for pair, *figures in tested]


def _comparison(contest: Contest, first: Entry, second: Entry, chance: float, *p_values: float) -> Comparison:
    ahead, behind = (first, second) if chance >= 0.5 else (second, first)
    own, rivals = (entry.spent(contest.currency) for entry in (ahead, behind))
    spending = own / rivals if own and rivals else 1.0
    return Comparison(contest, ahead.label, behind.label, max(chance, 1 - chance), spending, *p_values)


def mean_places(contests: Sequence[Contest]) -> tuple[dict[str, float], float | None]:
    """Each solver's mean place on the problems that all of them ran, and Friedman's p if there are enough of both."""
    labels = list(dict.fromkeys(entry.label for contest in contests for entry in contest.entries))
    shared = [run_ranks(contest) for contest in contests if len(contest.entries) == len(labels) > 1]
    if not shared:
        return {}, None
    places = scipy.stats.rankdata([[ranks[label].mean() for label in labels] for ranks in shared], axis=1)
    testable = len(labels) > 2 and len(shared) > 4 and np.ptp(places) > 0
    p_value = float(scipy.stats.friedmanchisquare(*places.T).pvalue) if testable else None
    return dict(zip(labels, places.mean(axis=0).tolist(), strict=True)), p_value
