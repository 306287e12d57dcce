"""The files that users ask for, checked before any work is done for them."""

import contextlib
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import BinaryIO

from ray_fold.errors import InputError
from ray_fold.inputs.text import PathLike


def checked_output(path: PathLike, suffixes: Sequence[str]) -> Path:
    file = Path(path).expanduser()
    if file.suffix.lower() not in suffixes:
        raise InputError(f"Cannot write {path}: its name must end in {' or '.join(suffixes)}.")
    if not file.parent.is_dir():
        raise InputError(f"Cannot write {path}: there is no folder {file.parent}.")
    if file.is_dir() or not os.access(file if file.exists() else file.parent, os.W_OK):
        raise InputError(f"Cannot write {path}: it is a folder, or permission is denied.")
    return file


@contextlib.contextmanager
def replacing(path: PathLike, inputs: Iterable[PathLike | None] = ()) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` only once it is complete, and never that of an input."""
    target = Path(path)
    if target.exists() and not target.is_file():
        raise InputError(f"Cannot write {path}: it is not an ordinary file.")
    if os.path.realpath(target) in {os.path.realpath(given) for given in inputs if given}:
        raise InputError(f"{path} is an input, and writing there would destroy it.")
    draft = target.with_name(f".{target.name}.{os.getpid()}.tmp")
    try:
        file = draft.open("wb")
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error
    try:
        with file:
            yield file
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def numbered_outputs(path: PathLike | None, suffixes: Sequence[str], names: Sequence[str]) -> Sequence[Path | None]:
    """A file for each name: the path itself for one, or else `fold-1-name.png` and so on."""
    if path is None:
        return [None] * len(names)
    file = checked_output(path, suffixes)
    if len(names) == 1:
        return [file]
    return [file.with_stem(f"{file.stem}-{number}-{slug(name)}") for number, name in enumerate(names, start=1)]


def slug(text: str) -> str:
    """A user's text as a safe part of a file name."""
    return re.sub(r"[^A-Za-z0-9]+", "-", text).strip("-")[:40] or "unnamed"
