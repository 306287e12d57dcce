"""Hosts any class: in this process, or as Ray actors. Only this package imports Ray, and only once it is needed."""

import contextlib
import logging
import os
import sys
from collections.abc import Iterator

from ray_fold.errors import InputError
from ray_fold.runtime.base import Runtime, WorkerLostError
from ray_fold.runtime.local import LocalRuntime

__all__ = ["LocalRuntime", "Runtime", "WorkerLostError", "joins_cluster", "open_runtime", "usable_cores"]


def usable_cores() -> int:
    """The cores that this process may use, given its CPU affinity and its container's limit."""
    from joblib import cpu_count

    return cpu_count()


def joins_cluster(workers: int | None, address: str | None) -> bool:
    """Whether these options mean a Ray that is already running."""
    started = "ray" in sys.modules and sys.modules["ray"].is_initialized()
    return bool(address or (workers != 1 and (started or os.environ.get("RAY_ADDRESS", "local") != "local")))


@contextlib.contextmanager
def open_runtime(workers: int | None = None, address: str | None = None) -> Iterator[Runtime]:
    """The runtime that the options ask for. Without `workers` it has every core that it may use."""
    cluster = joins_cluster(workers, address)
    if not cluster and (workers := workers or usable_cores()) == 1:
        yield LocalRuntime()
        return

    import ray

    from ray_fold.runtime.actors import RayRuntime
    from ray_fold.runtime.embedded import embedded_ray, own_sigterm_handler

    with contextlib.ExitStack() as stack:
        if not cluster:
            stack.enter_context(embedded_ray(workers or 1))
        else:
            if not ray.is_initialized():
                stack.callback(ray.shutdown)
                with own_sigterm_handler():
                    ray.init(address=address, logging_level=logging.ERROR, log_to_driver=False)
            free = int(ray.available_resources().get("CPU", 0))
            if free < (workers or 1):
                raise InputError(f"The cluster has {free} free cores, and this needs {workers or 1}.")
            workers = workers or free
        yield stack.enter_context(contextlib.closing(RayRuntime(workers or 1)))
