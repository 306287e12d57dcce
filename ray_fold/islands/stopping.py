"""When a search ends. All but the clock is judged on complete epochs, so it does not depend on timing."""

from dataclasses import dataclass

from ray_fold.islands.ledger import Ledger
from ray_fold.models.base import Model


@dataclass(frozen=True)
class Stop:
    """Whichever of these comes first. All are totals for the run."""

    seconds: float | None = None
    epochs: int | None = None
    evaluations: int | None = None
    target: float | None = None
    patience: int | None = None
    """Epochs without a lower energy."""
    at_bound: bool = True
    """Whether to stop at a fold that meets the model's lower bound."""

    def reason(self, ledger: Ledger, model: Model) -> str | None:
        if ledger.best is None:
            return None
        slack = 0.0 if model.discrete else model.resolution
        reached = {
            "target": self.target is not None and ledger.best.energy <= self.target + slack,
            "optimal": self.at_bound and ledger.best.energy <= model.lower_bound,
            "epochs": self.epochs is not None and ledger.epochs >= self.epochs,
            "evaluations": self.evaluations is not None and ledger.evaluations >= self.evaluations,
            "patience": self.patience is not None and ledger.epochs - ledger.last_gain >= self.patience,
            "time": self.seconds is not None and ledger.wall_seconds >= self.seconds,
        }
        return next((name for name, met in reached.items() if met), None)
