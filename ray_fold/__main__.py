"""The command as a process of its own."""

import atexit
import gc

from ray_fold.cli import main


def run() -> None:
    # Imports make a million objects that last to the end. Looking for cycles among them is a fifth of a short command.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    main(prog_name="ray-fold")


if __name__ == "__main__":
    run()
