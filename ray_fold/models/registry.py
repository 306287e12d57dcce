"""The one table that names the models of chains."""

from typing import NamedTuple

from ray_fold.errors import unknown
from ray_fold.models.ab.definition import VARIANTS, Variant
from ray_fold.models.hp.lattices import LATTICES, Lattice


class Listing(NamedTuple):
    """What is known of a model without building it."""

    description: str
    home: str
    """`module:Class`, of a `Model` that is built from its name and a sequence."""
    family: str
    """What algorithms that need more than a `Model` name in their `suits`."""
    letters: str
    """`AB` or `HP`, of which the first is hydrophobic."""
    dimensions: int
    bond_length: float = 1.0


def off_lattice(variant: Variant) -> Listing:
    return Listing(variant.description, "ray_fold.models.ab.model:ABModel", "ab", "AB", variant.dimensions)


def on_lattice(lattice: Lattice) -> Listing:
    description, home = f"on the {lattice.title} lattice", "ray_fold.models.hp.model:HPModel"
    return Listing(description, home, "hp", "HP", lattice.dimensions, lattice.bond_length)


MODELS = {
    **{name: off_lattice(variant) for name, variant in VARIANTS.items()},
    **{name: on_lattice(lattice) for name, lattice in LATTICES.items()},
}


def model_name(name: str) -> str:
    if name.lower() not in MODELS:
        raise unknown("model", name, MODELS)
    return name.lower()
