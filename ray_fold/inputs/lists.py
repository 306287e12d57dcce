"""Sequences without names: one a line, or one pasted over several lines. What could be either is refused."""

import re

from ray_fold.errors import InputError
from ray_fold.inputs.names import quoted
from ray_fold.inputs.text import PathLike

ADVICE = "Put a >name line above each sequence."
COMMENT = re.compile(r"^\s*[#;].*|\s#.*|^\s*\d+[.)]\s|^\s*//\s*$")
"""With the numbers of a numbered list, and the line that ends a database's entry."""
OPENING = re.compile(r"ORIGIN$|SQ   |\d+0(\s+\d+0)*$")
"""What GenBank and UniProt put above a sequence: a keyword, or a ruler of positions."""
NUMBERED = re.compile(r"(?P<first>\d+\s)?(?P<residues>.*?)(?P<last>\s\d+)?")
TITLE = re.compile(r"(?i:\b(seq|sequence|name|peptide|protein|chain|input|benchmark)s?\b)|\b[A-Z][a-z]{2,}(?![\w-])")
TWO_LETTERS = re.compile(r"[^A-Z]*([HP][^A-Z]*)+|[^A-Z]*([AB][^A-Z]*)+", re.IGNORECASE)
USUAL_WIDTHS, LEAST_WIDTH = (60, 70, 80), 50


def listed_sequences(path: PathLike, text_lines: list[str]) -> list[str]:
    lines = [kept for line in text_lines if (kept := COMMENT.sub("", line).strip().strip('",;\t '))]
    if not lines:
        raise InputError(f"{path} holds no sequence.")
    if len(lines) > 1 and not OPENING.match(lines[0]) and _is_title(lines[0], lines[1]):
        raise InputError(f"{path} begins with {quoted(lines[0])}, which looks like a title. Put # or > before it.")
    if OPENING.match(lines[0]) or any(re.search(r"^\d+(\s|$)|\s\d+$", line) for line in lines):
        return [_pasted(path, lines)]
    for line in lines:
        _require_one_sequence(path, line)
    if _may_be_wrapped(lines):
        raise InputError(f"{path} may be one wrapped sequence, or one a line. {ADVICE}")
    return lines


def _is_title(first: str, second: str) -> bool:
    return not TWO_LETTERS.fullmatch(first) and bool(
        TITLE.search(first) or (first.isalpha() and first.islower() and second.isupper())
    )


def _pasted(path: PathLike, lines: list[str]) -> str:
    """The lines as one sequence, which they are only if the numbers in their margins count its residues."""
    parts: list[str] = []
    opened, before, offsets = bool(OPENING.match(lines[0])), 0, set()
    for line in lines:
        if OPENING.match(line) and (line[0].isdigit() or not parts):
            continue
        first, residues, last = NUMBERED.fullmatch(line).groups()  # type: ignore[union-attr]
        if OPENING.match(line) or not (first or last or opened or parts):
            raise InputError(f"{path} has {quoted(line)}, which does not belong with the numbered lines. {ADVICE}")
        if not first:
            _require_one_sequence(path, re.sub(r"\s\d+(?=\s)", "", residues).strip())
        after = before + sum(map(str.isalpha, residues))
        offsets |= {int(number[-10:]) - place for number, place in ((first, before + 1), (last, after)) if number}
        if len(lines) > 1 and (len(offsets) > 1 or after == before):
            raise InputError(f"{path} has numbers that are not positions in one sequence, at {quoted(line)}. {ADVICE}")
        parts.append(line)
        before = after
    return " ".join(parts)


def _require_one_sequence(path: PathLike, line: str) -> None:
    """A name beside a sequence is made of letters that are amino acids too, so words must be blocks of one width."""
    *full, last = map(len, line.rstrip("*").split() or [""])
    even = len(set(full)) == 1 and last <= full[0] and (len(full) > 1 or last == full[0] or full[0] % 5 == 0)
    if re.search(r"\w\w[,;\t]", line) or not (even or not full or TWO_LETTERS.fullmatch(line)):
        raise InputError(f"{path} has {quoted(line)}, which may be more than a sequence. {ADVICE}")


def _may_be_wrapped(lines: list[str]) -> bool:
    *full, last = (len(line.replace(" ", "")) for line in lines)
    if len(set(full)) != 1 or (width := full[0]) < max(LEAST_WIDTH, last):
        return False
    if last == width:
        return width in USUAL_WIDTHS and not TWO_LETTERS.fullmatch(lines[0])
    return width % 10 == 0 or len(full) > 1
