"""Whole runs as jobs, one a core, of which any may fail without stopping the others."""

import contextlib
import dataclasses
import signal
import threading
from collections.abc import Callable, Iterable, Iterator
from types import FrameType
from typing import Any, NamedTuple

from ray_fold.algorithms.external import describe_error
from ray_fold.api.results import Interrupted
from ray_fold.errors import InputError
from ray_fold.islands.host import rehearse
from ray_fold.islands.plan import Plan
from ray_fold.islands.search import Search
from ray_fold.islands.stopping import Stop
from ray_fold.runtime import Runtime, WorkerLostError


@dataclasses.dataclass(frozen=True, eq=False)
class Job:
    run_id: str
    plan: Plan
    stop: Stop
    labels: dict[str, Any]
    """The columns that say whose run it is."""

    def search(self) -> Search:
        rehearse(self.plan)
        # A copy, so that the model which it builds is freed with the search.
        return Search(dataclasses.replace(self.plan), self.stop)


class Failure(NamedTuple):
    error: str


@dataclasses.dataclass(frozen=True)
class _Guarded:
    function: Callable[[Job], Any]

    def __call__(self, job: Job) -> Any:
        try:
            return self.function(job)
        except Exception as error:
            # A Ctrl-C that arrives inside a kernel comes out wrapped in a SystemError.
            cause: BaseException | None = error
            while cause := cause and cause.__context__:
                if isinstance(cause, KeyboardInterrupt):
                    raise cause from None
            return Failure(describe_error(error))


def carry_out(runtime: Runtime, function: Callable[[Job], Any], jobs: Iterable[Job]) -> Iterator[tuple[Job, Any]]:
    """Each job with its result or its `Failure`, in the order of finishing."""
    waiting, guarded = iter(jobs), _Guarded(function)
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


@contextlib.contextmanager
def interrupting(result: Callable[[], Any]) -> Iterator[None]:
    """Ctrl-C or SIGTERM abandons the runs under way. Once the block has tidied up, `Interrupted` holds `result()`."""
    received = signal.SIGINT

    def interrupt(number: int, _: FrameType | None) -> None:
        nonlocal received
        received = signal.Signals(number)
        raise KeyboardInterrupt

    try:
        with contextlib.ExitStack() as stack:
            if threading.current_thread() is threading.main_thread():
                for number in (signal.SIGINT, signal.SIGTERM):
                    stack.callback(signal.signal, number, signal.signal(number, interrupt) or signal.SIG_DFL)
            yield
    except KeyboardInterrupt:
        raise Interrupted(received, result()) from None
