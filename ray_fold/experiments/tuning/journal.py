"""A study's journal, in the format that Optuna's own tools open.

Optuna's file backend appends, which an object store cannot do and a kill can tear. This one keeps the journal in
memory and replaces the file whole, with only what was logged up to a moment when no trial was running.
"""

import json
from typing import Any

from optuna.storages.journal import BaseJournalBackend

from ray_fold.errors import InputError
from ray_fold.store.store import Store


class Journal(BaseJournalBackend):
    def __init__(self, store: Store, name: str) -> None:
        self.store, self.name = store, name
        self.lines = (store.read_bytes(name) or b"").splitlines()
        self.settled = len(self.lines)

    def read_logs(self, log_number_from: int) -> list[dict[str, Any]]:
        try:
            return [json.loads(line) for line in self.lines[log_number_from:]]
        except ValueError as error:
            raise InputError(f"{self.name} in {self.store.location} is damaged. Delete it, and run again.") from error

    def append_logs(self, logs: list[dict[str, Any]]) -> None:
        self.lines += [json.dumps(log, separators=(",", ":")).encode() for log in logs]

    def settle(self) -> None:
        """Note that no trial is running."""
        self.settled = len(self.lines)

    def save(self) -> None:
        self.store.write_bytes(self.name, b"".join(line + b"\n" for line in self.lines[: self.settled]))
