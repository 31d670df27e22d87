"""`Plan`: the batch to order, and what to expect of it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, TypeAlias

import pandas as pd

from gtbandit.counts import Counts
from gtbandit.errors import Notice

Unit: TypeAlias = Literal["cells", "channels", "cost"]

RIVALS = {"abundance": "an even split", "incidence": "an arm picked at random"}
ROWS_SHOWN = 20


@dataclass(frozen=True, eq=False)
class TargetFit:
    """How close a batch brings the atlas to a target mix. A gap of 0 meets the target, and 1 is the furthest."""

    goal: str
    """The target in words."""
    gap_now: float
    """With the pending cells and no more."""
    gap: float
    even_gap: float
    table: pd.DataFrame
    """By type: cells `now`, `expected` after the batch and `wanted`, then `reached` and the `reason` if not."""


@dataclass(frozen=True, eq=False, repr=False)
class Plan:
    """What `plan` returns."""

    table: pd.DataFrame
    """By arm: `cells`, `expected_new`, `lower`, `upper`, `new_per_unit`, `limit` and `reason`.

    A plan in whole channels also has `channels` and `cost`.
    """
    summary: str
    """The recommendation in one sentence."""
    stop: bool
    expected_new: float
    lower: float
    upper: float
    even_expected_new: float
    """What an even split would find under the same limits."""
    priced: bool
    """Whether `cost` is money. With no prices, it only counts the channels."""
    unit: Unit
    """What `budget`, `spent`, `new_per_unit`, the curve and the costs of a discovery are measured in."""
    budget: float
    spent: float
    next_discovery_cost: float
    """Units per new type in the best purchase open today. Infinite if nothing would find any."""
    next_discovery_cost_after: float
    """The same once this batch is bought."""
    min_cells: int
    target: TargetFit | None
    settings: Mapping[str, Any]
    """The options as resolved, in values that JSON can hold."""
    counts: Counts
    """The counts that the plan was made from."""
    arms: pd.DataFrame | None
    """The arms table as it was read, without defaults."""
    options: Mapping[str, str]
    """The options that were given, as Python source. An object such as a DataFrame stands as the option's name."""
    notices: tuple[Notice, ...]
    _trace: Callable[[], pd.DataFrame] = field(repr=False)

    @property
    def rival(self) -> str:
        """What `even_expected_new` is of, in words."""
        return RIVALS[self.settings["mode"]]

    @cached_property
    def curve(self) -> pd.DataFrame:
        """Plans of other sizes, made on first use: `budget`, `expected_new`, `lower`, `upper`, `even_expected_new`.

        With a target there are also `gap` and `even_gap`. One row is this plan.
        """
        return self._trace()

    def __repr__(self) -> str:
        bought = self.table[self.table["cells"] > 0].drop(columns=["new_per_unit", "reason"])
        lines = [self.summary]
        if len(bought):
            lines.append(bought.to_string(float_format="{:,.2f}".format, max_rows=ROWS_SHOWN))
        lines.append(f"{len(bought):,} of {len(self.table):,} arms; min_cells={self.min_cells:,}; reasons in .table")
        return "\n".join(lines + [f"notice: {notice}" for notice in self.notices])
