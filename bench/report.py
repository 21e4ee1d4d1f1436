"""Prints Markdown tables, and keeps the disagreements between engines."""

from __future__ import annotations

from collections.abc import Iterable
from datetime import date, datetime
from decimal import Decimal
from typing import Any

from bench.engines import Rows
from bench.worker import Run

disagreements: list[str] = []


def _plain(value: Any) -> str:
    if isinstance(value, datetime):
        return str(value.replace(tzinfo=None))
    if isinstance(value, float):
        return f"{value:.9g}"  # Sums differ in their last digits.
    return str(value) if isinstance(value, date | Decimal | int | str) else repr(value)


def compare(name: str, runs: dict[str, Run], only_counted: bool = False) -> None:
    def comparable(rows: Rows) -> Any:
        return len(rows) if only_counted else sorted([_plain(value) for value in row] for row in rows)

    for engine, run in runs.items():
        if comparable(run.rows) != comparable(runs["winnow"].rows):
            disagreements.append(f"{name}: {engine} and winnow gave different rows")


def print_row(cells: Iterable[object]) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_header(title: str, cells: list[str]) -> None:
    print(f"\n## {title}\n")
    print_row(cells)
    print_row(["---", *["---:"] * (len(cells) - 1)])


def ms(seconds: float) -> str:
    return f"{seconds * 1000:,.{int(seconds < 0.1)}f}"


def mb(size: int | None) -> str:
    return f"{(size or 0) / 1e6:,.1f}"


def speed_up(runs: dict[str, Run]) -> str:
    ratio = min(run.seconds for engine, run in runs.items() if engine != "winnow") / runs["winnow"].seconds
    return f"{ratio:,.{1 + (ratio < 2)}f}x"
