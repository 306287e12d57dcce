"""A ten-minute fold on two workers: each process's memory after its first minute, and the cost of checkpoints."""

import tempfile
import time

import psutil

from ray_fold.api.options import Placement, Solver
from ray_fold.api.runs import Run
from ray_fold.api.session import Session
from ray_fold.islands.search import Search
from ray_fold.islands.stopping import Stop
from ray_fold.models.chains import read_chains


def measure(quick: bool) -> list[dict]:
    search = Search(Solver().plan(read_chains("fib89", None, "auto")[0], seed=1), Stop(seconds=100 if quick else 600))
    driver, saving, megabytes = psutil.Process(), [], {}

    def save(workers: int) -> None:
        began, began_cpu = time.monotonic(), time.thread_time()
        run.save(workers)
        saving.append((time.monotonic() - began, time.thread_time() - began_cpu))
        if search.ledger.wall_seconds > 60:
            # The board's process starts after the workers'.
            actors = sorted(
                (each for each in driver.children(True) if "ray::Worker" in each.name()), key=psutil.Process.create_time
            )
            for name, process in zip(("driver", "worker 1", "worker 2", "board"), (driver, *actors), strict=True):
                megabytes.setdefault(name, []).append(round(process.memory_info().rss / 1e6, 1))

    with tempfile.TemporaryDirectory() as folder, Session(Placement(workers=2, store=folder), False) as session:
        run = Run("endurance", search, session.store)
        session.carry_out(run, save)
    ledger, (wall, cpu) = search.ledger, map(sum, zip(*saving, strict=True))
    return [
        *(
            {
                "figure": "megabytes",
                "process": name,
                "after_a_minute": sizes[0],
                "half_way": sizes[len(sizes) // 2],
                "at_the_end": sizes[-1],
            }
            for name, sizes in megabytes.items()
        ),
        {
            "figure": "checkpoints",
            "count": len(saving),
            "share_of_wall_time": wall / ledger.wall_seconds,
            "cpu_seconds": cpu,
            "search_cpu_seconds": ledger.cpu_seconds,
            "epochs": ledger.epochs,
        },
    ]
