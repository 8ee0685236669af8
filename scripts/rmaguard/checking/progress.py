"""Shows how far a check has got: a live display on a terminal, a line for each phase elsewhere."""

from __future__ import annotations

import threading
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TextIO

from rmaguard.checking.plan import Batch
from rmaguard.results.result import VERDICTS, Result


def tally(results: Sequence[Result]) -> str:
    counts = Counter(result.verdict for result in results)
    return ", ".join(f"{counts[verdict]} {verdict}" for verdict in VERDICTS if counts[verdict])


def _label(batch: Batch) -> str:
    first = batch.cases[0]
    return f"{first.name if len(batch.cases) == 1 else f'{first.ranks} ranks'} [{batch.setup}]"


class Progress:
    """Prints a line for each phase. Its methods are called from several threads."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self._lock = threading.Lock()
        self._title = ""
        self._total = 0
        self._done: dict[int, int] = {}
        self._red = 0

    def say(self, line: str) -> None:
        print(line, file=self._stream, flush=True)

    def begin(self, title: str, total: int) -> None:
        self._title, self._total, self._done, self._red = title, total, {}, 0
        if total:
            self.say(f"{title}: {total} case{'s' * (total > 1)}")

    def update(self, batch: Batch, done: int) -> None:
        with self._lock:
            self._done[id(batch)] = done
            self._moved(batch)

    def finish(self, batch: Batch, results: Sequence[Result]) -> None:
        with self._lock:
            self._done[id(batch)] = len(results)
            self._red += sum(result.is_red for result in results)
            self._moved(batch)

    def _moved(self, batch: Batch) -> None:
        """Called when a batch advances or ends. Only the live displays override this."""


class OneLineProgress(Progress):
    """Rewrites one line of a terminal, where Rich is not installed."""

    def say(self, line: str) -> None:
        super().say(f"\r\x1b[K{line}")

    def _moved(self, batch: Batch) -> None:
        self._draw(sum(self._done.values()), f"{self._red} red  {_label(batch)}")

    def _draw(self, done: int, status: str) -> None:
        # The terminal clips the line while wrapping is off.
        self._stream.write(f"\r\x1b[K\x1b[?7l  {done}/{self._total}  {status}\x1b[?7h")
        self._stream.flush()

    def close(self) -> None:
        self._stream.write("\r\x1b[K")
        self._stream.flush()


class RichProgress(OneLineProgress):
    def __init__(self, stream: TextIO) -> None:
        from rich import console, progress, table

        super().__init__(stream)
        status = table.Column(no_wrap=True, overflow="ellipsis", ratio=1)
        self._bar = progress.Progress(
            progress.SpinnerColumn(),
            progress.BarColumn(bar_width=20),
            progress.MofNCompleteColumn(),
            progress.TimeElapsedColumn(),
            progress.TextColumn("{task.description}", markup=False, table_column=status),
            console=console.Console(file=stream),
            transient=True,
            expand=True,
            refresh_per_second=4,
        )
        self._task = self._bar.add_task("", total=None)
        self._bar.start()

    def say(self, line: str) -> None:
        self._bar.console.print(line, markup=False, highlight=False)

    def _draw(self, done: int, status: str) -> None:
        self._bar.update(self._task, completed=done, total=self._total, description=status)

    def close(self) -> None:
        self._bar.stop()


@contextmanager
def progress_display(stream: TextIO, live: bool) -> Iterator[Progress]:
    if not live:
        yield Progress(stream)
        return
    try:
        display: OneLineProgress = RichProgress(stream)
    except ImportError:
        display = OneLineProgress(stream)
    try:
        yield display
    finally:
        display.close()
