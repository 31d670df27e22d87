"""Text for people: messages, progress bars and tables. Users' labels are shown, and never obeyed."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, redirect_stderr
from typing import TYPE_CHECKING, Any, TextIO

from gtbandit.phrases import visible

if TYPE_CHECKING:
    import pandas as pd

ROWS = 40
SHARES = ("frequency", "probability")  # Two decimals would round these to 0 or 1.
UNLIMITED = 10_000  # columns, where there is no screen to fit


def say(message: str) -> None:
    """Write to standard error. Only an indented line starts a new line, as in a list of columns."""
    try:
        print("\n  ".join(map(visible, message.split("\n  "))), file=sys.stderr, flush=True)
    except OSError:  # Nobody is listening, and the answer is still wanted.
        discard(sys.stderr.fileno())


@contextmanager
def workers_silenced() -> Iterator[None]:
    """Keep standard error from the processes started here. Ctrl-C reaches them too, and each would print a traceback.

    Their exceptions still come back as the results of their tasks.
    """
    with os.fdopen(os.dup(2), "w", errors="backslashreplace") as own, redirect_stderr(own):
        discard(2)
        try:
            yield
        finally:
            os.dup2(own.fileno(), 2)


def discard(descriptor: int) -> None:
    """Send whatever is written there from now on nowhere."""
    nowhere = os.open(os.devnull, os.O_WRONLY)
    os.dup2(nowhere, descriptor)
    os.close(nowhere)


@contextmanager
def progress(what: str) -> Iterator[Callable[[int, int], object] | None]:
    """A `progress(done, total)` that draws a bar on standard error, or None if that is no terminal."""
    if not sys.stderr.isatty():
        yield None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(what, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


def show(file: TextIO, summary: str, blocks: Iterable[pd.DataFrame | list[str]]) -> None:
    """The answer in a sentence, then each table or list of lines."""
    from rich.console import Console
    from rich.text import Text

    screen = file.isatty()
    console = Console(file=file, width=None if screen else UNLIMITED, force_terminal=screen, highlight=False)
    parts: list[Any] = [Text(visible(summary), style="bold")]
    for block in blocks:
        if len(block):
            parts += ["", *([Text(visible(line)) for line in block] if isinstance(block, list) else [_table(block)])]
    with console.capture() as captured:  # Rich would answer a closed pipe with exit status 1.
        for part in parts:
            console.print(part)
    file.writelines(line.rstrip() + "\n" for line in captured.get().splitlines())


def first_rows(table: pd.DataFrame, most: int = ROWS) -> list[pd.DataFrame | list[str]]:
    """Blocks for `show`: the top of a table, and a line about the rest."""
    more = len(table) - most
    return [table.head(most), [f"{more:,} more rows: --format tsv gives them all."] if more > 0 else []]


def _table(frame: pd.DataFrame) -> Any:
    from rich import box
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True, padding=(0, 1, 0, 0))
    columns = []
    for name, column in frame.items():
        numeric = column.dtype.kind in "iuf"
        table.add_column(str(name), justify="right" if numeric else "left", no_wrap=numeric, overflow="fold")
        form = _number_format(column) if numeric else ""
        cells = zip(column, column.isna(), strict=True)
        columns.append([Text("" if missing else visible(format(value, form))) for value, missing in cells])
    for row in zip(*columns, strict=True):
        table.add_row(*row)
    return table


def _number_format(column: pd.Series[Any]) -> str:
    sizes = column.dropna().abs()
    if column.name in SHARES:
        return "z.4g"
    return "z,.0f" if (sizes % 1 == 0).all() else "z,.2f"
