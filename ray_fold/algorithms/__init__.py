"""The searches, a file each, and the one table that names them."""

import pkgutil

from ray_fold.algorithms.base import Algorithm
from ray_fold.errors import unknown

ALGORITHMS = {
    "aco": "aco:Colony",
    "afsa": "afsa:School",
    "aco-afsa": "aco_afsa:Hybrid",
    "ga": "ga:Genetic",
    "hmcaco": "hmcaco:FragmentColony",
    "metropolis": "metropolis:Metropolis",
    "annealing": "annealing:Annealing",
    "tempering": "tempering:Tempering",
    "multicanonical": "multicanonical:Multicanonical",
    "smoothing": "smoothing:Smoothing",
    "les": "les:LocallyEnhanced",
    "basin-hopping": "basin_hopping:BasinHopping",
    "threading": "threading:Threading",
    "regrowth": "regrowth:Regrowth",
    "foresight": "foresight:Foresight",
}


def built_in(name: str) -> type[Algorithm]:
    """Import one of our algorithms. A run loads only those that it uses."""
    if name not in ALGORITHMS:
        raise unknown("algorithm", name, ALGORITHMS)
    return pkgutil.resolve_name(f"ray_fold.algorithms.{ALGORITHMS[name]}")
