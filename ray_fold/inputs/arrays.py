"""Files of NumPy arrays, which never hold a pickle."""

import io
import zipfile
import zlib
from pathlib import Path

import numpy as np

from ray_fold.errors import InputError
from ray_fold.inputs.text import PathLike


def read_arrays(path: PathLike, foreign: InputError) -> dict[str, np.ndarray]:
    """The arrays of an .npz file. Any other file raises `foreign`."""
    try:
        with np.lib.npyio.NpzFile(io.BytesIO(Path(path).read_bytes()), allow_pickle=False) as file:
            return {name: np.asarray(array) for name, array in file.items()}
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except (ValueError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error) as error:
        raise foreign from error
