"""What runs in each actor."""

import functools
import hashlib
import importlib.metadata
import pickle
from collections.abc import Callable
from pathlib import Path
from typing import Any

import ray


@functools.cache
def software() -> str:
    """All that decides a search's course. Two checkouts share a version number, so the source counts too."""
    digest = hashlib.sha256()
    for path in sorted(Path(__file__).parents[1].glob("*/**/*.py")):
        digest.update(path.read_bytes())
    ours, numba, numpy = map(importlib.metadata.version, ("ray-fold", "numba", "numpy"))
    return f"ray-fold {ours} (source {digest.hexdigest()[:8]}), numba {numba}, numpy {numpy}"


@ray.remote(concurrency_groups={"aside": 1}, enable_task_events=False)  # type: ignore[call-overload]
class Worker:
    """Hosts one object. Ray would restart an actor without its state, so a dead one is replaced instead."""

    def place(self, recipe: bytes) -> None:
        # Nobody waits for this call, so whatever fails, unpickling included, is kept for the next.
        self.hosted: Any = None
        self.failure: Exception | None = None
        try:
            self.hosted = pickle.loads(recipe)()
        except Exception as error:
            self.failure = error

    def call(self, method: str, *arguments: Any) -> Any:
        if self.failure:
            raise self.failure
        return getattr(self.hosted, method)(*arguments)

    def prepare(self, preparation: Callable[[], None]) -> None:
        preparation()

    @ray.method(concurrency_group="aside")
    def ask(self, method: str, *arguments: Any) -> Any:
        return getattr(self.hosted, method)(*arguments)

    @ray.method(concurrency_group="aside")
    def greet(self, identify: bool) -> tuple[str, str] | None:
        """Its node and its software, if they are wanted."""
        return (ray.util.get_node_ip_address(), software()) if identify else None
