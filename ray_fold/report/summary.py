"""The summary: a row for each solver on each problem."""

from typing import Any

from ray_fold.report.evidence import Contest, Entry
from ray_fold.report.statistics import expected_cost

EXPECTED = {"cpu_seconds": "expected_seconds", "evaluations": "expected_evaluations"}
MEASURES = [
    *("best", "mean", "standard_deviation", "gap", "successes", "success_rate"),
    *(f"{name}{end}" for name in EXPECTED.values() for end in ("", "_low", "_high")),
]


def summarise(contest: Contest) -> list[dict[str, Any]]:
    return [
        {
            "experiment": contest.experiment,
            "name": contest.name,
            "model": contest.model,
            "solver": entry.label,
            "form": entry.recipe["form"],
            "runs": len(entry.runs),
            "failed": len(entry.errors),
            "best_known": contest.record and contest.record.best_known,
            "tuned_on": contest.tuned_on,
            "target": contest.target[0],
            "target_source": contest.target[1],
            "currency": contest.currency,
        }
        | dict.fromkeys(MEASURES)
        | (_measure(contest, entry) if len(entry.runs) else {})
        for entry in contest.entries
    ]


def _measure(contest: Contest, entry: Entry) -> dict[str, Any]:
    energies = entry.column("energy")
    successes = int((energies <= contest.goal).sum())
    row = {
        "best": float(energies.min()),
        "mean": float(energies.mean()),
        "standard_deviation": float(energies.std(ddof=1)) if len(energies) > 1 else None,
        "gap": contest.record and float(energies.min()) - contest.record.best_known,
        "successes": successes,
        # A run that crashed did not succeed.
        "success_rate": successes / (len(energies) + len(entry.errors)),
    }
    for currency, name in EXPECTED.items() if successes else ():
        row[name], row[f"{name}_low"], row[f"{name}_high"] = expected_cost(*entry.cost_to(contest.goal, currency))
    return row
