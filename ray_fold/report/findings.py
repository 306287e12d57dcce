"""What one experiment shows: its summary, with each solver's wins and losses, and what a reader must know of both."""

from collections import Counter
from collections.abc import Sequence

from ray_fold.report import ranks
from ray_fold.report.evidence import Contest
from ray_fold.report.summary import summarise
from ray_fold.report.tables import shows_success


class Findings:
    def __init__(self, name: str | None, contests: Sequence[Contest]) -> None:
        self.name, self.contests = name, contests
        self.labels = list(dict.fromkeys(entry.label for contest in contests for entry in contest.entries))
        self.comparisons = ranks.compare(contests)
        wins = Counter((each.contest, each.ahead) for each in self.comparisons if each.is_win)
        losses = Counter((each.contest, each.behind) for each in self.comparisons if each.is_win)
        self.rows = [
            row
            | {"wins": wins[contest, entry.label], "losses": losses[contest, entry.label]}
            | {"mean_seconds": entry.spent("cpu_seconds"), "mean_evaluations": entry.spent("evaluations")}
            | {"sequence": contest.sequence}
            for contest in contests
            for entry, row in zip(contest.entries, summarise(contest), strict=True)
        ]

    @property
    def notes(self) -> list[str]:
        notes = []
        if self.comparisons:
            notes.append("Won–lost counts the rivals that a solver beats and loses to (Mann–Whitney, Holm, 5%).")
        if uneven := [each for each in self.comparisons if not each.is_fair]:
            worst = max(uneven, key=lambda each: each.spending)
            notes.append(
                f"The solvers did not spend alike: on {worst.contest.name!r}, {worst.ahead!r} spent "
                f"{worst.spending:.1f} times as much as {worst.behind!r}. Such a lead is no win. "
                "Give all the same time or evaluations, and enough for many epochs."
            )
        if shows_success(self.rows) and any(row["target_source"] == "lowest found" for row in self.rows):
            notes.append("Where no best energy is known, the target is the lowest that any run found.")
        if any(contest.tuned_on for contest in self.contests):
            notes.append("† This instance was used to tune the shipped defaults, so it flatters them.")
        return notes
