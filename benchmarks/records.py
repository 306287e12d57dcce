"""The table of records: each catalogued instance, with default settings on two workers, until its best-known energy."""

import tempfile
from collections.abc import Iterator

from ray_fold.api.folding import fold_each
from ray_fold.models import catalogue
from ray_fold.models.registry import MODELS


def measure(quick: bool) -> Iterator[dict]:
    longest, limit = (25, 10) if quick else (1000, 600)
    for model in MODELS:
        names = [each.name for each in catalogue.benchmarks() if each.model == model and len(each.sequence) <= longest]
        with tempfile.TemporaryDirectory() as store:
            options = {"model": model, "target": "best", "time": limit, "seed": 1, "workers": 2, "store": store}
            for result in fold_each(names, options | {"progress": False}):
                figures = {"best_known": result.best_known, "energy": round(result.energy, 4)}
                yield {"name": f"{result.name} {model}", **figures, "seconds": round(result.wall_seconds, 2)}
