"""The regret of each bandit, round by round."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from gtbandit.pl.style import BASELINES, COLOURS, axes, count_ticks, expect, legend

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from gtbandit.bandits.runner import Kind, Regret


def regret(result: Regret, *, kind: Kind = "pseudo", ax: Axes | None = None) -> Axes:
    """Mean cumulative regret from `bandits.run`, in a band of one standard error.

    Random choice runs off the top where it would flatten the other curves. The legend gives every final value.
    """
    from gtbandit.bandits import Regret  # loads SciPy's linear algebra, which no other plot needs

    expect("regret", result, Regret, "bandits.run")
    (means, errors), ax = result.curve(kind), axes(ax)
    rounds = np.arange(1, means.shape[1] + 1)
    entries = []
    for at, (name, mean, error) in enumerate(zip(result.bandits, means, errors, strict=True)):
        lap, slot = divmod(at, len(COLOURS))
        (line,) = ax.plot(rounds, mean, **BASELINES.get(name, {"color": COLOURS[slot], "ls": "-." if lap else "-"}))
        ax.fill_between(rounds, mean - error, mean + error, color=line.get_color(), alpha=0.15, linewidth=0)
        entries.append((line, f"{name} ({mean[-1]:,.1f})"))
    top = 1.6 * means[[name not in BASELINES for name in result.bandits]].max(initial=0)
    if cropped := 0 < top < means.max():
        ax.set_ylim(means.min() - top / 50, top)
    legend(ax, entries, loc="upper right" if cropped else "upper left", ncols=1 if len(entries) <= 6 else 2)
    count_ticks(ax.xaxis)
    ax.set(xlabel="Round", ylabel=f"Cumulative regret ({kind})")
    return ax
