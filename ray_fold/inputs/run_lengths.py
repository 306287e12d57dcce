"""Two-letter sequences as the literature writes them: (HP)2PH2, H^3P_2, (AB)₄."""

import re
import unicodedata

from ray_fold.errors import InputError

TOKEN = re.compile(
    r"(?P<letters>[A-Z]+)|(?P<open>[(\[])|(?P<close>[)\]])"
    r"|(?<=[A-Z)\]])[\^_]?\{?(?P<count>\d+)\}?|(?P<position>\d+)|[\s,-]+|(?P<stray>.)"
)


def expand(name: str, text: str, limit: int) -> str:
    """The sequence written out. A number repeats what it touches; one that stands alone must be a position."""
    outer: list[str] = []
    written, last, before = "", "", 0
    for token in TOKEN.finditer(unicodedata.normalize("NFKC", text).upper().strip().rstrip("*")):
        number = int((token["count"] or token["position"] or "0").lstrip("0")[:9] or 0)
        if token["letters"]:
            written, last = written + token["letters"], token["letters"][-1]
        elif token["open"]:
            outer.append(written)
            before, written = before + len(written), ""
        elif token["close"] and outer:
            before, last, written = before - len(outer[-1]), written, outer.pop() + written
        elif token["count"]:
            if number == 0:
                raise InputError(f"{name} repeats something 0 times, at character {token.start() + 1}.")
            written += last * (min(number, limit + 1) - 1)
        elif token["position"] and number - before - len(written) not in (0, 1):
            raise InputError(
                f"{name} has {number} after {before + len(written)} residues: a count must touch what it repeats."
            )
        elif token["stray"] or token["close"]:
            raise InputError(f"{name} has a stray {token[0]!r} at character {token.start() + 1}.")
        if before + len(written) > limit:
            raise InputError(f"{name} is longer than {limit:,} residues, which is the limit.")
    if outer:
        raise InputError(f"{name} has a bracket that is never closed.")
    return written
