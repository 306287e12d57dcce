"""How well log odds predict labels."""

import dataclasses

import numpy as np
from scipy.special import expit

from ray_fold.report.tables import Table, number
from ray_fold.water.descriptors import ranks
from ray_fold.water.pairs import Examples

RESAMPLES = 200


@dataclasses.dataclass(frozen=True)
class Score:
    """One classifier's figures, pooled over held-out waters. An AUC is None where there is only one class."""

    method: str
    waters: int
    accuracy: float
    balanced_accuracy: float
    mcc: float
    auc: float | None
    auc_interval: tuple[float, float]
    """The middle 95% when families are drawn again with replacement."""
    calibration_error: float
    """The mean gap between probability and outcome, over ten bins of probability."""
    site_waters: int
    site_accuracy: float | None
    site_auc: float | None
    features: list[str]
    """Those that it used in at least half of the folds."""


class Scores(list[Score]):
    def table(self) -> Table:
        shown = {"accuracy": "accuracy", "balanced": "balanced_accuracy", "MCC": "mcc", "AUC": "auc"}
        shown |= {"site accuracy": "site_accuracy", "site AUC": "site_auc"}
        rows = [[each.method, *(number(getattr(each, field), ".3f") for field in shown.values())] for each in self]
        return Table(["method", *shown], rows, 1)

    def _repr_html_(self) -> str:
        return self.table().html()


def auc(log_odds: np.ndarray, conserved: np.ndarray) -> float | None:
    """The chance that a conserved water outranks a displaced one."""
    if conserved.all() or not conserved.any():
        return None
    places = ranks(log_odds)
    return float(0.5 + places[conserved].mean() - places[~conserved].mean())


def score(method: str, log_odds: np.ndarray, examples: Examples, features: list[str]) -> Score:
    conserved, site, said, chances = examples.conserved, examples.at_site, log_odds > 0, expit(log_odds)
    return Score(
        method=method,
        waters=len(conserved),
        accuracy=float(np.mean(said == conserved)),
        balanced_accuracy=float(said[conserved].mean() + 1 - said[~conserved].mean()) / 2,
        mcc=float(np.corrcoef(said, conserved)[0, 1]) if 0 < said.mean() < 1 else 0.0,
        auc=auc(log_odds, conserved),
        auc_interval=_auc_interval(log_odds, conserved, examples.family),
        calibration_error=float(np.abs(np.bincount((chances * 10).astype(int), chances - conserved)).sum() / len(said)),
        site_waters=int(site.sum()),
        site_accuracy=float(np.mean(said[site] == conserved[site])) if site.any() else None,
        site_auc=auc(log_odds[site], conserved[site]),
        features=features,
    )


def _auc_interval(log_odds: np.ndarray, conserved: np.ndarray, family: np.ndarray) -> tuple[float, float]:
    members = [np.flatnonzero(family == each) for each in np.unique(family)]
    choices = np.random.default_rng(0).choice(len(members), (RESAMPLES, len(members)))
    draws = (np.concatenate([members[each] for each in row]) for row in choices)
    areas = [area for each in draws if (area := auc(log_odds[each], conserved[each])) is not None]
    low, high = np.quantile(areas, [0.025, 0.975])
    return float(low), float(high)
