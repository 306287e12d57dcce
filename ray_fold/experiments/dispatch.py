"""Many jobs, one a core, of which any may fail without stopping the others."""

import contextlib
import dataclasses
import itertools
import math
import time
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from ray_fold.api.session import Session
from ray_fold.errors import InputError
from ray_fold.experiments.jobs import Failure, Guarded, Job, UnfinishedError
from ray_fold.islands.host import rehearse
from ray_fold.runtime import Runtime, WorkerLostError

HEAD_START_SECONDS = 2.0
"""Unless Ray was asked for, jobs begin in this process, since Ray takes longer than this to start and stop."""

Work = Callable[[Job], Any]


class Dispatcher:
    def __init__(self, session: Session, only_job: bool = False) -> None:
        self.session = session
        asked = session.on_cluster or session.placement.workers or session.workers == 1
        self.head_start = 0.0 if asked else math.inf if only_job else HEAD_START_SECONDS

    def carry_out(self, work: Work, jobs: Iterable[Job]) -> Iterator[tuple[Job, Any]]:
        """Each job with its result or its `Failure`, in the order of finishing."""
        waiting = iter(jobs)
        for job in waiting:
            try:
                yield job, self._here(work, job)
            except UnfinishedError:
                self.head_start = 0.0
                yield from on_workers(self.session.runtime(), work, itertools.chain([job], waiting))

    def _here(self, work: Work, job: Job) -> Any:
        # A user's code could crash this process, where it would cost only a worker.
        if self.head_start <= (job.stop.seconds or 0) or job.runs_users_code:
            raise UnfinishedError
        # Compiling is no part of the head start. If it fails, the job itself will say so.
        Guarded(lambda job: rehearse(job.plan))(job)
        began = time.monotonic()
        result = Guarded(work)(dataclasses.replace(job, allowance=self.head_start))
        self.head_start -= time.monotonic() - began
        return result


def on_workers(runtime: Runtime, work: Work, jobs: Iterable[Job]) -> Iterator[tuple[Job, Any]]:
    waiting, guarded = iter(jobs), Guarded(work)
    unfinished: dict[str, Job] = {}
    while True:
        with _surviving_a_fatal_job():
            for job, result in runtime.map(guarded, (unfinished.setdefault(job.run_id, job) for job in waiting)):
                yield unfinished.pop(job.run_id), result
            return
        # One of these keeps killing its worker. Run alone, it shows which.
        while unfinished:
            job, result = unfinished.popitem()[1], Failure("The run kept killing its worker: a crash, or no memory.")
            with _surviving_a_fatal_job():
                [(_, result)] = runtime.map(guarded, [job])
            yield job, result


@contextlib.contextmanager
def _surviving_a_fatal_job() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        if not isinstance(error.__cause__, WorkerLostError):
            raise
