import pytest

from ray_fold.errors import InputError
from ray_fold.store import batches
from ray_fold.store.batches import Batches
from ray_fold.store.store import Store

TABLES = ("trace", "elites", "runs")


def add_missing(store, groups):
    for run_ids in groups:
        writer = Batches(store, "owner", TABLES)
        stored = writer.stored(["run_id"])["run_id"].to_pylist()
        with writer:
            for run_id in (each for each in run_ids if each not in stored):
                writer.add({table: [{"run_id": run_id}] for table in TABLES})


@pytest.mark.parametrize("full_bytes", [0, 2**20])
@pytest.mark.parametrize("survived", range(9))
def test_dying_between_any_two_writes_loses_and_doubles_nothing(tmp_path, monkeypatch, survived, full_bytes):
    store, write, writes = Store(tmp_path), Store.write, []

    def dying(*arguments):
        if len(writes) == survived:
            raise InputError("No space left on device")
        writes.append(write(*arguments))

    monkeypatch.setattr(batches, "FULL_BYTES", full_bytes)
    with monkeypatch.context() as patch, pytest.raises(InputError, match="No space"):
        patch.setattr(Store, "write", dying)
        add_missing(store, ["ab", "cd", "ef"])
    assert store.read("runs")["run_id"].to_pylist() == list("abcdef"[: survived // 3 * 2])
    add_missing(store, ["ab", "cd", "ef"])
    for table in TABLES:
        assert store.read(table)["run_id"].to_pylist() == list("abcdef")
        assert len(store.keys(table)) == (1 if full_bytes else 3)
