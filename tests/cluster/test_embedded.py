"""The Ray that a command starts for itself, watched from outside."""

import json
import re
import shutil
import signal
import sys

import pytest

import ray_fold
from tests.cluster.faults import record
from tests.cluster.machines import RAY_FOLD, finish, until

STRANGER = """
import sys
from ray._raylet import GcsClient
from ray.exceptions import AuthenticationError
try:
    GcsClient(address=sys.argv[1]).internal_kv_get(b"session_name", b"session", timeout=30)
except AuthenticationError:
    print("refused")
"""
SEARCH = ["fold", "fib21", "--islands", "ga:64", "--seed", 1, "--name", "many", "--json"]


@pytest.mark.skipif(not shutil.which("strace"), reason="needs strace")
def test_it_stays_on_loopback_behind_a_token_and_64_islands_outlive_a_batch_systems_sigterm(machine):
    calls = machine.home / "calls"
    tracing = ["strace", "-f", "--seccomp-bpf", "-e", "trace=bind,connect,sendto,sendmsg,sendmmsg", "-s0", "-o", calls]
    command = machine.start(*tracing, *RAY_FOLD, *SEARCH, "--workers", 2, "--time", "1h")
    until(lambda: len(machine.actors()) == 3, command)

    [raylet] = [process for process in machine.processes() if process.name() == "raylet"]
    [address] = [word.partition("=")[2] for word in raylet.cmdline() if word.startswith("--gcs-address=")]
    assert machine.run(sys.executable, "-c", STRANGER, address, RAY_AUTH_MODE="disabled")[0] == "refused\n"

    until(lambda: max(sum(actor.cpu_times()[:2]) for actor in machine.actors()) > 3, command)
    for process in machine.processes():
        if process.name() not in ("sh", "cat", "strace"):
            process.send_signal(signal.SIGTERM)
    stopped = json.loads(finish(command, 128 + signal.SIGTERM)[0])
    assert stopped["stop"] == "interrupted"
    until(lambda: {process.name() for process in machine.processes()} == {"sh", "cat"})

    addresses = set(re.findall(r'(?:inet_addr\(|inet_pton\(AF_INET6, )"([^"]+)"', calls.read_text()))
    assert addresses
    assert addresses <= {"127.0.0.1", "::1", "::ffff:127.0.0.1"}

    epochs, store = stopped["epochs"] + 2, machine.home / "results"
    ray_fold.resume("many", epochs=epochs, workers=1, store=store)
    whole = ray_fold.fold("fib21", islands="ga:64", seed=1, epochs=epochs, workers=1, store=store)
    assert record(store, "many") == record(store, whole.run_id)


def test_one_core_of_affinity_means_no_ray(machine):
    script = "import os; os.sched_setaffinity(0, [min(os.sched_getaffinity(0))]); import ray_fold.runtime as r\n"
    script += "with r.open_runtime() as runtime: print(runtime.remote)"
    assert machine.run(sys.executable, "-c", script)[0] == "False\n"
