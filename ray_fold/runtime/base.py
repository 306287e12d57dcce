"""What every runtime does: host objects on workers, and carry calls to them."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, TypeVar

Item = TypeVar("Item")
Handle = Any
Future = Any


class WorkerLostError(RuntimeError):
    """A worker, or its node, died. What it hosted is gone; `Runtime.refresh` replaces it if it can."""


class _Caller:
    def call(self, function: Callable[[Any], Any], item: Any) -> Any:
        return function(item)


class Runtime(ABC):
    """Some workers, each with a core, and a coordinator without one. Each hosts one object at a time."""

    workers: int
    remote: bool
    """Whether hosted objects live in other processes."""

    @abstractmethod
    def place(self, worker: int | None, factory: Callable[..., Any], *arguments: Any) -> Handle:
        """Have a worker, or with None the coordinator, build an object and host it."""

    @abstractmethod
    def call(self, handle: Handle, method: str, *arguments: Any) -> Future:
        """Queue a call. A host runs its calls in order, and an argument that is a future arrives as its result."""

    @abstractmethod
    def wait(self, futures: Sequence[Future], seconds: float) -> list[Future]:
        """Those of the futures that are done, as soon as one is or after about `seconds`."""

    @abstractmethod
    def result(self, future: Future) -> Any:
        """What the call returned. Its exception is raised here, and WorkerLostError if its host died."""

    def refresh(self) -> bool:
        """Drop dead workers and take on cores that have come free. True if the workers changed."""
        return False

    def map(self, function: Callable[[Item], Any], items: Iterable[Item]) -> Iterator[tuple[Item, Any]]:
        """Each item with its result, in the order of finishing. Every worker is kept busy with one queued behind."""
        handles = [self.place(worker, _Caller) for worker in range(self.workers)]
        free, running, waiting = handles * (2 if self.remote else 1), {}, iter(items)
        while True:
            for handle, item in zip(list(free), waiting, strict=False):
                running[self.call(handle, "call", function, item)] = free.pop(0), item
            if not running:
                return
            for future in self.wait(list(running), 0.5):
                handle, item = running.pop(future)
                free.append(handle)
                yield item, self.result(future)
