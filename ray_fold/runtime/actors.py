"""The runtime on Ray: a warm actor on each core, and one without a core for the coordinator."""

import contextlib
from collections.abc import Callable, Sequence
from typing import Any

import ray
from ray.exceptions import ObjectLostError, RayActorError, RayTaskError

from ray_fold.runtime.base import Runtime, WorkerLostError


class Worker:
    """Hosts one object. Ray would restart an actor without its state, so a dead one is replaced instead."""

    def place(self, factory: Callable[..., Any], *arguments: Any) -> None:
        self.hosted: Any = None
        self.failure: Exception | None = None
        try:
            self.hosted = factory(*arguments)
        except Exception as error:
            self.failure = error

    def call(self, method: str, *arguments: Any) -> Any:
        if self.failure:
            raise self.failure
        return getattr(self.hosted, method)(*arguments)

    def ping(self) -> None:
        pass


class RayRuntime(Runtime):
    remote = True

    def __init__(self, workers: int) -> None:
        self.actor_class: Any = ray.remote(Worker)
        self.actors = [self._start(cores=1) for _ in range(workers)]
        self.coordinator: Any = None
        self.workers = workers
        self.dead: set[str | None] = set()

    def refresh(self) -> bool:
        dead, self.dead = self.dead, set()
        self.actors = [self._start(cores=1) if actor._actor_id.hex() in dead else actor for actor in self.actors]
        if self.coordinator and self.coordinator._actor_id.hex() in dead:
            self.coordinator = None
        return bool(dead)

    def _start(self, cores: int) -> Any:
        return self.actor_class.options(num_cpus=cores, enable_task_events=False).remote()

    def place(self, worker: int | None, factory: Callable[..., Any], *arguments: Any) -> Any:
        if worker is None and self.coordinator is None:
            self.coordinator = self._start(cores=0)
        actor = self.coordinator if worker is None else self.actors[worker]
        actor.place.remote(factory, *arguments)
        return actor

    def call(self, handle: Any, method: str, *arguments: Any) -> Any:
        return handle.call.remote(method, *arguments)

    def wait(self, futures: Sequence[Any], seconds: float) -> list[Any]:
        return ray.wait(list(futures), timeout=seconds)[0]

    def result(self, future: Any) -> Any:
        try:
            return ray.get(future)
        except (RayActorError, ObjectLostError) as error:
            self.dead.add(getattr(error, "actor_id", None))
            raise WorkerLostError(str(error)) from error
        except RayTaskError as error:
            # The user's own exception, with the worker's traceback behind it.
            raise error.cause from RuntimeError(str(error))

    def close(self) -> None:
        for actor in filter(None, [*self.actors, self.coordinator]):
            with contextlib.suppress(RayActorError):
                ray.kill(actor)
