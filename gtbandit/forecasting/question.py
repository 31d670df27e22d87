"""`Question`: the checked options that `estimate` and `curve` share, and the method that answers them."""

from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np
import pandas as pd

from gtbandit.arrays import Floats
from gtbandit.counts import Counts, parse_counts
from gtbandit.errors import InputError, NoticeText
from gtbandit.forecasting.answer import Answer
from gtbandit.forecasting.classical import CLASSICAL, classical
from gtbandit.forecasting.model import fit, resolve_min_cells
from gtbandit.options import DONORS, SCOPES, Donor, Scope, parse_choice, parse_probability

Method: TypeAlias = Literal["bayes-gt", "good-toulmin", "smoothed-gt", "fisher", "chao"]
METHODS: tuple[Method, ...] = ("bayes-gt", *CLASSICAL)


@dataclass(frozen=True)
class Question:
    """Which counts to forecast from, how, and what counts as new."""

    counts: Counts
    method: Method
    min_cells: int
    scope: Scope
    donor: Donor | None
    level: float
    reference: Counts | None
    features: pd.DataFrame | None

    def answer(self, more: Floats) -> Answer:
        """Forecast for each row of `more`, which holds further cells by arm."""
        shared: dict[str, Any] = {"min_cells": self.min_cells, "scope": self.scope, "donor": self.donor}
        if self.method != "bayes-gt":
            return classical(self.counts, more, method=self.method, level=self.level, **shared)
        model = fit(self.counts, reference=self.reference, features=self.features, **shared)
        expected = np.clip(model.gain.alone(more), 0, more)
        lower, upper = model.interval_alone(more, self.level)
        return Answer(expected, lower, upper, model.donor, model.notes)

    def record(self, answer: Answer) -> dict[str, Any]:
        """The settings and notices, for a result's `attrs`. `donor` is `mixed` where the arms differ."""
        return {
            "method": self.method,
            "min_cells": self.min_cells,
            "scope": self.scope,
            "donor": answer.donor[0] if len(set(answer.donor)) == 1 else "mixed",
            "level": self.level,
            "notices": [NoticeText.of(notice) for notice in (*self.counts.notices, *answer.notices)],
        }


def parse_question(
    counts: Counts,
    method: Method,
    min_cells: int | None,
    scope: Scope,
    donor: Donor | None,
    level: float,
    reference: Counts | None,
    features: pd.DataFrame | None,
) -> Question:
    """Check the options, and take `min_cells` from the data where it is not given."""
    counts, method = parse_counts("counts", counts), parse_choice("method", method, METHODS)
    if method != "bayes-gt" and (reference is not None or features is not None):
        raise InputError(f"{method} cannot use a reference or features. Leave them out, or use bayes-gt.")
    return Question(
        counts,
        method,
        scope=parse_choice("scope", scope, SCOPES),
        donor=None if donor is None else parse_choice("donor", donor, DONORS),
        level=parse_probability("level", level),
        reference=None if reference is None else parse_counts("reference", reference),
        features=features,
        min_cells=resolve_min_cells(counts, min_cells),
    )
