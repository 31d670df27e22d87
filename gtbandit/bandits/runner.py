"""Play bandits on a problem whose truth is known, and measure their regret."""

import inspect
from collections.abc import Callable, Mapping
from copy import deepcopy
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from gtbandit.arrays import Floats, Mask
from gtbandit.bandits.inputs import MAX_CONTEXT, parse_array
from gtbandit.errors import InputError
from gtbandit.options import Seed, parse_choice, parse_probability, parse_rng, parse_whole

Kind: TypeAlias = Literal["pseudo", "realised", "discounted"]
KINDS: tuple[Kind, ...] = ("pseudo", "realised", "discounted")
BASELINES = ("random", "oracle")
MAX_VALUES = 100_000_000  # of rounds × arms, and of bandits × runs × rounds


class Problem:
    """Arms that pay 1 with probability `means`, and 0 otherwise.

    `means` has one number per arm, or is rounds by arms where the arms change. `contexts` has a row of features
    for each of those numbers.
    """

    def __init__(self, means: ArrayLike, *, contexts: ArrayLike | None = None) -> None:
        self.means = parse_array("means", means, 0, 1)
        if self.means.ndim not in (1, 2) or not self.means.size:
            raise InputError(f"means has shape {self.means.shape}. Give one per arm, or a row of them per round.")
        self.contexts = None if contexts is None else parse_array("contexts", contexts, -MAX_CONTEXT, MAX_CONTEXT)
        if self.contexts is not None and self.contexts.shape[:-1] != self.means.shape:
            raise InputError(
                f"contexts has shape {self.contexts.shape} and means {self.means.shape}. "
                "Give one row of features for each mean."
            )


@dataclass(frozen=True, eq=False, repr=False)
class Regret:
    """What `run` found. Each array is bandits by runs by rounds, and the three regrets are cumulative."""

    bandits: tuple[str, ...]
    arm: NDArray[np.int64]
    pseudo: Floats
    realised: Floats
    discounted: Floats

    def curve(self, kind: Kind = "pseudo") -> tuple[Floats, Floats]:
        """The mean regret over runs and its standard error (NaN for one run), each bandits by rounds."""
        return _mean_and_error(getattr(self, parse_choice("kind", kind, KINDS)))

    def summary(self, kind: Kind = "pseudo", *, against: str = "random") -> pd.DataFrame:
        """Each bandit's final regret, and its difference from `against` on the same runs, with standard errors."""
        final = getattr(self, parse_choice("kind", kind, KINDS))[:, :, -1]
        regret, error = _mean_and_error(final)
        rival = self.bandits.index(parse_choice("bandit", against, self.bandits))
        difference, difference_error = _mean_and_error(final - final[rival])
        return pd.DataFrame(
            {"regret": regret, "se": error, "difference": difference, "difference_se": difference_error},
            index=pd.Index(self.bandits, name="bandit"),
        )

    def to_frame(self) -> pd.DataFrame:
        """`bandit, run, round, arm, pseudo, realised, discounted`, with rounds counted from 1."""
        _, runs, rounds = self.arm.shape
        index = pd.MultiIndex.from_product(
            [self.bandits, range(runs), range(1, rounds + 1)], names=["bandit", "run", "round"]
        )
        return pd.DataFrame({name: getattr(self, name).ravel() for name in ("arm", *KINDS)}, index=index).reset_index()

    def __repr__(self) -> str:
        _, runs, rounds = self.arm.shape
        table = self.summary()[["regret", "se"]].round(2)
        return f"Pseudo-regret after {rounds:,} rounds, mean of {runs:,} runs\n{table}"


def _mean_and_error(values: Floats) -> tuple[Floats, Floats]:
    runs = values.shape[1]
    return values.mean(axis=1), values.std(axis=1) / (np.sqrt(runs - 1) or np.nan)


def run(
    problem: Problem | Callable[[np.random.Generator], Problem],
    bandits: Mapping[str, Callable[..., Any]],
    *,
    rounds: int,
    runs: int = 20,
    batch: int = 1,
    discount: float = 0.99,
    rng: Seed = None,
) -> Regret:
    """Play each bandit, random choice and the oracle on the same rewards.

    `problem` is a `Problem`, or a function that draws one for each run from a generator. `bandits` maps names to
    functions that make a new bandit from `rng=`; one with an `n_features` is shown the contexts. Rewards come back
    every `batch` rounds. A bandit's result does not depend on which others are run.

    >>> from gtbandit.bandits import UCB
    >>> run(Problem([0, 1]), {"UCB1": lambda rng: UCB(2, rng=rng)}, rounds=4, rng=0).summary().regret["UCB1"].item()
    1.0
    """
    rounds, runs, batch = parse_whole("rounds", rounds), parse_whole("runs", runs), parse_whole("batch", batch)
    discount = 1.0 if discount == 1 else parse_probability("discount", discount)
    if not isinstance(bandits, Mapping) or not all(map(_is_maker, bandits.values())):
        raise InputError('bandits must map names to functions, such as {"UCB1": lambda rng: UCB(2, rng=rng)}.')
    if set(bandits) & set(BASELINES):
        raise InputError('"random" and "oracle" are always run. Give your bandits other names.')
    shape = (len(bandits) + len(BASELINES), runs, rounds)
    parse_whole("bandits × runs × rounds", shape[0] * runs * rounds, most=MAX_VALUES)
    # The caller's generator moves on only at the end, as a problem or a bandit may yet be refused.
    generator = parse_rng(rng)
    entropy = int(deepcopy(generator).integers(2**63))

    result = Regret((*bandits, *BASELINES), np.empty(shape, np.int64), *(np.empty(shape) for _ in KINDS))
    each = np.arange(rounds)
    for number in range(runs):
        world_seed, bandit_seed = np.random.SeedSequence([entropy, number]).spawn(2)
        world = np.random.default_rng(world_seed)
        truth = _parse_problem(problem(world) if callable(problem) else problem, rounds)
        means = truth.means[:rounds] if truth.means.ndim == 2 else truth.means[None]
        rewards = world.random((rounds, means.shape[1])) < means
        means = np.broadcast_to(means, rewards.shape)
        players = {name: make(rng=np.random.default_rng(bandit_seed)) for name, make in bandits.items()}
        for name, bandit in players.items():
            _check_fit(name, bandit, truth)
        played = [_play(name, bandit, truth, rewards, batch) for name, bandit in players.items()]
        oracle = means.argmax(axis=1)
        result.arm[:, number] = arms = np.array([*played, world.integers(means.shape[1], size=rounds), oracle])

        gaps = means[each, oracle] - means[each, arms]
        result.pseudo[:, number] = gaps.cumsum(axis=1)
        result.discounted[:, number] = (gaps * discount ** (each + 1)).cumsum(axis=1)
        # Where the arms change, no one arm stands for the best in hindsight, so the oracle's rewards do.
        best = rewards.cumsum(axis=0).max(axis=1) if truth.means.ndim == 1 else rewards[each, oracle].cumsum()
        result.realised[:, number] = best - rewards[each, arms].cumsum(axis=1)
    generator.integers(2**63)
    return result


def _is_maker(make: Any) -> bool:
    try:
        inspect.signature(make).bind(rng=None)
    except TypeError:
        return False
    return True


def _parse_problem(problem: object, rounds: int) -> Problem:
    if not isinstance(problem, Problem):
        raise InputError("problem must be a Problem, such as Problem([0.4, 0.6]), or a function that returns one.")
    if problem.means.ndim == 2 and len(problem.means) < rounds:
        raise InputError(f"The problem has {len(problem.means):,} rounds, fewer than the {rounds:,} asked for.")
    parse_whole("rounds × arms", rounds * problem.means.shape[-1], most=MAX_VALUES)
    return problem


def _check_fit(name: str, bandit: Any, problem: Problem) -> None:
    sizes = {"arms": problem.means.shape[-1], "features": 0 if problem.contexts is None else problem.contexts.shape[-1]}
    for noun, size in sizes.items():
        if (expected := getattr(bandit, f"n_{noun}", size)) != size:
            raise InputError(f'"{name}" is made for {expected:,} {noun}, but the problem has {size:,}.')


def _play(name: str, bandit: Any, problem: Problem, rewards: Mask, batch: int) -> list[int]:
    """The arm that `bandit` plays in each round."""
    contexts = problem.contexts if hasattr(bandit, "n_features") else None
    if contexts is not None:
        contexts = np.broadcast_to(contexts, (*rewards.shape, contexts.shape[-1])) if contexts.ndim == 2 else contexts
    arms: list[int] = []
    for now in range(len(rewards)):
        arm = bandit.select() if contexts is None else bandit.select(contexts[now])
        if not isinstance(arm, int | np.integer) or not 0 <= arm < rewards.shape[1]:
            raise InputError(f'"{name}" selected {arm!r}. It must return an arm from 0 to {rewards.shape[1] - 1}.')
        arms.append(int(arm))
        if len(arms) % batch == 0:
            for then in range(len(arms) - batch, len(arms)):
                bandit.update(
                    arms[then] if contexts is None else contexts[then, arms[then]], int(rewards[then, arms[then]])
                )
    return arms
