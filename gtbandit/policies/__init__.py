"""Rules that turn counts into a batch.

A policy is any `policy(counts, *, cells, mode, min_cells, rng)` that returns the cells to take from each arm.
`min_cells` is None when the policy must take it from the counts.
"""

from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike

from gtbandit.arrays import Ints
from gtbandit.counts import Counts, in_arm_order
from gtbandit.errors import InputError
from gtbandit.options import Mode, parse_choice
from gtbandit.policies.bayes_gt import bayes_gt
from gtbandit.policies.even import even
from gtbandit.policies.good_ucb import good_ucb
from gtbandit.policies.gt_ts import gt_ts
from gtbandit.policies.hpy_ts import hpy_ts
from gtbandit.policies.random import random

__all__ = ["POLICIES", "Policy", "bayes_gt", "decide", "even", "good_ucb", "gt_ts", "hpy_ts", "parse_policy", "random"]


class Policy(Protocol):
    """Counts in, cells per arm out: in the order of `counts.arms`, or as a Series or dict by arm."""

    def __call__(
        self, counts: Counts, *, cells: int, mode: Mode, min_cells: int | None, rng: np.random.Generator
    ) -> ArrayLike | dict[str, int]: ...


POLICIES: dict[str, Policy] = {
    "bayes-gt": bayes_gt,
    "gt-ts": gt_ts,
    "good-ucb": good_ucb,
    "hpy-ts": hpy_ts,
    "even": even,
    "random": random,
}


def parse_policy(policy: str | Policy) -> tuple[str, Policy]:
    """The name and the function of a built-in policy, or of the user's own."""
    if not callable(policy):
        name = parse_choice("policy", policy, POLICIES)
        return name, POLICIES[name]
    own_name = getattr(getattr(policy, "func", policy), "__name__", type(policy).__name__)
    return next((name for name, known in POLICIES.items() if known is policy), own_name), policy


def decide(
    policy: Policy, counts: Counts, *, cells: int, mode: Mode, min_cells: int | None, rng: np.random.Generator
) -> Ints:
    """Ask `policy` for a batch, and refuse an answer that is not one."""
    answer = policy(counts, cells=cells, mode=mode, min_cells=min_cells, rng=rng)
    try:
        return _parse_batch(answer, counts, cells, mode)
    except (TypeError, ValueError) as error:
        raise InputError(
            f'The policy "{parse_policy(policy)[0]}" must return whole numbers of cells, one for each of the '
            f"{len(counts.arms):,} arms, that add up to {cells:,}: {str(error).removesuffix('.')}."
        ) from error


def _parse_batch(answer: Any, counts: Counts, cells: int, mode: Mode) -> Ints:
    batch = np.asarray(in_arm_order("it", answer, counts.arms, default=0), np.float64)
    if batch.shape != (len(counts.arms),):
        raise ValueError(f"it returned a {type(answer).__name__} of shape {batch.shape}")
    bought = batch[batch != 0]
    if (wrong := (bought < 0) | (bought != np.floor(bought))).any():
        raise ValueError(f"it returned {bought[wrong][0]:g} for one arm")
    if bought.sum() != cells:
        raise ValueError(f"they add up to {bought.sum():,.0f}")
    if mode == "incidence" and len(bought) > 1:
        raise ValueError(f"in incidence mode one arm gets them all, not {len(bought):,} arms")
    return batch.astype(np.int64)
