"""Hosts any class: in this process, or as Ray actors. Only this package imports Ray, and only once it is needed."""

import contextlib
import os
import sys
from collections.abc import Callable, Iterator

from ray_fold.runtime.base import Runtime, WorkerLostError
from ray_fold.runtime.local import LocalRuntime

__all__ = ["LocalRuntime", "Runtime", "WorkerLostError", "joins_cluster", "open_runtime", "usable_cores"]


def usable_cores() -> int:
    """The cores that this process may use, given its CPU affinity and its container's limit."""
    from joblib import cpu_count

    return cpu_count()


def joins_cluster(workers: int | None, address: str | None) -> bool:
    """Whether these options mean a Ray that is already running."""
    if address:
        return address != "local"
    return workers != 1 and (_caller_has_ray() or (os.environ.get("RAY_ADDRESS") or "local") != "local")


def _caller_has_ray() -> bool:
    return "ray" in sys.modules and sys.modules["ray"].is_initialized()


@contextlib.contextmanager
def open_runtime(
    workers: int | None = None, address: str | None = None, say: Callable[[str], None] = lambda message: None
) -> Iterator[Runtime]:
    """The runtime that the options ask for. Without `workers` it has every core that it may use.

    `say` hears of workers that are lost, found or waited for.
    """
    cluster = joins_cluster(workers, address)
    if not cluster and (workers := workers or usable_cores()) == 1:
        yield LocalRuntime()
        return

    from ray_fold.runtime.actors import RayRuntime
    from ray_fold.runtime.cluster import check_same_cluster, joined_cluster
    from ray_fold.runtime.embedded import embedded_ray
    from ray_fold.runtime.pool import Pool

    with contextlib.ExitStack() as stack:
        if borrowed := _caller_has_ray():
            check_same_cluster(address)
        elif cluster:
            stack.enter_context(joined_cluster(address or os.environ["RAY_ADDRESS"]))
        else:
            stack.enter_context(embedded_ray(workers or 1))
        pool = Pool(workers, say, shared=cluster or borrowed)
        if borrowed:
            # Otherwise the actors end with our connection.
            stack.callback(pool.dismiss)
        pool.gather()
        yield RayRuntime(pool)
