"""Many runs in few files.

The newest file of each table is replaced by a longer copy of itself until it is full, and then another is begun. So
the files are compact from the start, and at no moment, a kill included, does a reader see a row twice.
"""

import threading
import time
from collections import deque
from collections.abc import Collection, Mapping, Sequence
from typing import Self

import pyarrow as pa
import pyarrow.compute as pc

from ray_fold.store.store import Rows, Store
from ray_fold.store.tables import TABLES

FULL_BYTES = 16 * 2**20
FLUSH_SECONDS = (1.0, 20.0)
"""The pause between writes is 30 times as long as the last one took, within these limits."""


def batch_keys(store: Store, table: str, owner: str) -> list[str]:
    return [key for key in store.keys(table) if key.rpartition(".part-")[0] == owner]


class Batches:
    """The runs of one owner, who holds its lock. A run is stored once its row is in the last of the tables."""

    def __init__(self, store: Store, owner: str, tables: Sequence[str]) -> None:
        self.store, self.owner, self.tables = store, owner, tables
        self.waiting: deque[Mapping[str, Rows]] = deque()
        self.closing = threading.Event()
        self.writer = threading.Thread(target=self._keep_writing, daemon=True)
        self.failure: Exception | None = None
        keys = [key for table in tables for key in batch_keys(store, table, owner)]
        self.number = max((int(key.rpartition("-")[2]) for key in keys), default=0)

    def stored(self, columns: Sequence[str]) -> pa.Table:
        return self.store.read(self.tables[-1], columns, batch_keys(self.store, self.tables[-1], self.owner))

    def discard(self, run_ids: Collection[str]) -> None:
        """Before any are added, remove runs that have no rows in the other tables."""
        table, unwanted = self.tables[-1], pc.field("run_id").isin(list(run_ids))
        for key in batch_keys(self.store, table, self.owner) if run_ids else []:
            if self.store.read(table, ["run_id"], [key]).filter(unwanted):
                self.store.write(table, key, self.store.read(table, keys=[key]).filter(~unwanted))

    def __enter__(self) -> Self:
        self.store.check_writable(*self.tables)
        self.newest = {
            table: self.store.read(table, keys=[self._key])
            if self.store.has(table, self._key)
            else TABLES[table].empty_table()
            for table in self.tables
        }
        # A kill between two tables leaves the history of runs that were never stored.
        is_stored = pc.field("run_id").isin(self.newest[self.tables[-1]]["run_id"].combine_chunks())
        for table, content in self.newest.items():
            if len(kept := content.filter(is_stored)) < len(content):
                self.store.write(table, self._key, kept)
                self.newest[table] = kept
        self.writer.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.closing.set()
        self.writer.join()
        self._check()

    def add(self, run: Mapping[str, Rows]) -> None:
        """One run's rows by table. They are written within seconds, however long the next run takes."""
        self._check()
        self.waiting.append(run)

    @property
    def _key(self) -> str:
        return f"{self.owner}.part-{self.number:06}"

    def _check(self) -> None:
        if self.failure:
            raise self.failure

    def _keep_writing(self) -> None:
        pause, longest = FLUSH_SECONDS
        try:
            while not self.closing.wait(pause):
                began = time.monotonic()
                self._flush()
                pause = min(max(30 * (time.monotonic() - began), FLUSH_SECONDS[0]), longest)
            self._flush()
        except Exception as error:
            self.failure = error

    def _flush(self) -> None:
        runs = [self.waiting.popleft() for _ in range(len(self.waiting))]
        if runs and sum(content.nbytes for content in self.newest.values()) > FULL_BYTES:
            self.number += 1
            self.newest = {table: TABLES[table].empty_table() for table in self.tables}
        for table in self.tables:
            rows = [row for run in runs for row in run.get(table, ())]
            # Even without rows a table has a file, so that every reader can open it.
            if rows or (runs and not self.newest[table]):
                added = pa.Table.from_pylist(rows, TABLES[table])
                self.newest[table] = pa.concat_tables([self.newest[table], added]).combine_chunks()
                self.store.write(table, self._key, self.newest[table])
