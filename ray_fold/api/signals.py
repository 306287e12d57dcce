"""Ctrl-C and SIGTERM, which both ask a command to save and end."""

import contextlib
import signal
import threading
from collections.abc import Callable, Iterator


@contextlib.contextmanager
def handling(handler: Callable[[int], None]) -> Iterator[None]:
    """Have `handler` hear both signals for a while. Only the main thread can."""
    with contextlib.ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGINT, signal.SIGTERM):
                before = signal.signal(number, lambda received, _: handler(received))
                stack.callback(signal.signal, number, before or signal.SIG_DFL)
        yield
