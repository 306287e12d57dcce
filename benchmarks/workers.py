"""What Ray costs on one machine: start-up and exit, the work of two workers, a worker's memory, and time limits.

All but the memory are wall times, so they need a quiet machine.
"""

import json
import random
import subprocess
import sys
import tempfile
import time

import psutil

import ray_fold


def start(store: str, *words: object) -> subprocess.Popen:
    command = [sys.executable, "-m", "ray_fold", "fold", *map(str, words), "--seed", "1", "--store", store, "--json"]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)


def result_of(command: subprocess.Popen) -> dict:
    return json.loads(command.communicate()[0])


def chain(letters: str, length: int) -> str:
    return "".join(random.Random(length).choices(letters, k=length))


def start_and_exit(store: str, workers: int) -> dict:
    def once() -> float:
        began = time.monotonic()
        searched = result_of(start(store, "fib21", "--workers", workers, "--epochs", 1))["wall_seconds"]
        return time.monotonic() - began - searched

    return {"figure": "start-up and exit", "workers": workers, "seconds": sorted(once() for _ in range(3))[1]}


def speed_up(store: str, name: str, seconds: float) -> dict:
    """The same epochs on one worker and on two; and, as the machine's own limit, in two unrelated commands at once."""
    one = result_of(start(store, name, "--workers", 1, "--time", seconds))
    same = [name, "--epochs", one["epochs"], "--workers"]
    two = result_of(start(store, *same, 2))
    apart = [result_of(command) for command in [start(store, *same, 1) for _ in range(2)]]
    return {
        "figure": "work a second, 2 workers over 1",
        "input": name,
        "ratio": one["wall_seconds"] / two["wall_seconds"],
        "two_commands": sum(one["wall_seconds"] / each["wall_seconds"] for each in apart),
    }


def worker_memory(store: str, letters: str) -> dict:
    command, most = start(store, chain(letters, 100), "--workers", 2, "--time", 5), 0
    while command.poll() is None:
        try:
            actors = [each for each in psutil.Process(command.pid).children(True) if each.name().startswith("ray::")]
            most = max([most, *(each.memory_info().rss for each in actors)])
        except psutil.NoSuchProcess:
            pass
        time.sleep(0.2)
    result_of(command)
    return {"figure": "largest actor, 100 residues", "letters": letters, "megabytes": most / 1e6}


def overrun(store: str, letters: str, length: int, workers: int) -> dict:
    result = ray_fold.fold(chain(letters, length), time=3, workers=workers, seed=1, store=store)
    return {
        "figure": "past a time limit",
        "model": result.model,
        "length": length,
        "workers": workers,
        "seconds": result.wall_seconds - 3,
    }


def measure(quick: bool) -> list[dict]:
    alphabets = ["AB"] if quick else ["AB", "HP"]
    shared_out = ["fib55"] if quick else ["fib55", chain("HP", 100), "long-103"]
    with tempfile.TemporaryDirectory() as store:
        for letters in alphabets:
            result_of(start(store, chain(letters, 20), "--workers", 1, "--epochs", 1))
        return [
            *(start_and_exit(store, workers) for workers in (1, 2)),
            *(speed_up(store, name, 8 if quick else 30) for name in shared_out),
            *(worker_memory(store, letters) for letters in alphabets),
            *(overrun(store, letters, 1000, workers) for letters in alphabets for workers in (1, 2)),
        ]
