"""A trained model, and its file: NumPy arrays, never a pickle."""

import dataclasses
import zipfile
from pathlib import Path
from typing import Any, BinaryIO, Literal, Self, get_args

import numpy as np

from ray_fold.errors import InputError
from ray_fold.inputs.text import PathLike
from ray_fold.water.classifiers import Bayes, Logistic, Neighbours, Scale

Method = Literal["logistic", "knn", "bayes"]
METHODS: tuple[Method, ...] = get_args(Method)
SHIPPED = Path(__file__).with_name("model.npz")
PARTS: dict[str, Any] = {"scale": Scale, "logistic": Logistic, "knn": Neighbours, "bayes": Bayes}


@dataclasses.dataclass(frozen=True)
class WaterModel:
    names: tuple[str, ...]
    scale: Scale
    logistic: Logistic
    knn: Neighbours
    bayes: Bayes
    calibration: np.ndarray
    """A slope and an intercept for each method's log odds, fitted on families that it had not seen."""

    def log_odds(self, features: np.ndarray, method: Method) -> np.ndarray:
        slope, intercept = self.calibration[METHODS.index(method)]
        return slope * getattr(self, method).log_odds(self.scale.apply(features)) + intercept

    def weights(self, method: Method) -> dict[str, float]:
        """The features that a method uses, with their weights."""
        weights = getattr(self, method).weights.tolist()
        return {name: weight for name, weight in zip(self.names, weights, strict=True) if weight}

    def save(self, file: BinaryIO) -> None:
        arrays = {f"{part}.{key}": value for part in PARTS for key, value in getattr(self, part)._asdict().items()}
        np.savez_compressed(file, names=self.names, calibration=self.calibration, **arrays)

    @classmethod
    def load(cls, path: PathLike, names: tuple[str, ...]) -> Self:
        """The model in a file, which must be of these features."""
        try:
            with np.load(path, allow_pickle=False) as file:
                parts = {part: kind(*(file[f"{part}.{key}"] for key in kind._fields)) for part, kind in PARTS.items()}
                model = cls(tuple(file["names"].tolist()), calibration=file["calibration"], **parts)
        except OSError as error:
            raise InputError(f"Cannot read {path}: {error.strerror}.") from error
        except (KeyError, ValueError, TypeError, EOFError, zipfile.BadZipFile) as error:
            raise InputError(f"{path} is not a model from `ray-fold water train`.") from error
        if model.names != names:
            raise InputError(f"{path} is a model of other features. Train it again.")
        return model
