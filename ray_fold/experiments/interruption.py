"""Ctrl-C and SIGTERM during many runs."""

import contextlib
import signal
import threading
from collections.abc import Callable, Iterator
from types import FrameType
from typing import Any

from ray_fold.api.results import Interrupted


@contextlib.contextmanager
def interrupting(result: Callable[[], Any]) -> Iterator[None]:
    """Ctrl-C or SIGTERM abandons the runs under way. Once the block has tidied up, `Interrupted` holds `result()`."""
    received = signal.SIGINT

    def interrupt(number: int, _: FrameType | None) -> None:
        nonlocal received
        received = signal.Signals(number)
        raise KeyboardInterrupt

    try:
        with contextlib.ExitStack() as stack:
            if threading.current_thread() is threading.main_thread():
                for number in (signal.SIGINT, signal.SIGTERM):
                    stack.callback(signal.signal, number, signal.signal(number, interrupt) or signal.SIG_DFL)
            yield
    except KeyboardInterrupt:
        raise Interrupted(received, result()) from None
