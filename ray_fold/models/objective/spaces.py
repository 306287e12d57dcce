"""A space as users write it, checked."""

import itertools
import numbers
from collections.abc import Iterable
from typing import Any, get_args

import numpy as np

from ray_fold.errors import InputError, unknown
from ray_fold.models.space import Crossover, Genes, Kind, Mutation, Space

MOST_GENES = 10_000
MOST_CHOICES = 1000
FORM = "The space must be a list of (low, high) pairs or of Genes, such as [(-5, 5)] * 10"


def read_space(given: Iterable[Any] | Genes, mask: Genes | bool) -> Space:
    groups = _groups([given] if isinstance(given, Genes) else given)
    size = sum(group.size for group in groups)
    if not 0 < size <= MOST_GENES:
        raise InputError(f"The space has {size:,} genes. It needs from 1 to {MOST_GENES:,}.")
    bits = Genes("mask", "boolean", size) if mask is True else mask or None
    if bits and not (isinstance(bits, Genes) and _checked(bits).kind == "boolean" and bits.size <= size):
        raise InputError(f"The mask must be True, or a boolean group of at most {size} genes.")
    space = Space(groups, bits)
    names = [group.name for group in space.groups]
    if len(set(names)) < len(names):
        raise InputError(f"More than one group of genes is named {max(names, key=names.count)!r}.")
    return space


def _groups(given: Iterable[Any]) -> list[Genes]:
    """A run of equal pairs is one group, named after the place of its first gene."""
    if not isinstance(given, Iterable):
        raise InputError(f"{FORM}.")
    groups: list[Genes] = []
    place = 0
    for each, run in itertools.groupby(tuple(item) if isinstance(item, list | np.ndarray) else item for item in given):
        count = len(list(run))
        if isinstance(each, Genes):
            groups += [_checked(each)] * count
        elif isinstance(each, tuple) and len(each) == 2:
            groups.append(_checked(Genes(f"x{place}", "real", count, *each)))
        else:
            raise InputError(f"{FORM}, but it holds {each!r}.")
        place += groups[-1].size
    return groups


def _checked(group: Genes) -> Genes:
    for field, known in (("kind", Kind), ("mutation", Mutation), ("crossover", Crossover)):
        if (value := getattr(group, field)) not in get_args(known) and (value is not None or field == "kind"):
            raise unknown(field, str(value), get_args(known))
    if fault := _fault(group):
        raise InputError(f"The genes {group.name!r} need {fault}.")
    return group


def _fault(group: Genes) -> str | None:
    low, high, rate = group.low, group.high, group.mutation_rate
    if not isinstance(group.size, numbers.Integral) or group.size < 1:
        return f"a whole size of at least 1, not {group.size!r}"
    if not all(isinstance(end, numbers.Real) and abs(end) < 1e100 for end in (low, high)):
        return f"finite bounds, not {low!r} and {high!r}"
    if low > high or (low == high and group.kind == "angle"):
        return f"a low bound under the high one, not {low} and {high}"
    if group.kind == "boolean" and (low, high) != (0, 1):
        return "the bounds 0 and 1, since they are boolean"
    if group.kind in ("integer", "choice") and not all(end % 1 == 0 and abs(end) < 2**52 for end in (low, high)):
        return f"whole bounds within ±2⁵², not {low} and {high}"
    if group.kind == "choice" and high - low >= MOST_CHOICES:
        return f"at most {MOST_CHOICES:,} values, since they are choices"
    if rate is not None and not (isinstance(rate, numbers.Real) and 0 <= rate <= 1):
        return f"a mutation rate from 0 to 1, not {rate!r}"
    return None
