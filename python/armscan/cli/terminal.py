"""The library's log records on standard error: bars on a terminal, plain lines elsewhere."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from time import monotonic
from typing import TYPE_CHECKING

from armscan.core.progress import log

if TYPE_CHECKING:
    from rich.progress import Progress, TaskID

# A job's log should show that a long stage is alive, without a line for every step.
SECONDS_BETWEEN_LINES = 15.0


def printable(text: str) -> str:
    """`text` with control characters spelt out, since names from users' files could steer a terminal."""
    return "".join(c if c.isprintable() or c == "\n" else c.encode("unicode_escape").decode() for c in text)


class Lines(logging.Handler):
    """Progress as a line when a task starts, now and then while it runs, and when a long one ends."""

    def __init__(self) -> None:
        super().__init__()
        self._running: dict[str, tuple[float, float]] = {}  # when each started, and its last line

    def emit(self, record: logging.LogRecord) -> None:
        if hasattr(record, "progress"):
            self.advance(*record.progress)
        elif record.levelno >= logging.INFO:
            self.say(("Warning: " if record.levelno >= logging.WARNING else "") + record.getMessage())

    def say(self, text: str) -> None:
        print(printable(text), file=sys.stderr, flush=True)

    def advance(self, task: str, done: float, total: float) -> None:
        now = monotonic()
        if task not in self._running and done < total:
            self._running[task] = now, now
            self.say(f"{task} ...")
        if task not in self._running:
            return
        started, said = self._running[task]
        if done >= total:
            del self._running[task]
            if said > started:
                self.say(f"{task}: done in {now - started:.0f} s")
        elif now - said >= SECONDS_BETWEEN_LINES:
            self._running[task] = started, now
            self.say(f"{task}: {done / total:.0%}")


class Bars(Lines):
    """A bar for each running task, and a line with its time once it is done."""

    def __init__(self) -> None:
        super().__init__()
        self._display: Progress | None = None
        self._bars: dict[str, TaskID] = {}

    def advance(self, task: str, done: float, total: float) -> None:
        if task not in self._bars and done >= total:
            return
        display = self._display = self._display or _start_display()
        if task not in self._bars:
            self._bars[task] = display.add_task(printable(task), total=total)
        display.update(self._bars[task], completed=done, total=total)
        if done >= total:
            bar = self._bars.pop(task)
            elapsed = next(shown.elapsed for shown in display.tasks if shown.id == bar)
            display.remove_task(bar)
            if not self._bars:
                self.close()
            self.say(f"{task}: {elapsed or 0:.1f} s")

    def close(self) -> None:
        if self._display is not None:
            self._display.stop()
            self._display = None


def _start_display() -> Progress:
    from rich import progress
    from rich.console import Console

    display = progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeRemainingColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=sys.stdout.isatty(),
        refresh_per_second=4,
    )
    display.start()
    return display


@contextmanager
def showing_progress() -> Iterator[None]:
    handler = Bars() if sys.stderr.isatty() else Lines()
    level, propagate = log.level, log.propagate
    log.addHandler(handler)
    log.setLevel(logging.DEBUG)
    # A library that sets up the root logger would otherwise print every record again.
    log.propagate = False
    try:
        yield
    finally:
        log.removeHandler(handler)
        log.setLevel(level)
        log.propagate = propagate
        handler.close()
