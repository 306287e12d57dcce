"""Tables of text, and their forms for a terminal and a page. Users' names stay text in both."""

import html
import json
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

Row = Mapping[str, Any]

NOTHING = "–"


class Table(NamedTuple):
    headings: Sequence[str]
    rows: Sequence[Sequence[str]]
    words: int
    """How many columns on the left hold words. The rest hold numbers."""

    def text(self) -> str:
        """A line a row, without the control characters that a terminal would obey."""
        rows = [[cell if cell.isprintable() else ascii(cell) for cell in row] for row in (self.headings, *self.rows)]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        forms = [f"{'<' if place < self.words else '>'}{width}" for place, width in enumerate(widths)]
        return "\n".join("  ".join(map(format, row, forms)).rstrip() for row in rows)

    def html(self) -> str:
        def line(tag: str, cells: Sequence[str]) -> str:
            sides = ["left"] * self.words + ["right"] * len(cells)
            parts = (
                f'<{tag} align="{side}">{html.escape(cell)}</{tag}>' for side, cell in zip(sides, cells, strict=False)
            )
            return f"<tr>{''.join(parts)}</tr>\n"

        body = "".join(line("td", row) for row in self.rows)
        return f"<table><thead>{line('th', self.headings)}</thead><tbody>{body}</tbody></table>"


def number(value: float | None, form: str) -> str:
    if value is None:
        return NOTHING
    text = format(value, f"z{form}")
    return f"−{text[1:]}" if text.startswith("-") else text


def energy(value: float | None, model: str, averaged: bool = False) -> str:
    return number(value, {"ab": ".4f", "hp": ".2f" if averaged else ".0f"}.get(model[:2], ".6g"))


def budget_text(row: Row) -> str:
    units = {"seconds": "{:g} s", "epochs": "{:,} epochs", "evaluations": "{:,} evaluations", "patience": "patience {}"}
    limits = [units[key].format(limit) for key, limit in json.loads(row["budget"] or "{}").items() if key in units]
    return ", ".join(limits + ["the target"] * (row["target"] is not None))


def _cost(value: float | None) -> str:
    if value is None:
        return "∞"
    size = next((size for size in (9, 6, 3) if value >= 0.9995 * 10**size), 0)
    return f"{value / 10**size:.3g}" + {9: "G", 6: "M", 3: "k", 0: ""}[size]


def _expected(row: Row, name: str) -> str:
    if not row["runs"]:
        return NOTHING
    low, high = row[f"{name}_low"], row[f"{name}_high"]
    return _cost(row[name]) + ("" if low is None else f" ({_cost(low)}–{_cost(high)})")


def shows_success(rows: Sequence[Row]) -> bool:
    """A lowest energy that no solver found twice is luck, and says nothing as a target."""
    return any(row["target_source"] != "lowest found" or (row["successes"] or 0) > 1 or row["failed"] for row in rows)


def summary_columns(rows: Sequence[Row]) -> dict[str, list[str]]:
    """The cells under each heading, without the columns that would say nothing."""
    counted = all(row["currency"] == "evaluations" for row in rows)
    name, unit = ("evaluations", "evaluations") if counted else ("seconds", "CPU s")
    cells: dict[str, Callable[[Row], str]] = {
        "problem": lambda row: row["name"] + " †" * row["tuned_on"],
        "model": lambda row: row["model"],
        "solver": lambda row: row["solver"],
        "form": lambda row: row["form"] or NOTHING,
        "best": lambda row: energy(row["best"], row["model"]),
        "mean": lambda row: energy(row["mean"], row["model"], averaged=True),
        "s.d.": lambda row: energy(row["standard_deviation"], row["model"], averaged=True),
        unit: lambda row: _cost(row[f"mean_{name}"]) if row["runs"] else NOTHING,
    }
    if any(row["best_known"] is not None for row in rows):
        cells["gap"] = lambda row: energy(row["gap"], row["model"])
    if shows_success(rows):
        cells |= {"success": _success, "to target": lambda row: _expected(row, f"expected_{name}")}
    else:
        cells["runs"] = lambda row: f"{row['runs']:,}"
    if len({(row["name"], row["model"]) for row in rows}) < len(rows):
        cells["won–lost"] = lambda row: f"{row['wins']}–{row['losses']}"
    return {heading: list(map(cell, rows)) for heading, cell in cells.items()}


def _success(row: Row) -> str:
    return f"{row['successes'] or 0}/{row['runs'] + row['failed']}" + f", {row['failed']} failed" * bool(row["failed"])


def summary_table(rows: Sequence[Row]) -> Table:
    columns = summary_columns(rows)
    return Table(list(columns), list(zip(*columns.values(), strict=True)), 4)


def plan_table(rows: Sequence[Row]) -> Table:
    words = ("name", "model", "solver", "form", "islands")
    cells = [
        [*(row[key] for key in words), budget_text(row), f"{row['runs']:,}", f"{row['missing']:,}"] for row in rows
    ]
    return Table(["problem", *words[1:], "budget", "runs", "to do"], cells, 6)


def parameter_table(values: Row, importance: Mapping[str, float]) -> Table:
    def share(key: str) -> float | None:
        # A mix has a weight for each algorithm.
        return max((each for name, each in importance.items() if f"{name}.".startswith(f"{key}.")), default=None)

    cells = [
        [key, f"{value:.4g}" if isinstance(value, float) else str(value), number(share(key), ".0%")]
        for key, value in values.items()
    ]
    return Table(["parameter", "best", "importance"], cells, 1)


def validation_table(sweep: Row) -> Table:
    cells = []
    for prefix, where in (("", "fresh seeds"), ("holdout_", "held-out inputs")):
        if interval := sweep.get(f"{prefix}interval"):
            verdict = "better" if interval[1] < 0 else "worse" if interval[0] > 0 else "not shown to differ"
            scores = [number(sweep[f"{prefix}{which}_score"], ".4f") for which in ("default", "tuned")]
            cells.append([where, verdict, *scores, " to ".join(number(limit, ".4f") for limit in interval)])
    return Table(["validated on", "tuned is", "start", "tuned", "difference (95%)"], cells, 2)
