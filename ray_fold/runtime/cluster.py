"""Joining a Ray that is already running. Ray retries for minutes where it cannot succeed, so we look first."""

import contextlib
import socket
import time
from collections.abc import Iterator
from unittest import mock

import ray
from ray._private import services, state
from ray._raylet import GcsClient  # type: ignore[attr-defined]
from ray.exceptions import AuthenticationError, RayError

from ray_fold.errors import InputError
from ray_fold.runtime.connection import connect, connection

RAY_PORT = 6379
ANSWER_SECONDS = 3
RELEASE_SECONDS = 2.0
SETTINGS = {"RAY_py_gcs_connect_timeout_s": str(ANSWER_SECONDS), "RAY_nums_py_gcs_reconnect_retry": "1"}


@contextlib.contextmanager
def joined_cluster(address: str) -> Iterator[None]:
    with connection(SETTINGS):
        head, own_address = _reach(address)
        try:
            _require_local_node(head)
            # Ray would find our address through a socket aimed at a public DNS server.
            with mock.patch.object(services, "node_ip_address_from_perspective", return_value=own_address):
                connect(address=head)
        except AuthenticationError as error:
            raise InputError(
                f"The cluster at {head} refused this command. Put its token in ~/.ray/auth_token or RAY_AUTH_TOKEN, "
                "and set RAY_AUTH_MODE as it is set there."
            ) from error
        except (RayError, RuntimeError, OSError) as error:
            raise InputError(f"Cannot join the cluster at {head}: {' '.join(str(error).split())}") from error
        yield


def check_same_cluster(address: str | None) -> None:
    """A process has one connection to Ray, so an address must not name another than the caller's."""
    if address in (None, "", "auto", "local"):
        return
    current = ray.get_runtime_context().gcs_address
    try:
        same = ray.get_runtime_context().get_node_id() in _nodes(_reach(str(address))[0])
    except RayError:
        same = False
    if not same:
        raise InputError(f"This process is already connected to the Ray at {current}, so it cannot join {address}.")


def free_cores(needed: int) -> int:
    """The cores that nobody holds. If they are too few, a command that has just ended may still be giving some back."""
    deadline = time.monotonic() + RELEASE_SECONDS
    while (free := int(ray.available_resources().get("CPU", 0))) < needed and time.monotonic() < deadline:
        time.sleep(0.1)
    return free


def largest_size() -> int:
    """The cores that the cluster's autoscaler may bring it to; 0 if it has none."""
    return (state.state.get_max_resources_from_cluster_config() or {}).get("CPU", 0)


def _reach(address: str) -> tuple[str, str]:
    """The head's address in full, and ours as the head sees it."""
    if "://" in address:
        raise InputError(
            f"Cannot join {address}: give the head's host:port, or auto, on a node of the cluster. "
            "From elsewhere, send the command with `ray job submit`."
        )
    try:
        if address == "auto":
            address = services.get_ray_address_from_environment(address, None)
        host, _, port = address.rpartition(":") if ":" in address else (address, "", str(RAY_PORT))
        if not (host and port.isdecimal() and int(port) < 2**16):
            raise InputError(f"Cannot read the address {address!r}: write it as host:port, or auto.")
        with socket.create_connection((host.strip("[]"), int(port)), ANSWER_SECONDS) as probe:
            return f"{host}:{port}", probe.getsockname()[0]
    except (OSError, UnicodeError) as error:
        raise InputError(f"No Ray cluster answers at {address}: {getattr(error, 'strerror', None) or error}") from error


def _nodes(head: str) -> set[str]:
    nodes = GcsClient(address=head).get_all_node_info(timeout=ANSWER_SECONDS)
    return {node_id.hex() for node_id, node in nodes.items() if node.state == node.ALIVE}


def _require_local_node(head: str) -> None:
    if not _nodes(head) & services.find_node_ids():
        raise InputError(
            f"This machine is not a node of the cluster at {head}. Run the command on one, or join first with "
            f"`ray start --address={head} --num-cpus=0`."
        )
