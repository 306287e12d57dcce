"""The actors that a command holds, as nodes come and go.

Ray lets an actor wait for a core for ever, and in silence. So an actor gets work only once it has answered, and those
that still wait are what an autoscaler takes as demand.
"""

import time
from collections.abc import Callable
from typing import Any

import ray
from ray.exceptions import RayActorError, RayError, RayTaskError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from ray_fold.errors import InputError
from ray_fold.runtime.cluster import free_cores, largest_size
from ray_fold.runtime.worker import Worker, software

Actor = Any
Preparation = Callable[[], None]

SURVEY_SECONDS = 1.0
ROLL_CALL_SECONDS = 2.0
PATIENCE_SECONDS = 5.0
"""How long a start waits for its last workers, and any wait lasts before it is mentioned."""
LONGEST_WAIT_SECONDS = 1800.0


class MismatchError(InputError):
    """A node cannot run our code, or would run other code."""


class Pool:
    def __init__(self, size: int | None, say: Callable[[str], None], shared: bool) -> None:
        """Without a size it takes every core that comes free. A `shared` Ray is one that we did not start."""
        self.elastic, self.say, self.shared = size is None, say, shared
        self.free = free_cores(size or 1) if shared else size or 1
        if self.free < (size or 1):
            if (largest := largest_size()) < (size or 1):
                raise InputError(
                    f"The cluster has {self.free} free cores, and this needs {size or 1}."
                    + (f" Its autoscaler stops at {largest}." if largest else "")
                    + (" Ask for fewer workers, or leave the number out." if self.free else "")
                )
            say(f"The cluster has {self.free} free cores of the {size or 1} wanted. More join as its nodes start.")
        self.size = size or max(self.free, 1)
        self.ready: list[Actor] = []
        self.arriving: dict[ray.ObjectRef, Actor] = {}
        self.preparing: dict[ray.ObjectRef, Actor] = {}
        self.unfit: list[Actor] = []
        """Kept, so that their cores are not tried again and again."""
        self.suspect = False
        """Whether a call has failed since the last roll call."""
        self._coordinator: Actor = None
        self.surveyed = self.last_manned = time.monotonic()
        self.said_waiting = False

    @property
    def coordinator(self) -> Actor:
        if self._coordinator is None:
            # Beside the driver, it is never on a node that may be taken away.
            here = NodeAffinitySchedulingStrategy(ray.get_runtime_context().get_node_id(), soft=False)
            self._coordinator = Worker.options(num_cpus=0, scheduling_strategy=here).remote()  # type: ignore[attr-defined]
        return self._coordinator

    def gather(self) -> None:
        """Wait for the first workers: those of every free core, unless some are slow to come."""
        self._recruit(self.size)
        while not self.ready or (
            len(self.ready) < min(self.free, self.size) and time.monotonic() < self.last_manned + PATIENCE_SECONDS
        ):
            if self._admit(0.2, None):
                self.last_manned = time.monotonic()
            self._recruit(self.size)
            self._mind_the_wait()

    def refresh(self, most: int | None, preparation: Preparation | None) -> bool:
        before = list(self.ready)
        if self.suspect:
            self._call_the_roll()
        limit = most or self.size
        del self.ready[limit:]
        try:
            self._admit(0 if self.ready else 0.2, preparation)
        except MismatchError as error:
            self.say(f"{error} It is left out.")
        if self.elastic and not self.arriving and time.monotonic() > self.surveyed + SURVEY_SECONDS:
            self.surveyed = time.monotonic()
            self.size = max(self.size, len(self.ready) + len(self.preparing) + free_cores(0))
        self._recruit(min(self.size, most or self.size))
        if self.ready:
            self.last_manned, self.said_waiting = time.monotonic(), False
        self._mind_the_wait()
        if len(self.ready) > len(before):
            self.say(f"Workers: {len(self.ready)} of {min(self.size, limit)}.")
        return self.ready != before

    def dismiss(self) -> None:
        for actor in [*self.ready, *self.arriving.values(), *self.preparing.values(), *self.unfit, self._coordinator]:
            if actor is not None:
                ray.kill(actor)

    def _recruit(self, size: int) -> None:
        for _ in range(size - len(self.ready) - len(self.arriving) - len(self.preparing)):
            actor = Worker.options(num_cpus=1).remote()  # type: ignore[attr-defined]
            self.arriving[actor.greet.remote(self.shared)] = actor

    def _admit(self, seconds: float, preparation: Preparation | None) -> bool:
        """Take in those that have answered, after waiting up to `seconds` for one. True if there were any."""
        answers = [*self.arriving, *self.preparing]
        if not (answers and ray.wait(answers, timeout=seconds)[0]):
            return False
        for answer in ray.wait(answers, num_returns=len(answers), timeout=0)[0]:
            newcomer = answer in self.arriving
            actor = (self.arriving if newcomer else self.preparing).pop(answer)
            if not self._is_fit(actor, answer):
                continue
            if newcomer and preparation:
                self.preparing[actor.prepare.remote(preparation)] = actor
            else:
                self.ready.append(actor)
        return True

    def _is_fit(self, actor: Actor, answer: ray.ObjectRef) -> bool:
        """False if it has died. Ray ends an actor whose handle is dropped."""
        try:
            identity = ray.get(answer)
        except RayError as error:
            if not (isinstance(error, RayTaskError) or (isinstance(error, RayActorError) and error.actor_init_failed)):
                return False
            cause = str(error).strip().splitlines()[-1]
            problem = f"A node cannot run ray-fold ({cause}). Install it on every node, as it is here."
        else:
            if identity is None or identity[1] == software():
                return True
            problem = f"The node {identity[0]} has {identity[1]}, but this command has {software()}."
        self.unfit.append(actor)
        raise MismatchError(problem)

    def _call_the_roll(self) -> None:
        """Ask everyone at once, since a node takes many with it. One that is merely slow may come back."""
        self.suspect = False
        calls = {actor.greet.remote(False): actor for actor in filter(None, [*self.ready, self._coordinator])}
        answered, silent = ray.wait(list(calls), num_returns=len(calls), timeout=ROLL_CALL_SECONDS)
        present = {calls[answer] for answer in answered if self._is_fit(calls[answer], answer)}
        self.preparing |= {answer: calls[answer] for answer in silent if calls[answer] in self.ready}
        if self._coordinator is not None and self._coordinator not in present:
            self._coordinator = None
            self.say("Lost the board's process. Starting another.")
        if lost := len(set(self.ready) - present):
            self.say(f"Lost {lost} of {len(self.ready)} workers. Their work is done again on others.")
        self.ready = [actor for actor in self.ready if actor in present]
        self.last_manned = time.monotonic()

    def _mind_the_wait(self) -> None:
        waited = 0 if self.ready else time.monotonic() - self.last_manned
        if waited > LONGEST_WAIT_SECONDS:
            raise InputError(f"No core of the cluster has come free in {waited / 60:.0f} minutes.")
        if waited > PATIENCE_SECONDS and not self.said_waiting:
            self.said_waiting = True
            self.say("Waiting for a worker to start on a free core.")
