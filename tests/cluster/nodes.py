"""A real Ray cluster: a head without cores and nodes with one each, started by `ray start` and joined by veth."""

import contextlib
import itertools
import secrets
import subprocess
import sys
from pathlib import Path

from tests.cluster.machines import RAY_FOLD, Machine, until

HEAD = "10.77.0.1"
ADDRESS = f"{HEAD}:6379"
NODE_VARIABLES = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_USAGE_STATS_REPORT_URL": "off",
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",
    "RAY_worker_niceness": "0",
    "RAY_TMPDIR": "/dev/shm",
}


class Cluster(contextlib.ExitStack):
    """Commands run on the head, in its home folder, which the other nodes cannot see."""

    def __init__(self, folder):
        super().__init__()
        self.folder, self.numbers, self.nodes = Path(folder), itertools.count(2), []
        self.variables = {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": secrets.token_hex(16)}

    def start_head(self, *options):
        self.head = self._machine("head")
        self.head.run("sh", "-ec", f"ip link add hub type bridge; ip address add {HEAD}/24 dev hub; ip link set hub up")
        self._start_ray(self.head, HEAD, "--head", "--num-cpus=0", *options or ["--include-dashboard=false"])()

    def add_nodes(self, count=1, cores=1, **variables):
        waits = []
        for number in itertools.islice(self.numbers, count):
            node, address, cable = self._machine(f"node{number}"), f"10.77.0.{number}", f"cable{number}"
            ends = [cable, "netns", self.head.pid, "type", "veth", "peer", "name", "plug", "netns", node.pid]
            subprocess.run(["ip", "link", "add", *map(str, ends)], check=True)
            self.head.run("ip", "link", "set", cable, "master", "hub", "up")
            node.run("sh", "-ec", f"ip address add {address}/24 dev plug; ip link set plug up")
            node.run("mount", "-t", "tmpfs", "hidden", self.head.home)
            waits.append(self._start_ray(node, address, f"--address={ADDRESS}", f"--num-cpus={cores}", **variables))
            self.nodes.append(node)
        for wait in waits:
            wait()

    def remove(self, node):
        self.nodes.remove(node)
        node.__exit__()

    def command(self, *words, **variables):
        return self.head.start(*RAY_FOLD, *words, "--address", ADDRESS, **variables)

    def actors(self):
        return [actor for machine in (self.head, *self.nodes) for actor in machine.actors()]

    def _machine(self, name):
        machine = self.enter_context(Machine(self.folder / name, **self.variables))
        # With this file, Ray's API server does not probe the metadata addresses of clouds.
        (machine.home / "ray_bootstrap_config.yaml").write_text("{}")
        machine.run("mount", "-t", "tmpfs", "private", "/dev/shm")
        return machine

    def _start_ray(self, machine, address, *options, **variables):
        """Returns the function that waits until it is up."""
        log = machine.home / "ray.log"
        words = [sys.executable, "-u", Path(__file__).with_name("ray_start.py"), "start", "--block", *options]
        words += [f"--node-ip-address={address}", "--num-gpus=0", '--resources={"TPU":0}']
        with log.open("w") as file:
            variables |= NODE_VARIABLES | {"NODE_ADDRESS": address}
            ray = machine.start(*words, "--object-store-memory=100000000", output=file, **variables)
        return lambda: until(lambda: "This command will now block" in log.read_text(), ray)


@contextlib.contextmanager
def three_nodes(folder):
    with Cluster(folder) as cluster:
        cluster.start_head()
        cluster.add_nodes(2)
        yield cluster
