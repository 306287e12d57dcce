"""Commands in a process of their own, to be signalled."""

import contextlib
import os
import subprocess
import sys
import time


@contextlib.contextmanager
def started(*arguments, until, stall_after):
    """The command, once `until()` holds. It is killed when the block ends."""
    command = [sys.executable, "-m", "ray_fold", *map(str, arguments), "--workers", "1"]
    environment = os.environ | {"STALL_AFTER": str(stall_after)}
    with subprocess.Popen(
        command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as process:
        try:
            while not until():
                assert process.poll() is None, process.stderr.read()
                time.sleep(0.02)
            yield process
        finally:
            process.kill()


def stalling(folder):
    """The genetic algorithm, but that in a started command it hangs after so many runs, so a signal finds work left."""
    (folder / "stalling.py").write_text(
        "import os, time\n"
        "from ray_fold.algorithms.ga import Genetic\n"
        "class Stalling(Genetic):\n"
        "    def start(self, given):\n"
        "        super().start(given)\n"
        "        if left := os.environ.get('STALL_AFTER'):\n"
        "            os.environ['STALL_AFTER'] = str(int(left) - 1)\n"
        "            time.sleep(0.02 if int(left) else 600)\n"
    )
    return f"{folder}/stalling.py:Stalling"
