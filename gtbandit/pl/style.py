"""What the plots share: new axes, colours, and users' labels drawn as plain text."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import pandas as pd

from gtbandit.errors import InputError
from gtbandit.phrases import quoted

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes
    from matplotlib.axis import Axis

# Okabe and Ito's palette for colour-blind readers, without its yellow, which is faint on white.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9")
MARKERS = "osD^vP"
BLUE, RED, GREY = COLOURS[0], COLOURS[1], "#777777"

BASELINES: dict[str, dict[str, Any]] = {
    "oracle": {"color": "black", "linestyle": ":"},
    "random": {"color": GREY, "linestyle": "--"},
}
TOP = 25  # rows of labels that axes of the usual height can hold
LONGEST = 36


def axes(ax: Axes | None, *, rows: int = 0) -> Axes:
    """`ax`, or new axes that are tall enough for `rows` rows of labels."""
    if ax is None:
        import matplotlib.pyplot as plt

        _, ax = plt.subplots(figsize=(7, max(1.8 + 0.18 * rows, 2.6) if rows else 4.5), layout="constrained")
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def name_ticks(axis: Axis, names: Iterable[object], *, step: int = 1, **text: Any) -> None:
    """Label every `step`th of the positions 0, 1, 2... with a name."""
    labels = [_one_line(name) for name in names]
    size = "medium" if len(labels) <= 12 else "small" if len(labels) <= TOP else "x-small"
    axis.set_ticks(range(0, len(labels), step), labels[::step], parse_math=False, usetex=False, size=size, **text)
    axis.set_tick_params(length=0)


def legend(ax: Axes, entries: Sequence[tuple[Artist, str]], **options: Any) -> None:
    """A legend that also keeps names which start with an underscore."""
    drawn = ax.legend([artist for artist, _ in entries], ["-"] * len(entries), fontsize="small", **options)
    for text, (_, name) in zip(drawn.get_texts(), entries, strict=True):
        text.set(text=_one_line(name), parse_math=False, usetex=False)


def title(ax: Axes, text: str) -> None:
    """A title at the left, which may hold a user's label."""
    ax.set_title(text, loc="left", size="medium", parse_math=False, usetex=False)


def count_ticks(axis: Axis, *, whole: bool = True) -> None:
    """Ticks with thousands separators, and few enough for long numbers."""
    from matplotlib.ticker import MaxNLocator

    axis.set_major_locator(MaxNLocator(6, integer=whole, steps=[1, 2, 5, 10]))
    axis.set_major_formatter(lambda value, _: f"{value / 1e6:,.6g}M" if abs(value) >= 1e6 else f"{value:,.6g}")


def expect(plot: str, result: object, kind: type, maker: str, columns: Sequence[str] = ()) -> None:
    """Refuse anything but the result of `maker`."""
    if not isinstance(result, kind):
        raise InputError(f"pl.{plot} takes the result of gtbandit.{maker}, not a {type(result).__name__}.")
    if isinstance(result, pd.DataFrame):
        if missing := [name for name in columns if name not in result.columns]:
            raise InputError(f"pl.{plot} takes the table of gtbandit.{maker}. This one lacks {quoted(missing)}.")
        if result.empty:
            raise InputError(f"The table has no rows, so pl.{plot} has nothing to draw.")


def _one_line(name: object) -> str:
    """Cut in the middle, because long names tend to differ at their ends."""
    text = "".join(letter if letter.isprintable() else " " for letter in str(name))
    return text if len(text) <= LONGEST else f"{text[: LONGEST // 2]}…{text[1 - LONGEST // 2 :]}"
