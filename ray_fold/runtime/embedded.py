"""A Ray of our own, on loopback alone, behind a token, that leaves nothing behind.

Left to itself, Ray finds its address through a socket aimed at a public DNS server, and its API server probes
cloud metadata addresses. No public setting stops the second, so this module reaches into Ray, whose version is pinned.
"""

import contextlib
import os
import secrets
import sys
import tempfile
from collections.abc import Iterator
from typing import Any
from unittest import mock

from ray import _raylet
from ray._private import node, ray_constants, services

from ray_fold.errors import InputError
from ray_fold.runtime.connection import connect, connection

SETTINGS = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_USAGE_STATS_REPORT_URL": "off",
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",
    "RAY_AUTH_MODE": "token",
    "RAY_DISABLE_DOCKER_CPU_WARNING": "1",
    # By default workers give way to every other process, and are killed when others fill the memory.
    "RAY_worker_niceness": "0",
    "RAY_memory_monitor_refresh_ms": "0",
    # Nothing reads these, and over a week they fill logs.
    "RAY_enable_metrics_collection": "0",
    "RAY_event_stats": "0",
    "RAY_task_events_report_interval_ms": "0",
    "RAY_enable_pipe_based_agent_to_parent_health_check": "1",
}
OBJECT_STORE_BYTES = 256 * 2**20
AGENT_PORTS = ("metrics_agent_port", "metrics_export_port", "dashboard_agent_listen_port", "runtime_env_agent_port")
NO_PORT = -1


@contextlib.contextmanager
def embedded_ray(cores: int) -> Iterator[None]:
    # Ray's sockets live here, and a socket's path may have only about a hundred bytes.
    parent = "/tmp" if len(tempfile.gettempdir()) > 20 and os.name == "posix" else None
    with (
        tempfile.TemporaryDirectory(prefix="fold-", dir=parent, ignore_cleanup_errors=True) as folder,
        mock.patch.object(ray_constants, "ENABLE_RAY_CLUSTER", False),
        connection(SETTINGS | {"RAY_AUTH_TOKEN": secrets.token_hex(32)}),
    ):
        with _without_services(), _explaining_failure():
            connect(
                address="local",
                num_cpus=cores,
                num_gpus=0,
                resources={"TPU": 0},
                include_dashboard=False,
                object_store_memory=OBJECT_STORE_BYTES,
                _temp_dir=folder,
                _skip_env_hook=True,
            )
        yield


@contextlib.contextmanager
def _explaining_failure() -> Iterator[None]:
    try:
        yield
    except Exception as error:  # Ray raises the bare class.
        raise InputError(f"Ray did not start ({error}). With --workers 1 the search runs without it.") from error


@contextlib.contextmanager
def _without_services() -> Iterator[None]:
    """Start only the two servers that actors need.

    A raylet insists on two agents, which take over a second to start, listen on ports, and outlive a killed
    driver by a minute. In their place it gets processes that wait for its pipe to close, and no ports.
    """
    start_raylet = node.Node.start_raylet

    def start_bare_raylet(head: node.Node, *arguments: Any) -> None:
        for name in AGENT_PORTS:
            _raylet.persist_port(head.get_session_dir_path(), head.node_id, name, NO_PORT)  # type: ignore[attr-defined]
        start_raylet(head, *arguments)

    unwanted = dict.fromkeys(("start_api_server", "start_monitor", "start_log_monitor"), mock.DEFAULT)
    idle = [sys.executable, "-I", "-S", "-c", "import sys; sys.stdin.read()"]
    with (
        mock.patch.multiple(node.Node, start_raylet=start_bare_raylet, **unwanted),
        mock.patch.object(services, "_build_python_executable_command_memory_profileable", return_value=idle),
    ):
        yield
