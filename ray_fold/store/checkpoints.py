"""Checkpoints: plain data with arrays in it, as one Parquet file. Part 0 is JSON, and each other part an array."""

import io
import json
from typing import Any

import numpy as np

from ray_fold.store.store import Store


def write_checkpoint(store: Store, run_id: str, document: dict[str, Any]) -> None:
    parts = [b""]

    def set_aside(value: np.ndarray | np.generic) -> Any:
        if isinstance(value, np.generic):
            return value.item()
        np.save(buffer := io.BytesIO(), value, allow_pickle=False)
        parts.append(buffer.getvalue())
        return {"$array": len(parts) - 1}

    parts[0] = json.dumps(document, default=set_aside).encode()
    rows = [{"run_id": run_id, "part": number, "content": content} for number, content in enumerate(parts)]
    store.write("checkpoints", run_id, rows)


def read_checkpoint(store: Store, run_id: str) -> dict[str, Any]:
    """The document as it was written, but that its tuples are lists."""
    parts = store.read("checkpoints", keys=[run_id]).sort_by("part")["content"].to_pylist()

    def put_back(value: dict[str, Any]) -> Any:
        return np.load(io.BytesIO(parts[value["$array"]]), allow_pickle=False) if "$array" in value else value

    return json.loads(parts[0], object_hook=put_back)
