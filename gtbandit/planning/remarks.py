"""What a reader should know of each arm, whatever was bought."""

import numpy as np

from gtbandit.arrays import Mask
from gtbandit.counts import Counts
from gtbandit.planning.arms import Offer
from gtbandit.planning.problem import Problem
from gtbandit.planning.sorting import Sources


def exhausted_on_one_donor(problem: Problem, counts: Counts, sources: Sources, stop_below: float) -> Mask:
    """The available arms with one sample, in which even the whole batch would find fewer types than `stop_below`."""
    market = problem.limits.market
    samples = np.bincount(counts.by_sample.arm, minlength=len(counts.arms)) * (counts.cells > 0)
    whole = np.maximum(market.room(0 * market.least), 1) * market.size
    little = problem.discovery.more(0 * whole, whole) < stop_below
    thin: Mask = little & (samples[sources.parent] == 1) & (market.most > 0)
    return thin


def one_donor(counts: Counts) -> str:
    """What can be said of the donors of an arm with one sample."""
    return "one donor" if counts.samples is not None else "what may be one donor (the counts name no samples)"


def remarks(problem: Problem, counts: Counts, offer: Offer, sources: Sources, thin: Mask) -> list[str]:
    """For each arm: its gate, its pending cells, why its forecast is weak, and whether it is among the `thin`."""
    found = []
    for row, arm in enumerate(sources.parent):
        said = []
        if row in sources.passing:
            said.append(f'Sorted from "{counts.arms[arm]}", of which {sources.kept[row]:.1%} passes.')
        if offer.pending[row]:
            said.append(f"Its {offer.pending[row]:,.0f} pending cells count as already bought.")
        if note := problem.discovery.forecast.notes[arm].rstrip("."):
            said.append(f"{note[0].upper()}{note[1:]}.")
        if thin[row]:
            said.append(f"It looks exhausted, but on the evidence of {one_donor(counts)}.")
        found.append(" ".join(said))
    return found
