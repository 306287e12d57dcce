"""`ray.init` and `ray.shutdown` as a guest in the caller's process: whatever they change is put back."""

import contextlib
import faulthandler
import logging
import os
import signal
import sys
import threading
from collections.abc import Iterator, Mapping
from typing import Any
from unittest import mock

import ray
from ray._private import ray_constants, utils, worker
from ray._private.authentication_test_utils import reset_auth_token_state

SET_BY_RAY = ("PYTHONBREAKPOINT", "RAY_USAGE_STATS_ENABLED")


@contextlib.contextmanager
def connection(settings: Mapping[str, str]) -> Iterator[None]:
    """The context in which to call `connect`, with these variables in the environment."""
    logger = logging.getLogger("ray")
    with contextlib.ExitStack() as stack:
        # Ray reads its settings and its token once a process, unless it is told to forget them.
        stack.callback(reset_auth_token_state)
        stack.callback(_set_variables, {name: os.environ.get(name) for name in (*settings, *SET_BY_RAY)})
        _set_variables(settings)
        reset_auth_token_state()
        stack.callback(logger.setLevel, logger.level)
        logger.setLevel(logging.CRITICAL)
        if not faulthandler.is_enabled():
            stack.callback(faulthandler.disable)
        if sys.platform != "win32":
            import resource

            stack.callback(resource.setrlimit, resource.RLIMIT_NOFILE, resource.getrlimit(resource.RLIMIT_NOFILE))
        # Under `uv run`, Ray would copy the working folder to its workers.
        stack.enter_context(mock.patch.object(ray_constants, "RAY_ENABLE_UV_RUN_RUNTIME_ENV", False))
        # Ray announces a dead worker on standard output, which is for results.
        stack.enter_context(mock.patch.object(worker, "print_to_stdstream", lambda *_, **__: None))
        stack.callback(_disconnect)
        yield


def connect(**options: Any) -> None:
    with _same_sigterm_handler(), mock.patch.object(utils, "set_sigterm_handler"):
        ray.init(logging_level=logging.CRITICAL, log_to_driver=False, **options)


def _disconnect() -> None:
    with _same_sigterm_handler():
        ray.shutdown(wait_for_processes=True)


def _set_variables(values: Mapping[str, str | None]) -> None:
    for name, value in values.items():
        if value is None:
            os.environ.pop(name, None)
        else:
            os.environ[name] = value


@contextlib.contextmanager
def _same_sigterm_handler() -> Iterator[None]:
    """Ray's C++ core replaces the handler too, where Python cannot see it."""
    handler = signal.getsignal(signal.SIGTERM)
    try:
        yield
    finally:
        if threading.current_thread() is threading.main_thread() and handler is not None:
            signal.signal(signal.SIGTERM, handler)
