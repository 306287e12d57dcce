"""A program that imports Ray first, uses an embedded Ray twice and then the cluster named, and checks its own state."""

import faulthandler
import logging
import os
import resource
import signal
import sys

import numpy as np
import psutil
import ray
from ray._private import ray_constants

import ray_fold


def settings():
    return {
        "environment": dict(os.environ),
        "handlers": [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)],
        "open files": resource.getrlimit(resource.RLIMIT_NOFILE),
        "others": (faulthandler.is_enabled(), logging.getLogger("ray").level, ray_constants.ENABLE_RAY_CLUSTER),
        "running": (ray.is_initialized(), psutil.Process().children(recursive=True)),
    }


def main(address):
    search, caught = {"algorithm": "ga", "seed": 1, "epochs": 12}, []
    signal.signal(signal.SIGTERM, lambda *_: caught.append(True))
    expected, before = ray_fold.fold("fib13", workers=1, **search), settings()
    for placement in ({"workers": 2}, {"workers": 2}, {"address": address}):
        assert np.array_equal(ray_fold.fold("fib13", **placement, **search).coordinates, expected.coordinates)
        assert settings() == before, (placement, settings(), before)
    signal.raise_signal(signal.SIGTERM)
    assert caught
    print("as it was")


if __name__ == "__main__":
    main(*sys.argv[1:])
