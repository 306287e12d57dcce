"""Progress through many runs or trials, on standard error."""

import contextlib
import time
from collections.abc import Callable, Iterator
from datetime import timedelta

from rich import progress

from ray_fold.report.live import LOG_SECONDS, Display


@contextlib.contextmanager
def counting(display: Display, unit: str, done: int, total: int) -> Iterator[Callable[[float], None]]:
    """A bar with the time left, or in a log a line a minute. It gives the function that moves it on."""
    bar = progress.Progress(
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TextColumn(unit),
        progress.TimeRemainingColumn(),
        progress.TextColumn("left"),
        console=display.console,
        transient=True,
        redirect_stdout=False,
        refresh_per_second=2,
        speed_estimate_period=86400,
    )
    bar.add_task(unit, total=total, completed=done)
    [task], due = bar.tasks, time.monotonic() + LOG_SECONDS / 6

    def advance(steps: float) -> None:
        nonlocal due
        bar.advance(task.id, steps)
        if not display.animated and time.monotonic() > due and task.time_remaining:
            due = time.monotonic() + LOG_SECONDS
            display.say(f"{task.completed:,.0f} of {total:,} {unit}, {timedelta(seconds=task.time_remaining)} left")

    with bar if display.animated else contextlib.nullcontext():
        yield advance
