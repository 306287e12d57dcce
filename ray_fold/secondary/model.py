"""A trained model: the arrays of all three methods, and their file."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import numpy as np

from ray_fold.errors import InputError, unknown
from ray_fold.inputs.arrays import read_arrays
from ray_fold.inputs.text import PathLike
from ray_fold.secondary import chou_fasman
from ray_fold.secondary.inference import log_posteriors, named_steps
from ray_fold.secondary.networks import Weights, initial_weights
from ray_fold.secondary.residues import STATES

NETWORKS = ("bayes", "mlp")
METHODS = (*NETWORKS, "chou-fasman")
SHIPPED = Path(__file__).with_name("weights.npz")


@dataclass(frozen=True)
class Model:
    arrays: dict[str, Weights]
    """By method. A network has its weights and a `temperature`. Chou–Fasman has `outcomes`: for each state that
    the rules assign, the shares of the true states."""

    def apply(self, method: str, chains: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
        """The states and the calibrated probabilities of the residues of all chains of codes, one after another."""
        arrays = self.arrays[method]
        if method == "chou-fasman":
            states = chou_fasman.assign(chains)
            return states, arrays["outcomes"][states]
        probabilities = tempered(log_posteriors(method, arrays, chains), arrays["temperature"])
        return probabilities.argmax(axis=1), probabilities

    def steps(self, chain: np.ndarray) -> dict[str, np.ndarray]:
        """One chain's probabilities after each step of `bayes`."""
        arrays = self.arrays["bayes"]
        return {name: tempered(step, arrays["temperature"]) for name, step in named_steps(arrays, chain).items()}

    def save(self, file: BinaryIO) -> None:
        np.savez_compressed(file, allow_pickle=False, **_flattened(self.arrays))

    @classmethod
    def load(cls, path: PathLike | None = None) -> "Model":
        """The model in a file that training wrote, or the one that ships."""
        path, expected = path or SHIPPED, _expected_arrays()
        foreign = InputError(f"{path} is not a file of weights from `ray-fold secondary train`.")
        found = read_arrays(path, foreign)
        for key, array in _flattened(expected).items():
            given = found.get(key)
            if given is None or given.dtype.kind != "f" or given.shape != array.shape or not np.isfinite(given).all():
                raise foreign
            found[key] = given.astype(np.float32)
        return cls({method: {name: found[f"{method}/{name}"] for name in names} for method, names in expected.items()})


def checked_method(name: str) -> str:
    if name.lower() not in METHODS:
        raise unknown("method", name, METHODS)
    return name.lower()


def tempered(log_posterior: np.ndarray, temperature: float) -> np.ndarray:
    """Probabilities, less sure of themselves at a temperature above 1."""
    odds = np.exp(log_posterior / temperature)
    return odds / (odds[..., :1] + odds[..., 1:2] + odds[..., 2:])


def _flattened(arrays: dict[str, Weights]) -> Weights:
    return {f"{method}/{name}": array for method, named in arrays.items() for name, array in named.items()}


def _expected_arrays() -> dict[str, Weights]:
    ones, generator = np.ones(len(STATES)), np.random.default_rng(0)
    arrays = {method: initial_weights(method, ones, generator) | {"temperature": np.ones(())} for method in NETWORKS}
    return arrays | {"chou-fasman": {"outcomes": np.diag(ones)}}
