"""The fits of an unfinished training, kept in a file from which the same training carries on."""

import hashlib
import time
from collections import defaultdict
from pathlib import Path
from typing import Self

import numpy as np

from ray_fold.api.outputs import replacing
from ray_fold.errors import InputError
from ray_fold.inputs.arrays import read_arrays
from ray_fold.secondary.batches import Places
from ray_fold.secondary.fitting import Fit

SAVE_SECONDS = 30


class Checkpoint:
    """As a context, it saves on the way out of a failure or Ctrl-C, and removes its file after a success."""

    def __init__(self, path: Path, places: Places, shards: int, seed: int) -> None:
        self.path, self.due = path, time.monotonic() + SAVE_SECONDS
        decisive = [f"{shards} {seed}".encode(), places.codes.tobytes(), places.labels.tobytes()]
        self.digest = hashlib.sha256(b"".join(decisive)).hexdigest()
        self.fits = self._load() if path.exists() else {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        if kind is None:
            self.path.unlink(missing_ok=True)
        elif self.fits:
            self._save()

    def keep(self, name: str, fit: Fit) -> None:
        self.fits[name] = fit
        if time.monotonic() > self.due:
            self._save()

    def _save(self) -> None:
        arrays = {"digest": np.array(self.digest)}
        for name, fit in self.fits.items():
            arrays[f"{name}/steps/"] = np.array(fit.steps)
            arrays |= {f"{name}/weights/{key}": array for key, array in fit.weights.items()}
            arrays |= {f"{name}/momenta/{place}": array for place, array in enumerate(fit.momenta)}
        with replacing(self.path) as file:
            np.savez(file, allow_pickle=False, **arrays)
        self.due = time.monotonic() + SAVE_SECONDS

    def _load(self) -> dict[str, Fit]:
        foreign = InputError(f"{self.path} is left from a training with another table, seed or shards. Delete it.")
        arrays = read_arrays(self.path, foreign)
        if str(arrays.pop("digest", None)) != self.digest:
            raise foreign
        parts: dict[str, dict[str, dict[str, np.ndarray]]] = defaultdict(lambda: defaultdict(dict))
        for path, array in arrays.items():
            name, part, key = path.split("/")
            parts[name][part][key] = array
        return {
            name: Fit(int(fit["steps"][""]), fit["weights"], list(fit["momenta"].values()))
            for name, fit in parts.items()
        }
