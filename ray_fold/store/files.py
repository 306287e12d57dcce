"""A store's files one at a time: some columns of a table, a ready-made table, or bytes that are no table."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from ray_fold.errors import InputError
from ray_fold.store.store import Store
from ray_fold.store.tables import FORMAT_VERSION, TABLES, VERSION_KEY


def read_file(store: Store, name: str) -> bytes | None:
    path = f"{store.root}/{name}"
    with store._explaining("read"):
        if not store.filesystem.get_file_info(path).is_file:
            return None
        with store.filesystem.open_input_stream(path, compression=None) as stream:
            return stream.read()


def write_file(store: Store, name: str, content: bytes | pa.Buffer) -> None:
    """Replace a file in one step. The caller holds a lock that covers the name."""
    if any(lease.lost for lease in store._leases):
        raise InputError(f"This command lost touch with {store.location}, and another has taken over its work.")
    with store._explaining("write to"):
        if not store.is_local:
            with store.filesystem.open_output_stream(f"{store.root}/{name}", compression=None) as stream:
                stream.write(content)
            return
        path = Path(store.root, name)
        temporary = path.with_name(f".{path.stem}.tmp")
        try:
            with temporary.open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            temporary.replace(path)
        finally:
            temporary.unlink(missing_ok=True)


def write_table(store: Store, table: str, key: str, content: pa.Table) -> None:
    pq.write_table(content, buffer := pa.BufferOutputStream(), compression="zstd")
    write_file(store, f"{table}/{key}.parquet", buffer.getvalue())


def scan(store: Store, table: str, columns: Sequence[str], keys: Sequence[str] | None = None) -> Iterator[pa.Table]:
    """Some columns of each file. A file is opened once, so a command that replaces it meanwhile does no harm."""
    blank = TABLES[table].empty_table().select(columns)
    for key in store.keys(table) if keys is None else keys:
        with store._explaining("read"), pq.ParquetFile(store._path(table, key), filesystem=store.filesystem) as file:
            if int((file.metadata.metadata or {}).get(VERSION_KEY, 0)) > FORMAT_VERSION:
                raise InputError(f"{table}/{key}.parquet has a newer format: upgrade ray-fold to read it.")
            part = file.read(columns)
        yield pa.concat_tables([blank, part], promote_options="default")


def read_columns(store: Store, table: str, columns: Sequence[str], keys: Sequence[str] | None = None) -> pa.Table:
    return pa.concat_tables([TABLES[table].empty_table().select(columns), *scan(store, table, columns, keys)])
