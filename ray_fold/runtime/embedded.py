"""A Ray of our own, on loopback alone, behind a token, that leaves nothing behind.

Left to itself, Ray finds its address through a socket aimed at a public DNS server, and its API server probes
cloud metadata addresses. No public setting stops the second, so this module reaches into Ray, whose version is pinned.
"""

import contextlib
import logging
import os
import secrets
import signal
import tempfile
import threading
from collections.abc import Iterator
from unittest import mock

SETTINGS = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_USAGE_STATS_REPORT_URL": "off",
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",
    "RAY_AUTH_MODE": "token",
    "RAY_DISABLE_DOCKER_CPU_WARNING": "1",
}
OBJECT_STORE_BYTES = 256 * 2**20


@contextlib.contextmanager
def embedded_ray(cores: int) -> Iterator[None]:
    # Imported before the settings change, so that Ray's constants keep the caller's values.
    import ray
    from ray._private import node, ray_constants
    from ray._private.authentication_test_utils import reset_auth_token_state

    with contextlib.ExitStack() as stack:
        stack.callback(reset_auth_token_state)
        stack.enter_context(mock.patch.dict(os.environ, SETTINGS, RAY_AUTH_TOKEN=secrets.token_hex(32)))
        stack.enter_context(mock.patch.object(ray_constants, "ENABLE_RAY_CLUSTER", False))
        stack.enter_context(mock.patch.object(ray_constants, "RAY_ENABLE_UV_RUN_RUNTIME_ENV", False))
        reset_auth_token_state()
        # Ray's sockets live here, and a socket's path may have only about a hundred bytes.
        parent = "/tmp" if len(tempfile.gettempdir()) > 20 and os.name == "posix" else None
        folder = stack.enter_context(
            tempfile.TemporaryDirectory(prefix="fold-", dir=parent, ignore_cleanup_errors=True)
        )
        stack.callback(ray.shutdown, wait_for_processes=True)
        unwanted = dict.fromkeys(("start_api_server", "start_monitor", "start_log_monitor"), mock.DEFAULT)
        with mock.patch.multiple(node.Node, **unwanted), own_sigterm_handler():
            ray.init(
                address="local",
                num_cpus=cores,
                num_gpus=0,
                resources={"TPU": 0},
                include_dashboard=False,
                object_store_memory=OBJECT_STORE_BYTES,
                logging_level=logging.ERROR,
                log_to_driver=False,
                _temp_dir=folder,
            )
        yield


@contextlib.contextmanager
def own_sigterm_handler() -> Iterator[None]:
    """Put back the handler that `ray.init` replaces with one that exits at once."""
    handler = signal.getsignal(signal.SIGTERM)
    try:
        yield
    finally:
        if threading.current_thread() is threading.main_thread() and handler is not None:
            signal.signal(signal.SIGTERM, handler)
