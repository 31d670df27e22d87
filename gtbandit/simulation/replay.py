"""`simulate`: replay whole campaigns on a finished atlas."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from gtbandit.arrays import Ints
from gtbandit.counts import Counts, in_arm_order, parse_counts
from gtbandit.errors import InputError, Notice, announce
from gtbandit.forecasting.model import resolve_min_cells
from gtbandit.options import MODES, Mode, Seed, parse_choice, parse_rng, parse_whole
from gtbandit.parallel import Progress, run_tasks
from gtbandit.phrases import quoted
from gtbandit.policies import POLICIES, Policy, decide, parse_policy
from gtbandit.simulation.campaign import RARE_CELLS, Campaign, RareCells
from gtbandit.simulation.oracle import Oracle
from gtbandit.simulation.results import Replay
from gtbandit.simulation.truth import Streams, Truth

DEFAULT_POLICIES = ("bayes-gt", "gt-ts", "even", "random", "oracle")
ANNOTATION_DEPTH = 10  # a first sample can be clustered once an arm has this many times min_cells

EXHAUSTED = 0.98  # of the types
MAX_RUNS = 10_000
MAX_DECISIONS = 2_000_000  # policies x runs x rounds
MAX_RECORDS = 50_000_000  # decisions x arms
MAX_DRAWS = 10**11  # cells over all campaigns


def simulate(
    truth: Counts,
    *,
    initial: int | Iterable[int] | Mapping[str, int],
    cells: int,
    rounds: int = 10,
    runs: int = 30,
    policies: str | Policy | Iterable[str | Policy] | Mapping[str, str | Policy] = DEFAULT_POLICIES,
    mode: Mode = "abundance",
    min_cells: int | None = None,
    rare_cells: RareCells | None = None,
    tell_min_cells: bool = True,
    rng: Seed = None,
    n_jobs: int | None = None,
    progress: Progress | None = None,
) -> Replay:
    """Replay campaigns that draw cells from `truth`'s frequencies, to compare policies on the same cells.

    Each of `runs` runs draws `initial` cells from every arm (one number, or one for each arm), and then lets each
    policy place `rounds` batches of `cells` cells. `policies` holds names, `"oracle"` among them, and your own
    functions; a dict gives them names of your choice.

    A type is discovered at `min_cells` cells over all arms. `rare_cells` is what a policy sees of the types below
    that: everything (`none`), a count of unassigned cells (`pooled`), that count plus junk (`debris`), or nothing
    (`absorbed`). By default both follow `truth`'s own annotation, if the initial sample is large enough to annotate.
    With `tell_min_cells=False`, policies must work `min_cells` out from what they see.

    Results depend on `rng`, and not on `n_jobs` or on which other policies run. `progress(done, total)` counts runs.

    >>> from gtbandit.simulation import demo_atlas
    >>> simulate(demo_atlas(), initial=50, cells=100, rounds=3, runs=2, policies="even", rng=0).discovered.shape
    (1, 2, 4)
    """
    atlas = parse_counts("truth", truth)
    if not len(atlas.entries.row):
        raise InputError("truth holds only unassigned cells. A replay needs cells with types.")
    named, mode = _parse_policies(policies), parse_choice("mode", mode, MODES)
    cells, rounds = parse_whole("cells", cells), parse_whole("rounds", rounds)
    runs = parse_whole("runs", runs, most=MAX_RUNS)
    start = _parse_initial(initial, atlas)
    _check_size(len(named) * runs, rounds, len(start), sum(start.tolist()) + rounds * cells)
    generator = parse_rng(rng)
    known = Truth.of(atlas, generator)
    start = start[atlas.arms.get_indexer(known.arms)]
    min_cells, rare_cells, remarks = _resolve_visibility(atlas, start, min_cells, rare_cells)

    entropy = generator.integers(2**63, size=2).tolist()
    setting = _Setting(known, start, cells, rounds, mode, min_cells, rare_cells, tell_min_cells, named, entropy)
    discovered = np.zeros((len(named), runs, rounds + 1), np.int64)
    batches = np.zeros((*discovered.shape, len(start)), np.int64)
    for run, outcome in enumerate(run_tasks(setting.play, range(runs), n_jobs=n_jobs, progress=progress)):
        discovered[:, run], batches[:, run] = outcome
    remarks += _left_out(atlas, known)
    if (discovered[:, :, -1] == discovered[:, :, 0]).all():
        message = "No policy discovered anything beyond the initial sample. Try a smaller initial or larger batches."
        remarks += (Notice("nothing-discovered", message),)
    elif discovered[:, :, -1].mean() >= EXHAUSTED * np.count_nonzero(np.bincount(known.type)):
        message = "The campaigns found nearly every type of the atlas, so they end alike. Compare their regrets."
        remarks += (Notice("replay-exhausted", message),)
    announce(remarks)
    settings = cells, mode, min_cells, rare_cells, bool(tell_min_cells)
    return Replay(tuple(named), known.arms, discovered, batches, *settings, (*atlas.notices, *remarks))


@dataclass(frozen=True)
class _Setting:
    """Everything that the runs share. A run is then a function of its number alone."""

    truth: Truth
    initial: Ints
    cells: int
    rounds: int
    mode: Mode
    min_cells: int
    rare_cells: RareCells
    tell_min_cells: bool
    policies: dict[str, Policy | None]  # None is the oracle
    entropy: list[int]

    def play(self, run: int) -> tuple[Ints, Ints]:
        """The types discovered and the cells bought, by policy and round."""
        for_cells, for_labels, for_policy = np.random.SeedSequence(self.entropy, spawn_key=(run,)).spawn(3)
        streams, told = Streams(self.truth, for_cells), self.min_cells if self.tell_min_cells else None
        discovered = np.zeros((len(self.policies), self.rounds + 1), np.int64)
        batches = np.zeros((*discovered.shape, len(self.initial)), np.int64)
        for i, policy in enumerate(self.policies.values()):
            labels, rng = np.random.default_rng(for_labels), np.random.default_rng(for_policy.generate_state(4))
            campaign = Campaign(self.truth, streams, min_cells=self.min_cells, rare_cells=self.rare_cells, rng=labels)
            oracle = Oracle(self.truth, min_cells=self.min_cells)
            for round_ in range(self.rounds + 1):
                if round_ == 0:
                    batch = self.initial
                elif policy is None:
                    batch = oracle(campaign.totals, cells=self.cells, mode=self.mode, rng=rng)
                else:
                    batch = decide(policy, campaign.counts(), cells=self.cells, mode=self.mode, min_cells=told, rng=rng)
                campaign.buy(batch)
                discovered[i, round_], batches[i, round_] = campaign.discovered, batch
        return discovered, batches


def _parse_policies(policies: Any) -> dict[str, Policy | None]:
    def parse(policy: Any) -> tuple[str, Policy | None]:
        if not callable(policy) and parse_choice("policy", policy, [*POLICIES, "oracle"]) == "oracle":
            return "oracle", None
        return parse_policy(policy)

    if isinstance(policies, Mapping):
        pairs = [(str(name), parse(policy)[1]) for name, policy in policies.items()]
    else:
        several = isinstance(policies, Iterable) and not isinstance(policies, str)
        pairs = [parse(policy) for policy in (policies if several else [policies])]
    names = [name for name, _ in pairs]
    if not names:
        raise InputError(f"policies is empty. Choose from {quoted([*POLICIES, 'oracle'], most=12)}.")
    if repeated := {name: None for name in names if names.count(name) > 1}:
        raise InputError(f"Two policies are named {quoted(repeated)}. List each once, or name them in a dict.")
    if dict(pairs).get("oracle") is not None:
        raise InputError('Regret is measured against the built-in "oracle". Give your policy another name.')
    return dict(pairs)


def _parse_initial(initial: Any, atlas: Counts) -> Ints:
    initial = in_arm_order("initial", initial, atlas.arms, default=None)
    each = list(initial) if np.iterable(initial) and not isinstance(initial, str) else [initial] * len(atlas.arms)
    if len(each) != len(atlas.arms):
        raise InputError(f"initial needs one number, or one for each of the {len(atlas.arms):,} arms, not {len(each)}.")
    if missing := [arm for arm, cells in zip(atlas.arms, each, strict=True) if cells is None]:
        raise InputError(f"initial lacks the arms {quoted(missing)}. Give 0 for an arm that starts unsampled.")
    return np.array([parse_whole("initial", cells, least=0) for cells in each])


def _check_size(campaigns: int, rounds: int, arms: int, cells: int) -> None:
    for what, size, limit in (
        ("decisions (policies x runs x rounds)", campaigns * rounds, MAX_DECISIONS),
        ("allocations (policies x runs x rounds x arms)", campaigns * rounds * arms, MAX_RECORDS),
        ("cells over all policies and runs", campaigns * cells, MAX_DRAWS),
    ):
        if size > limit:
            raise InputError(f"This replay has {size:,} {what}, past the limit of {limit:,}. Ask for fewer.")


def _resolve_visibility(
    atlas: Counts, initial: Ints, min_cells: int | None, rare_cells: RareCells | None
) -> tuple[int, RareCells, tuple[Notice, ...]]:
    if rare_cells is not None:
        rare_cells = parse_choice("rare_cells", rare_cells, RARE_CELLS)
        return 1 if min_cells is None and rare_cells == "none" else resolve_min_cells(atlas, min_cells), rare_cells, ()
    threshold = resolve_min_cells(atlas, min_cells)
    if min_cells is None and threshold > 1 and initial.mean() < ANNOTATION_DEPTH * threshold:
        message = (
            f"The atlas names a type at about {threshold:,} cells, but {initial.mean():,.0f} initial cells per arm are "
            "too few to cluster, so the replay counts a type from its first cell. Set min_cells to choose yourself."
        )
        return 1, "none", (Notice("replay-min-cells", message),)
    return threshold, "none" if threshold == 1 else "pooled" if atlas.unassigned.any() else "absorbed", ()


def _left_out(atlas: Counts, truth: Truth) -> tuple[Notice, ...]:
    notices = []
    if len(empty := atlas.arms.difference(truth.arms)):
        notices.append(Notice("replay-empty-arms", f"The replay leaves out arms with no types: {quoted(empty)}."))
    if unassigned := atlas.unassigned.sum():
        message = f"The replay leaves out the atlas's {unassigned:,} unassigned cells, whose types are unknown."
        notices.append(Notice("replay-unassigned", message))
    return tuple(notices)
