"""What every runtime does: host objects on workers, and carry calls to them."""

import time
from abc import ABC, abstractmethod
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from ray_fold.errors import InputError

Item = TypeVar("Item")
Handle = Any
Future = Any

BRIEF_SECONDS = 0.5
MOST_LOSSES = 5
"""Work that loses its worker this many times running is taken to be what kills it."""


class WorkerLostError(RuntimeError):
    """A worker, or its node, died. What it hosted is gone; `Runtime.refresh` replaces it if it can."""


@dataclass
class _Job:
    item: Any
    handle: Handle = None
    sent: float = 0.0
    losses: int = 0


class _Caller:
    def call(self, function: Callable[[Any], Any], item: Any) -> Any:
        return function(item)


class Runtime(ABC):
    """Some workers, each with a core, and a coordinator without one. Each hosts one object at a time."""

    remote: bool
    """Whether hosted objects live in other processes."""

    @property
    def workers(self) -> int:
        """Those that can take work. Only `refresh` changes the number, and after a loss it may be 0."""
        return 1

    @property
    def capacity(self) -> int:
        """The workers that it has or is waiting for."""
        return self.workers

    @abstractmethod
    def place(self, worker: int | None, factory: Callable[..., Any], *arguments: Any) -> Handle:
        """Have a worker, or with None the coordinator, build an object and host it."""

    @abstractmethod
    def call(self, handle: Handle, method: str, *arguments: Any) -> Future:
        """Queue a call. A host runs its calls in order, and an argument that is a future arrives as its result."""

    def ask(self, handle: Handle, method: str, *arguments: Any) -> Future:
        """A call that does not wait its turn. It may run on another thread, beside a queued one."""
        return self.call(handle, method, *arguments)

    @abstractmethod
    def wait(self, futures: Sequence[Future], seconds: float) -> list[Future]:
        """Those of the futures that are done, as soon as one is or after about `seconds`."""

    @abstractmethod
    def result(self, future: Future) -> Any:
        """What the call returned. Its exception is raised here, and WorkerLostError if its host died."""

    def refresh(self, most: int | None = None, preparation: Callable[[], None] | None = None) -> bool:
        """Drop dead workers and take on new ones, up to `most`. True if the workers changed.

        A new worker counts only once it has run `preparation`, so that the others need not wait for it.
        """
        return False

    def map(self, function: Callable[[Item], Any], items: Iterable[Item]) -> Iterator[tuple[Item, Any]]:
        """Each item with its result, in the order of finishing. An item is drawn only when a worker can take it.

        The items of a lost worker run again on another, so `function` must be safe to repeat.
        """
        waiting = (_Job(item) for item in items)
        again: deque[_Job] = deque()
        running: dict[Future, _Job] = {}
        handles: list[Handle] = []
        depth = 1
        while True:
            if self.refresh() or not handles:
                handles = [self.place(worker, _Caller) for worker in range(self.workers)]
            load = Counter(job.handle for job in running.values())
            for handle in [handle for level in range(depth) for handle in handles if load[handle] <= level]:
                if job := again.popleft() if again else next(waiting, None):
                    job.handle, job.sent = handle, time.monotonic()
                    running[self.call(handle, "call", function, job.item)] = job
            if not running and handles:
                return
            for future in self.wait(list(running), 0.5):
                job = running.pop(future)
                try:
                    value = self.result(future)
                except WorkerLostError as error:
                    job.losses += 1
                    if job.losses >= MOST_LOSSES:
                        raise InputError(f"One piece of work lost its worker {job.losses} times: {error}") from error
                    again.append(job)
                    continue
                # A second item behind each hides the round trip, but a long one would wait there while others idle.
                depth = 2 if self.remote and time.monotonic() - job.sent < BRIEF_SECONDS else 1
                yield job.item, value
