"""Tables of text, as people and spreadsheets save them."""

import csv
from collections.abc import Iterator, Sequence

from ray_fold.errors import InputError
from ray_fold.inputs.text import PathLike, read_lines

DELIMITERS = ",;\t|"
MOST_TITLE_LINES = 50


def read_table(path: PathLike, required_columns: Sequence[str]) -> list[dict[str, str]]:
    return parse_table(path, list(read_lines(path)), required_columns)


def parse_table(path: PathLike, lines: list[str], required_columns: Sequence[str]) -> list[dict[str, str]]:
    """A CSV file's rows, keyed by lower-case column name. Every cell stays text, so `1e10` is still a PDB id.

    The header is the first line that names all the required columns, and shows the delimiter. Titles above it,
    empty rows, `#` comments and repeats of the header are skipped. A required cell may not be empty.
    """
    start, delimiter, columns = _header(path, lines, required_columns)
    rows = []
    for number, cells in _numbered_rows(path, lines, start + 1, delimiter):
        if not any(cells) or cells[0].startswith("#") or _repeats(cells, columns):
            continue
        if any(cells[len(columns) :]):
            raise InputError(f"{path}, line {number}: there are {len(cells)} cells under {len(columns)} column names.")
        row = {column: cell for column, cell in zip(columns, cells + [""] * len(columns), strict=False) if column}
        if empty := [column for column in required_columns if not row[column]]:
            raise InputError(f"{path}, line {number}: {empty[0]!r} is empty.")
        rows.append(row)
    if not rows:
        raise InputError(f"{path} has no rows under its header.")
    return rows


def _header(path: PathLike, lines: list[str], required: Sequence[str]) -> tuple[int, str, list[str]]:
    """The header's line index, its delimiter and its column names."""
    readings = [
        (index, delimiter, _names(next(csv.reader([line[: csv.field_size_limit()]], delimiter=delimiter))))
        for index, line in enumerate(lines[:MOST_TITLE_LINES])
        for delimiter in DELIMITERS
    ]
    if not readings:
        raise InputError(f"{path} is empty.")
    index, delimiter, columns = max(readings, key=lambda reading: len(set(required) & set(reading[2])))
    if missing := [column for column in required if column not in columns]:
        raise InputError(f"{path} has no column {missing[0]!r}. Its header must name: {', '.join(required)}.")
    if repeated := [column for column in columns if column and columns.count(column) > 1]:
        raise InputError(f"{path} has more than one column {repeated[0]!r}.")
    return index, delimiter, columns


def _numbered_rows(path: PathLike, lines: list[str], start: int, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    # Strictly, or a stray quotation mark would swallow the rows below it.
    reader = csv.reader(lines[start:], delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        for cells in reader:
            yield start + reader.line_num, [cell.strip() for cell in cells]
    except csv.Error as error:
        raise InputError(f"{path}, line {start + reader.line_num}: cannot read this as CSV ({error}).") from error


def _repeats(cells: list[str], columns: list[str]) -> bool:
    return _names(cells[:1]) == columns[:1] and _names(cells) == columns


def _names(cells: list[str]) -> list[str]:
    return ["_".join(cell.strip('# "').lower().replace("-", " ").split()) for cell in cells]
