"""`ray start`, but with the address in NODE_ADDRESS, so that it aims no socket outside to learn its own."""

import os

from ray._private import ray_constants, services
from ray.scripts.scripts import main

if __name__ == "__main__":
    ray_constants.ENABLE_RAY_CLUSTER = True
    services.node_ip_address_from_perspective = lambda *_: os.environ["NODE_ADDRESS"]
    main()
