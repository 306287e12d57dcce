"""A trained model: the arrays of all three methods, and their file."""

import zipfile
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import numpy as np

from ray_fold.errors import InputError, unknown
from ray_fold.inputs.text import PathLike
from ray_fold.secondary import chou_fasman
from ray_fold.secondary.inference import log_posteriors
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

    def apply(
        self, method: str, chains: Sequence[np.ndarray], every_step: bool = False
    ) -> list[tuple[np.ndarray, np.ndarray]]:
        """For each chain of codes, its states and its calibrated probabilities (steps, residues, states)."""
        arrays = self.arrays[method]
        if method == "chou-fasman":
            return [(states, arrays["outcomes"][states][None]) for states in map(chou_fasman.assign, chains)]
        found = [tempered(steps, arrays["temperature"]) for steps in log_posteriors(method, arrays, chains, every_step)]
        return [(steps[-1].argmax(axis=1), steps) for steps in found]

    def save(self, file: BinaryIO) -> None:
        np.savez_compressed(file, allow_pickle=False, **_flattened(self.arrays))

    @classmethod
    def load(cls, path: PathLike | None = None) -> "Model":
        """The model in a file that training wrote, or the one that ships."""
        path, expected = path or SHIPPED, _expected_arrays()
        foreign = InputError(f"{path} is not a file of weights from `ray-fold secondary train`.")
        try:
            with Path(path).open("rb") as stream, np.lib.npyio.NpzFile(stream, allow_pickle=False) as file:
                found = {key: file[key].astype(np.float32) for key in _flattened(expected)}
        except OSError as error:
            raise InputError(f"Cannot read {path}: {error.strerror}.") from error
        except (KeyError, ValueError, zipfile.BadZipFile, zlib.error) as error:
            raise foreign from error
        for key, array in _flattened(expected).items():
            if found[key].shape != array.shape or not np.isfinite(found[key]).all():
                raise foreign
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
