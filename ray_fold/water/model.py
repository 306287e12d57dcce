"""A trained model, and its file: NumPy arrays, never a pickle."""

import dataclasses
from pathlib import Path
from typing import Any, BinaryIO, Literal, Self, get_args

import numpy as np

from ray_fold.errors import InputError
from ray_fold.inputs.arrays import read_arrays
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
        foreign = InputError(f"{path} is not a model from `ray-fold water train`.")
        arrays = read_arrays(path, foreign)
        try:
            parts = {part: kind(*(arrays[f"{part}.{key}"] for key in kind._fields)) for part, kind in PARTS.items()}
            model = cls(tuple(arrays["names"].tolist()), calibration=arrays["calibration"], **parts)
            whole = model._is_whole()
        except (KeyError, TypeError, ValueError) as error:
            raise foreign from error
        if not whole:
            raise foreign
        if model.names != names:
            raise InputError(f"{path} is a model of other features. Train it again.")
        return model

    def _is_whole(self) -> bool:
        """Whether the arrays are finite and fit one another. The kNN's kernel checks no bounds."""
        row, voters = (len(self.names),), (len(self.knn.known),)
        shapes = [row] * 4 + [row, ()] + [row, (), (*voters, (self.knn.weights > 0).sum()), voters, voters]
        shapes += [row, (2, *row), (2, *row), (), (len(METHODS), 2)]
        arrays: list[Any] = [*self.scale, *self.logistic, *self.knn, *self.bayes, self.calibration]
        return [np.shape(each) for each in arrays] == shapes and all(np.isfinite(each).all() for each in arrays)
