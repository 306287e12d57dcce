"""The states of a chain of four AB residues, by the midpoint rule over its two or three angles."""

import functools

import numpy as np

from tests.reference import pair_energy


@functools.cache
def quadrature(model, sequence):
    """Energies, and the log of the measure at each. Every free bond is uniform on its circle or sphere."""
    assert len(sequence) == 4
    planar, framed = model == "ab2d", model == "ab3d-labframe"
    points = 600 if planar else 120
    half = (np.arange(points) + 0.5) / points
    one, two, three = np.meshgrid(
        np.pi * half, np.pi * half, [0.0, np.pi] if planar else 2 * np.pi * half, indexing="ij"
    )
    zero = np.zeros_like(one)
    if framed:
        one = 2 * one
        bonds = [
            (zero, zero + 1, zero),
            (np.cos(one), np.sin(one), zero),
            (np.sin(two) * np.cos(three), np.sin(two) * np.sin(three), np.cos(two)),
        ]
    else:
        bonds = [
            (np.cos(one), np.sin(one), zero),
            (zero + 1, zero, zero),
            (np.cos(two), np.sin(two) * np.cos(three), np.sin(two) * np.sin(three)),
        ]
    first, second, third = map(np.array, bonds)
    measure = zero + 1 if planar else np.sin(two) * (1 if framed else np.sin(one))

    if framed:
        energies = (2 - second[0] - np.abs(np.cos(three))) / 4
    elif model == "ab3d-irback":
        energies = (first * second + second * third - 0.5 * first * third).sum(axis=0)
    else:
        energies = (2 - (first * second + second * third).sum(axis=0)) / 4
    for i, j, separation in ((0, 2, first + second), (1, 3, second + third), (0, 3, first + second + third)):
        energies += pair_energy(model, sequence[i] + sequence[j], np.linalg.norm(separation, axis=0) + 1e-9)

    totals, edges = np.histogram(energies, 40_000, (-10, 30), weights=measure)
    return ((edges[:-1] + edges[1:]) / 2)[totals > 0], np.log(totals[totals > 0])
