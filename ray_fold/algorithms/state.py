"""State as plain data, so that it can cross processes and be stored without pickling."""

from typing import Any, ClassVar

import numpy as np

from ray_fold.errors import InputError
from ray_fold.models.base import Scored

State = dict[str, Any]


class Stateful:
    """An object whose attributes are its state: arrays, numbers, strings, None, and lists or dicts of these."""

    fixtures: ClassVar[tuple[str, ...]] = ()
    """The attributes that `__init__` rebuilds, and that are therefore not saved."""

    def state(self) -> State:
        return {name: _plain(name, value) for name, value in vars(self).items() if name not in self.fixtures}

    def restore(self, state: State) -> None:
        for name, value in state.items():
            if isinstance(part := getattr(self, name, None), Stateful):
                part.restore(value)
            else:
                setattr(self, name, revived(value))


def _plain(name: str, value: Any) -> Any:
    match value:
        case Stateful():
            return value.state()
        case Scored():
            return {"scored": [value.folds.copy(), value.energies.copy()]}
        case np.ndarray() if not value.dtype.hasobject:
            return value.copy()
        case np.generic():
            return value.item()
        case list():
            return [_plain(name, each) for each in value]
        case tuple():
            return {"tuple": [_plain(name, each) for each in value]}
        case dict():
            return {"dict": [[_plain(name, key), _plain(name, each)] for key, each in value.items()]}
        case None | bool() | int() | float() | str():
            return value
    raise InputError(
        f"An algorithm's state must be arrays and plain data, but its attribute {name!r} holds a "
        f"{type(value).__name__}. If __init__ rebuilds it, add its name to the class's `fixtures`."
    )


def revived(value: Any) -> Any:
    """An attribute's value from its saved form."""
    match value:
        case {"scored": parts}:
            return Scored(*map(revived, parts))
        case {"tuple": parts}:
            return tuple(map(revived, parts))
        case {"dict": pairs}:
            return {revived(key): revived(each) for key, each in pairs}
        case list():
            return list(map(revived, value))
        case np.ndarray():
            # Arrays that came through Ray or from a file are read-only.
            return value.copy()
    return value
