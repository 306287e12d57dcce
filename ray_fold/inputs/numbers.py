"""Rows of numbers, as programs print them and spreadsheets save them."""

import csv
import re

from ray_fold.errors import InputError
from ray_fold.inputs.names import quoted

NUMBER = re.compile(r"[-+]?(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][-+]?\d+)?", re.ASCII)
UNIT = re.compile(r"(?<=\b[xyzXYZ]) ?[(\[][^)\]]*[)\]]")


def parse_numbers(lines: list[str]) -> list[list[float]]:
    """The rows under any titles, without a first column of labels. Under a header of x, y and z, only those columns.

    A comma is a decimal mark between tabs, semicolons or quotation marks, and anywhere else it parts two numbers.
    """
    table = _cells([UNIT.sub("", line).replace("−", "-").rstrip(" \n") for line in lines])
    header = next((place for place, row in enumerate(table) if {"x", "y"} <= set(map(str.lower, row))), None)
    rows = _unheaded(table) if header is None else _coordinates(table[header], table[header + 1 :])
    if (bad := next((cell for row in rows for cell in row if not NUMBER.fullmatch(cell)), None)) is not None:
        raise InputError(f"Cannot read {quoted(bad)} as a number." if bad else "A row of coordinates lacks a number.")
    return [[float(cell.replace(",", ".")) for cell in row] for row in rows]


def _cells(lines: list[str]) -> list[list[str]]:
    last = lines[-1].strip()
    delimiter = next((mark for mark in ";\t," if mark in last), None)
    if delimiter is None or re.search(r"[\[\]()]", last):
        return [re.findall(r'[^\s,;()\[\]"]+', line.replace("array(", "")) for line in lines]
    try:
        rows = list(csv.reader(lines, delimiter=delimiter, skipinitialspace=True))
    except csv.Error as error:
        raise InputError(f"Cannot read the file as a table ({error}).") from error
    return [[cell.strip().rstrip(",") for cell in row] for row in rows]


def _unheaded(table: list[list[str]]) -> list[list[str]]:
    rows = [words for row in table if (words := " ".join(row).split())]
    # Half of a title or more is words.
    mostly_numbers = (2 * sum(NUMBER.fullmatch(cell) is not None for cell in row) > len(row) for row in rows)
    rows = rows[next((place for place, is_data in enumerate(mostly_numbers) if is_data), 0) :]
    labelled = all(len(row) > 2 and row[0].isalpha() for row in rows)
    return [row[labelled:] for row in rows]


def _coordinates(header: list[str], table: list[list[str]]) -> list[list[str]]:
    """A row without any number gives units, or repeats the header."""
    names = [name.lower() for name in header]
    rows = [row for row in table if any(map(NUMBER.fullmatch, row))]
    # R gives the column of row names no heading.
    shift = all(len(row) == len(names) + 1 and row[-1] for row in rows)
    places = [names.index(axis) + shift for axis in "xyz" if axis in names]
    points = [[row[place] if place < len(row) else "" for place in places] for row in rows]
    return points if any(point[-1] for point in points) else [point[:2] for point in points]
