"""Folds on a cluster, each struck by a fault at a seeded moment, to compare with one that ran undisturbed."""

import contextlib
import json
import random
import signal

import psutil

import ray_fold
from tests.cluster.machines import finish, inner, until

SEARCH = {"islands": "aco:1,afsa:1,ga:1,tempering:1", "seed": 7, "epochs": 66}
INPUT = "fib34"
FAULTS = ("island", "board", "node", "SIGINT", "SIGTERM", "SIGKILL")


def record(store, run_id):
    """All that a store says of a run, but for its times and its workers."""
    tables, varying = ray_fold.load(store), {"run_id", "cpu_seconds", "wall_seconds", "finished", "workers"}
    return {
        name: [
            {column: value for column, value in row.items() if column not in varying}
            for row in tables[name].to_pylist()
            if row["run_id"] == run_id
        ]
        for name in ("runs", "trace", "elites", "migrations")
    }


class Trials:
    def __init__(self, cluster):
        self.cluster, self.store = cluster, cluster.head.home / "results"
        alone = ray_fold.fold(INPUT, **SEARCH, workers=1, store=self.store)
        self.expected, self.search_seconds = record(self.store, alone.run_id), alone.cpu_seconds
        self.start_seconds = 0.0
        """The CPU time that the actors take to start. `undisturbed` measures it."""

    def undisturbed(self):
        """What the store says of a run on the cluster that nothing strikes."""
        command, spent = self._fold("undisturbed"), [0.0]
        until(lambda: spent.append(self._spent()) or command.poll() is not None)
        self.start_seconds = max(spent) - json.loads(finish(command)[0])["cpu_seconds"]
        return record(self.store, "undisturbed")

    def struck(self, fault, seed):
        """What the store says of a run after the fault and, if that ended the command, after `resume`."""
        chance, name = random.Random(seed), f"{fault.lower()}-{seed}"
        # Moments are told by the work done, since a busy machine stretches the seconds.
        moment = self.start_seconds + chance.uniform(0.1, 0.6) * self.search_seconds
        command = self._fold(name)
        until(lambda: self._spent() > moment, command)
        if fault.startswith("SIG"):
            inner(command).send_signal(number := signal.Signals[fault])
            finish(command, -number if fault == "SIGKILL" else 128 + number)
            until(lambda: not self.cluster.actors())
            output, _ = finish(self.cluster.command("resume", name, "--json"))
        else:
            self._kill(fault, chance.choice(self.cluster.nodes))
            output, errors = finish(command)
            assert ("Lost the board" if fault == "board" else "Lost 1 of 2 workers") in errors
        assert json.loads(output)["coordinates"] == self.expected["runs"][0]["coordinates"]
        return record(self.store, name)

    def _kill(self, fault, node):
        if fault == "node":
            self.cluster.remove(node)
            self.cluster.add_nodes()
        else:
            [actor] = (self.cluster.head if fault == "board" else node).actors()
            actor.kill()

    def _spent(self):
        seconds = 0.0
        for actor in self.cluster.actors():
            with contextlib.suppress(psutil.Error):
                seconds += sum(actor.cpu_times()[:2])
        return seconds

    def _fold(self, name):
        until(lambda: not self.cluster.actors())
        options = [word for key, value in SEARCH.items() for word in (f"--{key}", value)]
        return self.cluster.command("fold", INPUT, *options, "--name", name, "--json")
