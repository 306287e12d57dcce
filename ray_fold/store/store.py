"""A store: a folder of Parquet datasets, on disk or at a URI that pyarrow knows."""

import contextlib
import hashlib
import os
import re
import secrets
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from filelock import FileLock, Timeout
from pyarrow import fs

from ray_fold.errors import InputError
from ray_fold.inputs.text import PathLike
from ray_fold.store.leases import Lease
from ray_fold.store.tables import FORMAT_VERSION, TABLES, VERSION_KEY

RAY_JOB_VARIABLE, RAY_JOB_FOLDER = "RAY_JOB_CONFIG_JSON_ENV_VAR", "runtime_resources"
"""`ray job submit` sets the first, and unpacks a job's files under the second."""

Rows = Sequence[Mapping[str, Any]]


class Store:
    """Files are written whole and named by a key, so a retry replaces a file and never doubles its rows."""

    def __init__(self, location: PathLike) -> None:
        self.location = os.fspath(location)
        if not self.location:
            raise InputError("The store needs a name.")
        if re.match(r"\w+://[^/@:]*:[^@]*@", self.location):
            # The location is printed, and stands in results.
            raise InputError("A store's URI may not hold a password. Give it in AWS_SECRET_ACCESS_KEY or the like.")
        with self._explaining("open"):
            if "://" in self.location:
                self.filesystem, self.root = fs.FileSystem.from_uri(self.location)
            else:
                self.filesystem, self.root = fs.LocalFileSystem(), Path(location).expanduser().absolute().as_posix()
        self.is_local = isinstance(self.filesystem, fs.LocalFileSystem)
        self._leases: list[Lease] = []

    @contextlib.contextmanager
    def lock(self, kind: str, key: str) -> Iterator[None]:
        """Keep other commands off one run, experiment or sweep. The lock of a killed command frees itself."""
        path = f"{self.root}/.locks/{kind}-{hashlib.sha256(key.encode()).hexdigest()[:16]}"
        refusal = InputError(f"Another command is working on the {kind} {key!r} in {self.location}.")
        with contextlib.ExitStack() as stack:
            with self._explaining("write to"):
                if self.is_local:
                    try:
                        stack.enter_context(FileLock(path, blocking=False))
                    except Timeout:
                        raise refusal from None
                elif (lease := Lease(self.filesystem, path)).acquire():
                    self._leases.append(lease)
                    stack.callback(self._leases.remove, lease)
                    stack.callback(lease.release)
                else:
                    raise refusal
            yield

    def check_writable(self, *tables: str) -> None:
        if self.is_local and RAY_JOB_VARIABLE in os.environ:
            relative = "://" not in self.location and not Path(self.location).expanduser().is_absolute()
            if relative or RAY_JOB_FOLDER in Path(self.root).parts:
                raise InputError(
                    f"A Ray job's folder is deleted after it, and the store {self.location} would be lost with it. "
                    "Give --store an absolute path outside it, or a URI such as s3://bucket/results."
                )
        for table in tables:
            probe = f"{self.root}/{table}/.{secrets.token_hex(8)}.tmp"
            with self._explaining("write to"):
                self.filesystem.create_dir(f"{self.root}/{table}")
                with self.filesystem.open_output_stream(probe) as stream:
                    stream.write(b"ray-fold")
                self.filesystem.delete_file(probe)

    def write(self, table: str, key: str, rows: Rows | pa.Table) -> None:
        content = rows if isinstance(rows, pa.Table) else pa.Table.from_pylist(list(rows), TABLES[table])
        pq.write_table(content, buffer := pa.BufferOutputStream(), compression="zstd")
        self.write_bytes(f"{table}/{key}.parquet", buffer.getvalue())

    def write_bytes(self, name: str, content: bytes | pa.Buffer) -> None:
        """Replace a file in one step. No other command may be writing the same name."""
        if any(lease.lost for lease in self._leases):
            raise InputError(f"This command lost touch with {self.location}, and another has taken over its work.")
        with self._explaining("write to"):
            if self.is_local:
                _write_atomically(content, Path(self.root, name))
            else:
                with self.filesystem.open_output_stream(f"{self.root}/{name}", compression=None) as stream:
                    stream.write(content)

    def read_bytes(self, name: str) -> bytes | None:
        with self._explaining("read"):
            if not self.filesystem.get_file_info(f"{self.root}/{name}").is_file:
                return None
            with self.filesystem.open_input_stream(f"{self.root}/{name}", compression=None) as stream:
                return stream.read()

    def keys(self, table: str) -> list[str]:
        with self._explaining("read"):
            files = self.filesystem.get_file_info(fs.FileSelector(f"{self.root}/{table}", allow_not_found=True))
        names = [file.base_name for file in files if file.extension == "parquet" and file.base_name[0] not in "._"]
        return sorted(name.removesuffix(".parquet") for name in names)

    def has(self, table: str, key: str) -> bool:
        with self._explaining("read"):
            return self.filesystem.get_file_info(self._path(table, key)).is_file

    def read(self, table: str, columns: Sequence[str] | None = None, keys: Sequence[str] | None = None) -> pa.Table:
        """A table, or some of its columns or files. Columns that an older file lacks are null."""
        return pa.concat_tables([_blank(table, columns), *self.scan(table, columns, keys)])

    def scan(
        self, table: str, columns: Sequence[str] | None = None, keys: Sequence[str] | None = None
    ) -> Iterator[pa.Table]:
        """The same, file by file. Each is opened once, so a command that replaces it meanwhile does no harm."""
        blank = _blank(table, columns)
        for key in self.keys(table) if keys is None else keys:
            with self._explaining("read"), pq.ParquetFile(self._path(table, key), filesystem=self.filesystem) as file:
                if (version := int((file.metadata.metadata or {}).get(VERSION_KEY, 0))) > FORMAT_VERSION:
                    raise InputError(
                        f"{table}/{key}.parquet has format version {version}: upgrade ray-fold to read it."
                    )
                part = file.read(blank.column_names)
            yield pa.concat_tables([blank, part], promote_options="default")

    def _path(self, table: str, key: str) -> str:
        return f"{self.root}/{table}/{key}.parquet"

    @contextlib.contextmanager
    def _explaining(self, action: str) -> Iterator[None]:
        try:
            yield
        except (OSError, pa.ArrowException) as error:
            raise InputError(f"Cannot {action} the store {self.location}: {error}") from error


def _blank(table: str, columns: Sequence[str] | None) -> pa.Table:
    return TABLES[table].empty_table().select(TABLES[table].names if columns is None else columns)


def _write_atomically(content: bytes | pa.Buffer, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    # Readers of a dataset skip only names that begin with a dot, and DuckDB's glob only other endings.
    temporary = path.with_name(f".{path.stem}.tmp")
    try:
        with temporary.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)
