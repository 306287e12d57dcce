"""The runtime on Ray: a warm actor on each core, and one without a core for the coordinator."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import ray
from ray import cloudpickle
from ray.exceptions import ObjectLostError, OutOfMemoryError, RayActorError, RayTaskError

from ray_fold.runtime.base import Runtime, WorkerLostError
from ray_fold.runtime.pool import Pool


class RayRuntime(Runtime):
    remote = True

    def __init__(self, pool: Pool) -> None:
        self.pool = pool

    @property
    def workers(self) -> int:
        return len(self.pool.ready)

    @property
    def capacity(self) -> int:
        return self.pool.size

    def refresh(self, most: int | None = None, preparation: Callable[[], None] | None = None) -> bool:
        return self.pool.refresh(most, preparation)

    def place(self, worker: int | None, factory: Callable[..., Any], *arguments: Any) -> Any:
        actor = self.pool.coordinator if worker is None else self.pool.ready[worker]
        actor.place.remote(cloudpickle.dumps(functools.partial(factory, *arguments)))
        return actor

    def call(self, handle: Any, method: str, *arguments: Any) -> Any:
        return handle.call.remote(method, *arguments)

    def ask(self, handle: Any, method: str, *arguments: Any) -> Any:
        return handle.ask.remote(method, *arguments)

    def wait(self, futures: Sequence[Any], seconds: float) -> list[Any]:
        return ray.wait(list(futures), timeout=seconds)[0]

    def result(self, future: Any) -> Any:
        try:
            return ray.get(future)
        except (RayActorError, ObjectLostError, OutOfMemoryError) as error:
            self.pool.suspect = True
            raise WorkerLostError(str(getattr(error, "cause", None) or error).splitlines()[0]) from error
        except RayTaskError as error:
            # The user's own exception, with the worker's traceback behind it.
            raise error.cause from RuntimeError(str(error))
