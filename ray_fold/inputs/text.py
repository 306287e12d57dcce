"""Text files."""

import os
import zlib

from xopen import xopen

from ray_fold.errors import InputError

PathLike = str | os.PathLike[str]


def read_text(path: PathLike) -> str:
    """A UTF-8 file's text, compressed or not, without its byte-order mark and with plain newlines."""
    try:
        with xopen(os.fspath(path), encoding="utf-8-sig", threads=0) as file:
            return file.read()
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"Cannot read {path}: {getattr(error, 'strerror', None) or error}.") from error
