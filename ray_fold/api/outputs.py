"""The files that users ask for, checked before any work is done for them."""

import contextlib
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import BinaryIO

from ray_fold.errors import InputError
from ray_fold.inputs.text import PathLike, names_file


def checked_output(path: PathLike, suffixes: Sequence[str], inputs: Iterable[PathLike | None] = ()) -> Path:
    file = Path(path).expanduser()
    if file.suffix.lower() not in suffixes:
        raise InputError(f"Cannot write {path}: its name must end in {' or '.join(suffixes)}.")
    if not file.parent.is_dir():
        raise InputError(f"Cannot write {path}: there is no folder {file.parent}.")
    if file.is_dir() or not os.access(file if file.exists() else file.parent, os.W_OK):
        raise InputError(f"Cannot write {path}: it is a folder, or permission is denied.")
    _spare(inputs, file)
    return file


def _spare(inputs: Iterable[PathLike | None], target: Path) -> None:
    if target.exists() and any(
        given and given != "-" and names_file(given) and target.samefile(given) for given in inputs
    ):
        raise InputError(f"{target} is an input, and writing there would destroy it.")


@contextlib.contextmanager
def replacing(path: PathLike, inputs: Iterable[PathLike | None] = ()) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` only once it is complete, and never that of an input."""
    target = Path(path)
    if target.exists() and not target.is_file():
        raise InputError(f"Cannot write {path}: it is not an ordinary file.")
    _spare(inputs, target)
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


def numbered_outputs(
    path: PathLike | None, suffixes: Sequence[str], names: Sequence[str], inputs: Sequence[PathLike | None] = ()
) -> Sequence[Path | None]:
    """A file for each name: the path itself for one, or else `fold-1-name.png` and so on."""
    if path is None:
        return [None] * len(names)
    files = [Path(path)]
    if len(names) != 1:
        whole = checked_output(path, suffixes)
        files = [whole.with_stem(f"{whole.stem}-{number}-{slug(name)}") for number, name in enumerate(names, start=1)]
    return [checked_output(file, suffixes, inputs) for file in files]


def slug(text: str) -> str:
    """A user's text as a safe part of a file name."""
    return re.sub(r"[^A-Za-z0-9]+", "-", text).strip("-")[:40] or "unnamed"
