"""`Answer`: what a command found, ready for any format."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from gtbandit.counts import Counts
from gtbandit.errors import Notice
from gtbandit.phrases import amount


@dataclass(frozen=True, kw_only=True)
class Answer:
    """The files that only some runs ask for are functions, under the keys of their options."""

    result: Any
    """What the library returned, for the report."""
    counts: Counts | None
    summary: str
    blocks: Sequence[pd.DataFrame | list[str]]
    """The tables and lines that follow the summary at a terminal."""
    table: pd.DataFrame
    """The whole table, for pipelines."""
    settings: Mapping[str, Any]
    figures: Mapping[str, Any]
    """What else the JSON holds."""
    notices: Sequence[Notice]
    plots: Mapping[str, Callable[[], Any]] = field(default_factory=dict)
    tables: Mapping[str, Callable[[], pd.DataFrame]] = field(default_factory=dict)
    cells: Mapping[str, Callable[[], Any]] = field(default_factory=dict)
    """AnnData objects."""


def attributes(result: object, *names: str) -> dict[str, Any]:
    """Some attributes of a result, by name."""
    return {name: getattr(result, name) for name in names}


def defaults(function: Callable[..., object]) -> dict[str, Any]:
    """The default of each option of a function."""
    return function.__kwdefaults__ or {}


def pinned(min_cells: int) -> str:
    """The line that states the threshold."""
    return f"A type counts as discovered at {amount(min_cells, 'cell')} (--min-cells {min_cells})."
