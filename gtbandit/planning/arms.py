"""The arms table: what each arm yields and costs, and its limits."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from gtbandit.arrays import Floats, Mask
from gtbandit.counts import check_size
from gtbandit.errors import InputError, Notice, closest
from gtbandit.io.indexed import TableSource, amounts, read_indexed
from gtbandit.io.labels import fold_all
from gtbandit.io.numbers import MISSING
from gtbandit.io.slips import misspelt
from gtbandit.options import DONORS, Donor, parse_choice
from gtbandit.phrases import quoted
from gtbandit.planning.market import UNLIMITED, Market

CELLS_PER_CHANNEL = 5_000
NUMBERS = {  # and whether they are whole
    "cells_per_channel": True,
    "cost_per_channel": False,
    "setup_cost": False,
    "min_channels": True,
    "max_channels": True,
    "pending_cells": True,
}
COLUMNS = ("arm", *NUMBERS, "setup_group", "donor", "never_sampled")
TELLTALE = re.compile("cost|price|setup|channel|pending|avail|budget|lane|yield|^(min|max|cells)(_|$)")
YES, NO = ("yes", "y", "true", "x", "1"), ("no", "n", "false", "0")


@dataclass(frozen=True)
class Offer:
    """The arms table with every default filled in, and a row for every arm of the plan."""

    names: pd.Index
    market: Market
    """Channels at their prices in money, with no limit on the batch."""
    pending: Floats
    donor: tuple[Donor | None, ...]
    listed: Mask
    """The arms that have a row. A table with prices rules the others out."""
    given: frozenset[str]
    """The columns that hold any value."""
    stated: pd.DataFrame
    """The rows and columns that were given, without defaults."""
    notices: tuple[Notice, ...]

    @property
    def priced(self) -> bool:
        """Whether the table speaks of money."""
        return bool(self.given & {"cost_per_channel", "setup_cost"})

    @property
    def in_channels(self) -> bool:
        """Whether the table speaks of channels, beyond saying that an arm cannot be had."""
        return bool(
            "cells_per_channel" in self.given or self.market.least.any() or (self.market.most % UNLIMITED).any()
        )


def read_offer(source: TableSource | None, known: Sequence[str], vouched: Collection[str] = ()) -> Offer:
    """Read the table. Arms beyond `known` come after them, unless they look misspelt and are not `vouched` for."""
    table, notices = (pd.DataFrame(index=pd.Index([])), []) if source is None else _read(source, known)
    new = list(table.index[~table.index.isin(known)])
    check_size(len(known) + len(new), 0, 0)
    _check_new_arms(table, new, known, vouched)
    if new:
        notices.append(Notice("never-sampled", f"Not in the counts, so planned as never sampled: {quoted(new)}."))
    names = pd.Index([*known, *new], name="arm")
    listed = names.isin(table.index)
    given = frozenset(table.columns[table.notna().any()])
    stated, table = table.dropna(axis="columns", how="all"), table.reindex(index=names, columns=COLUMNS[1:])

    priced = "cost_per_channel" in given
    if source is not None and not listed.all():
        fate = "has no price for them, so they are not bought" if priced else "sets no limits on them"
        notices.append(Notice("arms-omitted", f"The arms table omits {quoted(names[~listed])}, and {fate}."))
    numbers = table[list(NUMBERS)].astype(float)
    usual = {"cells_per_channel": CELLS_PER_CHANNEL, "cost_per_channel": 1.0, "max_channels": UNLIMITED}
    for column, rule in (("cells_per_channel", "median"), ("cost_per_channel", "max")):
        if column in given:
            usual[column] = numbers[column].max() if rule == "max" else round(numbers[column].median())
            blank = numbers[column].isna() & (numbers["max_channels"] != 0) & (listed | (not priced))
            if blank.any():
                taken = f"{usual[column]:,g}, the {'highest' if rule == 'max' else rule} of the others"
                notices.append(Notice("arms-default", f"{quoted(names[blank])}: no {column}, so {taken}, is used."))

    labels = table["setup_group"].astype(object)
    group = np.where(labels.isna(), len(names) + np.arange(len(names)), pd.factorize(labels)[0])
    setups = numbers["setup_cost"].where(numbers["setup_cost"] > 0).groupby(group)
    if (mixed := setups.transform("nunique") > 1).any():
        message = (
            f"The setup_cost differs within the setup_group {quoted(labels[mixed].unique())}: the highest is used."
        )
        notices.append(Notice("setup-differs", message))
    numbers = numbers.assign(setup_cost=setups.transform("max")).fillna(usual).fillna(0)
    size, price, setup, least, most, pending = numbers.to_numpy().T
    if (wrong := least > most).any():
        raise InputError(f"min_channels is above max_channels for {quoted(names[wrong])}. Change one of them.")
    if (wrong := (size == 0) & (most > 0)).any():
        raise InputError(
            f"cells_per_channel is 0 for {quoted(names[wrong])}. To rule an arm out, set max_channels to 0."
        )
    least, most = (np.minimum(limit, UNLIMITED).astype(np.int64) for limit in (least, most * (listed | (not priced))))
    what = "value in the arms table's column donor:"
    donor = tuple(parse_choice(what, text, DONORS) if isinstance(text, str) else None for text in table["donor"])
    market = Market(size, price, group, setup, least, most)
    return Offer(names, market, pending, donor, listed, given, stated, tuple(notices))


def _read(source: TableSource, known: Sequence[str]) -> tuple[pd.DataFrame, list[Notice]]:
    table = read_indexed(source, "arm", "arms table", known=known)
    others = [column for column in table.columns if column not in COLUMNS]
    for column in others:
        # A limit under a wrong name must not be dropped; a column of remarks may be.
        if closest(column, COLUMNS, cutoff=0.8) or TELLTALE.search(column):
            match = closest(column, [name for name in COLUMNS if name not in table], cutoff=0.4)
            fix = f'Did you mean "{match}"?' if match else f"Its columns are {quoted(COLUMNS, most=12)}."
            raise InputError(f'The arms table has an unknown column "{column}". {fix}')
    table = table.drop(columns=others)
    for column in table.columns:
        if column == "max_channels":
            table[column] = table[column].where(table[column].str.casefold() != "inf", "")
        if column in NUMBERS:
            table[column] = amounts(table, column, whole=NUMBERS[column])
        else:
            words = fold_all(table[column].tolist())
            table[column] = [None if text in MISSING else text for text in words]
    unread = [column for column in others if column]
    return table, [Notice("columns-unread", f"Not read from the arms table: {quoted(unread)}.")] if unread else []


def _check_new_arms(table: pd.DataFrame, new: list[str], known: Sequence[str], vouched: Collection[str]) -> None:
    if "never_sampled" in table:
        answers = table["never_sampled"].dropna()
        if (wrong := ~answers.isin(YES + NO)).any():
            raise InputError(f"never_sampled must be yes, no or empty, not {quoted(answers[wrong], most=1)}.")
        vouched = {*vouched, *answers.index[answers.isin(YES)]}
    slips = misspelt([name for name in new if name not in vouched], known)
    for name, match in slips.items():
        raise InputError(
            f'The arms table lists "{name}", which is not in the counts. Did you mean "{match}"? '
            'If it really is another arm, put "yes" on its row in a column never_sampled.'
        )
