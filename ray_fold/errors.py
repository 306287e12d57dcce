"""The error that every layer raises for bad input."""

import difflib
from collections.abc import Iterable


class InputError(ValueError):
    """Something that the user gave is wrong, and the message says what."""


def nearest(name: str, known: Iterable[str], cutoff: float = 0.5) -> str | None:
    """The known name that `name` was most likely meant to be."""
    matches = difflib.get_close_matches(name.lower(), list(known), n=1, cutoff=cutoff)
    return matches[0] if matches else None


def unknown(kind: str, name: str, known: Iterable[str]) -> InputError:
    """The error for a name that is not among those known."""
    names = list(known)
    guess = nearest(name, names)
    hint = f" Did you mean {guess!r}?" if guess else ""
    return InputError(f"Unknown {kind} {name!r}.{hint} Choose from: {', '.join(names)}.")
