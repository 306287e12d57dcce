"""`load`."""

from collections.abc import Iterator, Mapping

import pyarrow as pa

from ray_fold.errors import InputError
from ray_fold.inputs.text import PathLike
from ray_fold.report.tables import Table
from ray_fold.store.store import Store
from ray_fold.store.tables import TABLES

NAMES = tuple(name for name in TABLES if name != "checkpoints")


class Tables(Mapping[str, pa.Table]):
    """A store's tables, as `tables.runs` or `tables["runs"]`. Each is an Arrow table, read when first used."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._read: dict[str, pa.Table] = {}

    def __getitem__(self, name: str) -> pa.Table:
        if name not in NAMES:
            raise KeyError(name)
        if name not in self._read:
            self._read[name] = self._store.read(name)
        return self._read[name]

    def __getattr__(self, name: str) -> pa.Table:
        if name not in NAMES:
            raise AttributeError(name)
        return self[name]

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *NAMES]

    def __iter__(self) -> Iterator[str]:
        return iter(NAMES)

    def __len__(self) -> int:
        return len(NAMES)

    def __repr__(self) -> str:
        return f"Tables({self._store.location!r}: {', '.join(NAMES)})"

    def _repr_html_(self) -> str:
        counts = {name: len(self._store.read(name, TABLES[name].names[:1])) for name in NAMES}
        rows = [[name, ", ".join(TABLES[name].names), f"{count:,}"] for name, count in counts.items() if count]
        return Table([self._store.location, "columns", "rows"], rows, 2).html()


def load(store: PathLike = "results") -> Tables:
    """Open a store's tables. Nothing that the store names is imported or run."""
    opened = Store(store)
    if not any(opened.keys(name) for name in NAMES):
        raise InputError(f"There are no results in {opened.location}.")
    return Tables(opened)
