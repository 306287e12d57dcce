"""Progress through many runs or trials, on standard error."""

import contextlib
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
    [task] = bar.tasks

    def advance(steps: float) -> None:
        bar.advance(task.id, steps)
        if not display.animated and task.time_remaining and display.is_due():
            display.note(f"{task.completed:,.0f} of {total:,} {unit}, {timedelta(seconds=task.time_remaining)} left")

    with display.progressing(LOG_SECONDS / 6), bar if display.animated else contextlib.nullcontext():
        yield advance
