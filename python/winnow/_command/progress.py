"""Waits for long work, shows a progress bar on a terminal, and stops the work on Ctrl-C."""

from __future__ import annotations

import signal
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from typing import TypeVar

import duckdb

Result = TypeVar("Result")

_QUIET_SECONDS = 1  # Shorter work gets no bar, which would only flicker.
_CELLS = 30


def _bar(percent: float, seconds: float) -> str:
    """Draws the bar. While the progress is unknown, a single mark moves along it."""
    if percent > 0:
        return f"[{'#' * round(_CELLS * percent / 100):<{_CELLS}}] {percent:3.0f}%  {seconds:.0f} s"
    return f"[{' ' * (round(seconds * 10) % _CELLS) + '#':<{_CELLS}}]       {seconds:.0f} s"


@contextmanager
def _deferred_ctrl_c() -> Iterator[list[int]]:
    """Notes a Ctrl-C, and raises it at the end. Raised at once, it could leave a thread that nobody stops."""
    presses: list[int] = []
    usual = signal.getsignal(signal.SIGINT)
    if usual is not signal.SIG_IGN:
        signal.signal(signal.SIGINT, lambda number, _: presses.append(number))
    try:
        yield presses
    finally:
        signal.signal(signal.SIGINT, usual)
    if presses:
        raise KeyboardInterrupt


def watched(con: duckdb.DuckDBPyConnection, work: Callable[[], Result]) -> Result:
    """Does the work on another thread, as the one that runs a query may not see a Ctrl-C before its end."""
    start, drawn = time.monotonic(), ""
    with _deferred_ctrl_c() as presses, ThreadPoolExecutor(1) as thread:
        running = thread.submit(work)
        while wait([running], timeout=0.1).not_done:
            if presses:
                con.interrupt()
            elif sys.stderr.isatty() and (seconds := time.monotonic() - start) > _QUIET_SECONDS:
                drawn = _bar(con.query_progress(), seconds)
                print("\r" + drawn, end="", file=sys.stderr, flush=True)
        if drawn:
            print("\r" + " " * len(drawn) + "\r", end="", file=sys.stderr, flush=True)
    return running.result()


def follow_progress(con: duckdb.DuckDBPyConnection) -> None:
    """Has DuckDB track its progress without drawing its own bar, which would go into the output."""
    con.execute(f"SET enable_progress_bar = {sys.stderr.isatty()}; SET enable_progress_bar_print = false").fetchall()
