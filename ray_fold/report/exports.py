"""The summary for a spreadsheet and for a paper. Users' names stay text in both."""

import csv
import io
import itertools
from collections.abc import Sequence
from typing import Any

from pylatexenc.latexencode import RULE_DICT, UnicodeToLatexConversionRule, UnicodeToLatexEncoder

from ray_fold.report.findings import Findings
from ray_fold.report.tables import Row, summary_columns

# The library's own rules leave what follows `\\` to be read as its option, and set | as a dash in the default font.
_OURS = {"[": "{[}", "*": "{*}", "|": r"\textbar{}", "−": "$-$", "–": "--", "\n": " ", "\r": " ", "\t": " "}
_ENCODER = UnicodeToLatexEncoder(
    conversion_rules=[UnicodeToLatexConversionRule(RULE_DICT, {ord(key): _OURS[key] for key in _OURS}), "defaults"],
    unknown_char_policy=lambda character: f"U+{ord(character):04X}",
    unknown_char_warning=False,
)


def as_csv(rows: Sequence[Row]) -> str:
    """Numbers in full. Text that a spreadsheet would take for a formula gets an apostrophe before it."""

    def inert(value: Any) -> Any:
        return f"'{value}" if isinstance(value, str) and value.lstrip(" ").startswith(tuple("=+-@\t\r\n")) else value

    csv.writer(text := io.StringIO()).writerows([*map(list, rows[:1]), *(map(inert, row.values()) for row in rows)])
    return text.getvalue()


def as_latex(findings: Findings) -> str:
    """A `tabular` for booktabs, narrow enough for a page: problems head their rows, and the rest is for the caption."""
    rows, columns = findings.rows, summary_columns(findings.rows)
    problems, models, forms = (columns.pop(heading) for heading in ("problem", "model", "form"))
    cells = {latex_text(heading): list(map(latex_text, column)) for heading, column in columns.items()}
    lines = [rf"\begin{{tabular}}{{l{'r' * (len(cells) - 1)}}}", r"\toprule", " & ".join(cells) + r" \\"]
    for _, group in itertools.groupby(range(len(rows)), lambda place: (problems[place], models[place])):
        places = list(group)
        title = latex_text(f"{problems[places[0]]} ({models[places[0]]})")
        lines += [r"\midrule", rf"\multicolumn{{{len(cells)}}}{{l}}{{\textit{{{title}}}}} \\"]
        _embolden_lowest(cells["mean"], {place: rows[place]["mean"] for place in places if rows[place]["runs"]})
        lines += [" & ".join(column[place] for column in cells.values()) + r" \\" for place in places]
    solvers = dict.fromkeys(f"{solver} is {form}" for solver, form in zip(columns["solver"], forms, strict=True))
    caption = [findings.name or "Single folds", f"Forms: {'; '.join(solvers)}.", "The lowest mean is bold."]
    comments = [f"% {latex_text(sentence)}" for sentence in (*caption, *findings.notes)]
    return "\n".join([*comments, *lines, r"\bottomrule", r"\end{tabular}", ""])


def _embolden_lowest(column: list[str], values: dict[int, Any]) -> None:
    """Along with those that look the same."""
    if len(values) > 1:
        lowest = column[min(values, key=values.__getitem__)]
        for place in values:
            column[place] = rf"{{\bfseries\boldmath {lowest}}}" if column[place] == lowest else column[place]


def latex_text(text: str) -> str:
    return _ENCODER.unicode_to_latex(text)
