"""Ctrl-C and SIGTERM during many runs."""

import contextlib
import signal
from collections.abc import Callable, Iterator
from typing import Any

from ray_fold.api.results import Interrupted
from ray_fold.api.signals import handling


@contextlib.contextmanager
def interrupting(result: Callable[[], Any]) -> Iterator[None]:
    """Ctrl-C or SIGTERM abandons the runs under way. Once the block has tidied up, `Interrupted` holds `result()`."""
    received = signal.SIGINT

    def interrupt(number: int) -> None:
        nonlocal received
        received = signal.Signals(number)
        raise KeyboardInterrupt

    try:
        with handling(interrupt):
            yield
    except KeyboardInterrupt:
        raise Interrupted(received, result()) from None
