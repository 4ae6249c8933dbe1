"""Show the running stage on standard error, once a run has lasted long enough to need it."""

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from ggm.cli.terminal import Terminal
from ggm.core.progress import Advance, reporting_to

_SECONDS_BEFORE_BAR = 1.0
_SECONDS_BETWEEN_LINES = 2.0


@dataclass(eq=False)
class _Stage:
    description: str
    total: int | None
    done: int = 0

    def advance(self, steps: int) -> None:
        self.done += steps


@dataclass
class _Watcher:
    """The work only updates `stages`; a thread draws them, so quick runs never load rich."""

    stages: list[_Stage] = field(default_factory=list)
    finished: threading.Event = field(default_factory=threading.Event)

    @contextmanager
    def listen(self, description: str, total: int | None) -> Iterator[Advance]:
        self.stages.append(_Stage(description, total))
        try:
            yield self.stages[-1].advance
        finally:
            self.stages.pop()

    def current(self) -> _Stage | None:
        """The outermost stage that can be counted, or else the innermost."""
        stages = self.stages.copy()
        return next((stage for stage in stages if stage.total), stages[-1] if stages else None)

    def draw_bar(self) -> None:
        if self.finished.wait(_SECONDS_BEFORE_BAR):
            return
        from rich import console, progress

        columns = (
            progress.TextColumn("{task.description}", markup=False),
            *progress.Progress.get_default_columns()[1:],
        )
        terminal = console.Console(stderr=True)
        with progress.Progress(*columns, console=terminal, transient=True) as bar:
            shown, task = None, bar.add_task("", total=None)
            while not self.finished.wait(0.1):
                stage = self.current()
                if stage and stage is not shown:
                    bar.remove_task(task)
                    shown, task = stage, bar.add_task(stage.description, total=stage.total)
                if stage:
                    bar.update(task, completed=stage.done)

    def write_lines(self) -> None:
        """For a log: a line for each new stage, and now and then for a long one."""
        last_description, last_time = "", 0.0
        while not self.finished.wait(_SECONDS_BETWEEN_LINES):
            stage, now = self.current(), time.monotonic()
            if stage is None:
                continue
            if stage.description != last_description or now - last_time > 10:
                last_description, last_time = stage.description, now
                share = f" {stage.done / stage.total:.0%}" if stage.total else ""
                Terminal().say(f"{stage.description}...{share}", aside=True)


@contextmanager
def showing_progress() -> Iterator[None]:
    watcher = _Watcher()
    show = watcher.draw_bar if sys.stderr.isatty() else watcher.write_lines
    thread = threading.Thread(target=show, daemon=True)
    thread.start()
    try:
        with reporting_to(watcher.listen):
            yield
    finally:
        watcher.finished.set()
        thread.join()
