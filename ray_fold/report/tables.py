"""Tables of text, and their forms for a terminal, a page, a paper and a spreadsheet. Users' names stay text in each."""

import csv
import html
import io
import json
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

Row = Mapping[str, Any]

NOTHING = "–"
LATEX = (
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "[": "{[}", "*": "{*}", "\n": " ", "\r": " "}
    | {"−": "$-$", "–": "--", "∞": r"$\infty$", "†": r"\dag{}"}
)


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

    def latex(self) -> str:
        """For the booktabs package."""
        escapes = str.maketrans(LATEX)
        heading, *rows = (
            " & ".join(cell.translate(escapes) for cell in row) + r" \\" for row in (self.headings, *self.rows)
        )
        sides = "l" * self.words + "r" * (len(self.headings) - self.words)
        lines = [rf"\begin{{tabular}}{{{sides}}}", r"\toprule", heading, r"\midrule", *rows, r"\bottomrule"]
        return "\n".join([*lines, r"\end{tabular}", ""])


def as_csv(rows: Sequence[Row]) -> str:
    """Numbers in full. Text that a spreadsheet would take for a formula gets an apostrophe before it."""

    def inert(value: Any) -> Any:
        return f"'{value}" if isinstance(value, str) and value.lstrip(" ").startswith(tuple("=+-@\t\r\n")) else value

    csv.writer(text := io.StringIO()).writerows([*map(list, rows[:1]), *(map(inert, row.values()) for row in rows)])
    return text.getvalue()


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


def summary_table(rows: Sequence[Row]) -> Table:
    counted = bool(rows) and all(row["currency"] == "evaluations" for row in rows)
    name, unit = ("expected_evaluations", "evaluations") if counted else ("expected_seconds", "CPU s")
    headings = ["problem", "model", "solver", "form", "best", "mean", "s.d.", "gap", "success", f"{unit} to target"]
    cells = [
        [
            row["name"] + " †" * row["tuned_on"],
            *(row["model"], row["solver"], row["form"] or NOTHING),
            energy(row["best"], row["model"]),
            *(energy(row[column], row["model"], averaged=True) for column in ("mean", "standard_deviation")),
            energy(row["gap"], row["model"]),
            f"{row['successes'] or 0}/{row['runs'] + row['failed']}"
            + f", {row['failed']} failed" * bool(row["failed"]),
            _expected(row, name),
        ]
        for row in rows
    ]
    return Table(headings, cells, 4)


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
