"""What each fact is worth at each step of a growth. A small network reads that off the residues still to come."""

import functools
import importlib.resources
import math

import numpy as np

from ray_fold.kernels.compiler import kernel, subroutine
from ray_fold.kernels.random import Stream
from ray_fold.models.hp.grid import HYDROPHOBIC
from ray_fold.models.hp.schedule import ANCHOR, COLUMNS, RESIDUE, schedule_tails

SPELLED = 8
"""The next residues of each tail that the network is told one by one."""
COUNTS, ABOUT_A_TAIL = 5, 2 * SPELLED + 9
SITUATION = 2 * ABOUT_A_TAIL + 6

Network = list[np.ndarray]
"""Each layer's matrix. Its last input is always 1, so its last row is the bias."""


@subroutine
def _describe_tail(kinds: np.ndarray, end: int, way: int, head: int, row: np.ndarray) -> None:
    """Count its H by colour, its HH and HPH, and its residues; then mark its last H, and spell its beginning."""
    left, nearness = len(kinds) - 1 - end if way > 0 else end, 0.4
    for steps in range(1, left + 1):
        residue, nearness = end + way * steps, 0.85 * nearness
        if steps <= SPELLED:
            row[7 + 2 * steps + kinds[residue]] = 1
        if kinds[residue]:
            row[(residue - head) & 1] += 1
            row[2] += steps < left and kinds[residue + way]
            row[3] += steps < left - 1 and kinds[residue + 2 * way] > kinds[residue + way]
            row[5 + ((residue - head) & 1)] = steps == left
            row[7] += nearness
    row[4], row[8] = left, kinds[end]
    for place in range(COUNTS):
        row[place] = 0.4 * math.sqrt(row[place])


@kernel
def plan_growth(kinds: np.ndarray, low: int, high: int, stream: Stream) -> tuple[np.ndarray, np.ndarray]:
    """Draw the order in which the residues outside a stretch grow. Return it, and the situation after each step."""
    depths = len(kinds) - (high - low + 1)
    schedule, situations = np.empty((depths, COLUMNS), np.int64), np.zeros((depths, SITUATION), np.float32)
    cells = np.empty_like(kinds)
    for residue in range(len(kinds)):
        cells[residue] = HYDROPHOBIC * kinds[residue]
    schedule_tails(cells, low, high, schedule, stream)
    for depth in range(depths):
        head, row = schedule[depth, RESIDUE], situations[depth]
        way, low, high = head - schedule[depth, ANCHOR], min(low, head), max(high, head)
        _describe_tail(kinds, head, way, head, row)
        _describe_tail(kinds, low + high - head, -way, head, row[ABOUT_A_TAIL:])
        for residue in range(low, high + 1):
            row[-6 + ((residue - head) & 1)] += kinds[residue]
        row[-6], row[-5], row[-4] = 0.4 * math.sqrt(row[-6]), 0.4 * math.sqrt(row[-5]), 0.2 * math.sqrt(high - low)
        row[-3], row[-2], row[-1] = (high - low) & 1, depth + 1 < depths and schedule[depth + 1, ANCHOR] == head, 1
    return schedule, situations


@kernel
def _product(inputs: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """BLAS would round by its number of threads, so that a seed's fold would depend on the workers."""
    outputs = np.zeros((len(inputs), matrix.shape[1]), matrix.dtype)
    for row in range(len(inputs)):
        for unit in range(len(matrix)):
            value = inputs[row, unit]
            if value != 0:
                for column in range(matrix.shape[1]):
                    outputs[row, column] += value * matrix[unit, column]
    return outputs


def activations(network: Network, situations: np.ndarray) -> list[np.ndarray]:
    """The input of each layer, and lastly the weights of the facts."""
    layers = [situations]
    for matrix in network[:-1]:
        layers.append(np.maximum(_product(layers[-1], matrix), 0))
        layers[-1][:, -1] = 1
    return [*layers, _product(layers[-1], network[-1])]


@functools.cache
def shipped_network() -> Network:
    with (importlib.resources.files(__package__) / "network.npz").open("rb") as file:
        return list(np.load(file).values())
