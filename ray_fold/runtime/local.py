"""The runtime without Ray: objects live in this process, and a call runs when its result is first needed."""

import time
from collections.abc import Callable, Sequence
from typing import Any

from ray_fold.runtime.base import Runtime


class _Call:
    __slots__ = ("arguments", "method", "value")

    def __init__(self, method: Callable[..., Any], arguments: tuple[Any, ...]) -> None:
        self.method: Callable[..., Any] | None = method
        self.arguments, self.value = arguments, None

    def run(self, deadline: float = float("inf")) -> bool:
        """Make the call, after those that it needs, unless the deadline passes first."""
        if self.method is not None:
            for argument in self.arguments:
                if isinstance(argument, _Call) and not argument.run(deadline):
                    return False
            if time.monotonic() > deadline:
                return False
            self.value = self.method(*[each.value if isinstance(each, _Call) else each for each in self.arguments])
            self.method, self.arguments = None, ()
        return True


class LocalRuntime(Runtime):
    """Calls run in the order in which they are waited for, and one that nobody waits for never runs."""

    remote = False

    def place(self, worker: int | None, factory: Callable[..., Any], *arguments: Any) -> Any:
        return factory(*arguments)

    def call(self, handle: Any, method: str, *arguments: Any) -> _Call:
        return _Call(getattr(handle, method), arguments)

    def wait(self, futures: Sequence[_Call], seconds: float) -> list[_Call]:
        return [futures[0]] if futures and futures[0].run(time.monotonic() + seconds) else []

    def result(self, future: _Call) -> Any:
        future.run()
        return future.value
