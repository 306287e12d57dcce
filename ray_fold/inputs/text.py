"""Text files."""

import os
from collections.abc import Iterator

from xopen import xopen

from ray_fold.errors import InputError

PathLike = str | os.PathLike[str]


def names_file(source: PathLike) -> bool:
    """Whether an input that may be a sequence is a file, a pipe or standard input."""
    # Unlike pathlib's, this test takes a string that is too long for a file name.
    return source == "-" or os.path.exists(source)  # noqa: PTH110


def read_text(path: PathLike) -> str:
    return "".join(read_lines(path))


def read_lines(path: PathLike) -> Iterator[str]:
    """A UTF-8 file's lines, compressed or not, without its byte-order mark and with plain newlines.

    `-` is standard input.
    """
    try:
        with xopen(os.fspath(path), encoding="utf-8-sig", threads=0) as file:
            yield from file
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8 (in Excel, as CSV UTF-8).") from error
    except Exception as error:  # Each decompressor that xopen may choose has an error class of its own.
        raise InputError(f"Cannot read {path}: {getattr(error, 'strerror', None) or error}.") from error
