"""Machines made of Linux namespaces: each has its own processes, mounts and network, and no route out.

A machine lasts as long as a pipe from this process, so nothing of it is left however the tests end.
"""

import contextlib
import functools
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import psutil

from ray_fold.kernels.compiler import cache_folder

UNSHARE = ["unshare", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"]
RAY_FOLD = [sys.executable, "-m", "ray_fold"]
LONGEST_SECONDS = 600


@functools.cache
def permitted():
    tools = all(map(shutil.which, ("unshare", "nsenter", "ip")))
    return tools and subprocess.run([*UNSHARE, "true"], capture_output=True).returncode == 0


def until(condition, command=None):
    """The condition's value, once it is true. It is an error if the command ends first."""
    deadline = time.monotonic() + LONGEST_SECONDS
    while not (value := condition()):
        assert command is None or command.poll() is None, command.communicate()
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return value


def finish(command, status=0):
    """Its standard output and standard error."""
    output, errors = command.communicate(timeout=LONGEST_SECONDS)
    assert command.returncode == status, (command.returncode, errors)
    assert "Traceback" not in errors, errors
    return output, errors


def inner(command):
    """The process itself, for a signal: `nsenter` passes none on."""
    return until(psutil.Process(command.pid).children, command)[0]


class Machine(contextlib.AbstractContextManager):
    def __init__(self, home, **variables):
        """Commands run in `home`, with these variables and none of the caller's for Ray or AWS."""
        self.home = Path(home)
        self.home.mkdir(parents=True, exist_ok=True)
        kept = {name: value for name, value in os.environ.items() if not name.startswith(("RAY_", "AWS_"))}
        self.variables = kept | {"HOME": str(home), "RAY_FOLD_CACHE": str(cache_folder().parent)} | variables
        script = "ip link set lo up && echo && cat"
        self.holder = subprocess.Popen(
            [*UNSHARE, "sh", "-c", f"{script}; :"], stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        assert self.holder.stdout.readline()
        self.pid = inner(self.holder).pid
        self.namespace = Path(f"/proc/{self.pid}/ns/pid").readlink()

    def __exit__(self, *_):
        """Pull the plug: the kernel kills every process of a namespace when its first one ends."""
        self.holder.stdin.close()
        self.holder.wait()
        self.holder.stdout.close()

    def start(self, *words, output=subprocess.PIPE, **variables):
        entering = ["nsenter", f"--target={self.pid}", "--net", "--pid", "--mount", f"--wdns={self.home}"]
        return subprocess.Popen(
            [*entering, *map(str, words)],
            env=self.variables | variables,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            text=True,
        )

    def run(self, *words, status=0, **variables):
        return finish(self.start(*words, **variables), status)

    def processes(self, title=""):
        """Its live processes whose command begins with `title`."""
        found = []
        for process in psutil.process_iter():
            with contextlib.suppress(OSError, psutil.Error):
                inside = Path(f"/proc/{process.pid}/ns/pid").readlink() == self.namespace
                if inside and (words := process.cmdline()) and words[0].startswith(title):
                    found.append(process)
        return found

    def actors(self):
        return self.processes("ray::Worker")
