"""Who found the elites, and who took them in."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ray_fold.report.evidence import Evidence
from ray_fold.report.tables import Table, energy


class Exchange:
    """Counts for each solver of each experiment, over all its runs."""

    def __init__(self, evidence: Evidence, best_runs: Sequence[int]) -> None:
        """The final boards of `best_runs` are also kept whole."""
        self.solvers: dict[tuple[str | None, str], int] = {}
        self.solver_of = np.zeros(len(evidence.runs), np.int64)
        for contest in evidence.contests:
            for entry in contest.entries:
                key = contest.experiment, entry.label
                self.solver_of[entry.runs] = self.solvers.setdefault(key, len(self.solvers))
        self.best, self.found, self.taken = (defaultdict[int, Counter](Counter) for _ in range(3))
        self.boards: dict[int, list[dict]] = defaultdict(list)
        self.moves: dict[int, list[dict]] = defaultdict(list)
        is_shown = pc.field("run").isin(pa.array(best_runs, pa.int32()))
        for chunk in evidence.history("elites", ["rank", "energy", "island", "algorithm", "epoch"]):
            self._count(self.found, chunk, ["algorithm"])
            self._count(self.best, chunk.filter(pc.field("rank") == 1), ["algorithm"])
            for row in chunk.filter(is_shown).to_pylist():
                self.boards[row["run"]].append(row)
        route = ["source_algorithm", "destination_algorithm"]
        for chunk in evidence.history("migrations", [*route, "source", "destination", "energy"]):
            self._count(self.taken, chunk, route)
            for row in chunk.filter(is_shown).to_pylist():
                self.moves[row["run"]].append(row)

    def _count(self, counts: dict[int, Counter], chunk: pa.Table, columns: list[str]) -> None:
        chunk = chunk.append_column("solver", pa.array(self.solver_of[chunk["run"].to_numpy()]))
        for row in chunk.group_by(["solver", *columns]).aggregate([([], "count_all")]).to_pylist():
            counts[row["solver"]][tuple(row[column] for column in columns)] += row["count_all"]

    def table(self, experiment: str | None, labels: Sequence[str]) -> Table:
        rows = []
        for label in labels:
            solver = self.solvers[experiment, label]
            best, found, taken = self.best[solver], self.found[solver], self.taken[solver]
            for algorithm in sorted({name for names in (*found, *taken) for name in names}):
                takers = Counter({taker: count for (finder, taker), count in taken.items() if finder == algorithm})
                shares = [f"{counts[algorithm,] / max(counts.total(), 1):.0%}" for counts in (best, found)]
                takings = ", ".join(f"{taker} {count:,}" for taker, count in takers.most_common())
                rows.append([label, algorithm, takings or "nobody", *shares])
        return Table(["solver", "finder", "its folds were taken in by", "runs' best folds", "final elites"], rows, 3)

    def board(self, run: int, model: str) -> Table:
        rows = []
        for elite in self.boards[run]:
            takers = [
                f"{move['destination_algorithm']} {move['destination']}"
                for move in self.moves[run]
                if (move["source"], move["energy"]) == (elite["island"], elite["energy"])
            ]
            finder = f"{elite['algorithm']} {elite['island']}"
            rows.append([finder, ", ".join(takers) or "nobody", str(elite["epoch"]), energy(elite["energy"], model)])
        return Table(["found by island", "taken in by", "epoch", "energy"], rows, 2)
