"""Synthetic expression, to try `pp.assign_types` on."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from gtbandit.arrays import Floats
from gtbandit.options import Seed, parse_rng

if TYPE_CHECKING:
    from anndata import AnnData

GENES, MARKERS, CELLS = 400, 15, 30
TYPES = ["T cell", "B cell", "macrophage", "fibroblast", "tuft cell", "ionocyte"]
COMMON = 4


def demo_batches(*, rng: Seed = 0) -> tuple[AnnData, AnnData, AnnData]:
    """A made-up reference with four types in `cell_type`, and two batches without that column.

    Both batches also hold a fifth type, and the second a sixth. `true_type` has the answers.
    """
    generator = parse_rng(rng)
    base = generator.lognormal(0, 1, GENES)
    base[: len(TYPES) * MARKERS] = 0.2
    reference, first, second = (_sequence(f"D{extra + 1}", COMMON + extra, base, generator) for extra in range(3))
    reference.obs["cell_type"] = reference.obs["true_type"]
    return reference, first, second


def _sequence(donor: str, types: int, base: Floats, rng: np.random.Generator) -> AnnData:
    """Counts with a batch effect of their own. The common types are in both tissues, and each other in one."""
    from anndata import AnnData
    from scipy.sparse import csr_matrix

    kind = np.repeat(np.arange(types), [2 * CELLS] * COMMON + [CELLS] * (types - COMMON))
    marked = np.arange(GENES) // MARKERS == kind[:, None]
    rate = base * np.where(marked, 25, 1) * rng.lognormal(0, 0.3, GENES) * rng.gamma(5, 0.2, marked.shape)
    counts = rng.poisson(1500 * rate / rate.sum(axis=1, keepdims=True))
    tissue = np.where(np.where(kind < COMMON, np.arange(len(kind)), kind) % 2, "lung", "gut")
    obs = pd.DataFrame({"tissue": tissue, "donor": donor, "true_type": np.array(TYPES)[kind]})
    obs.index = pd.Index([f"{donor}-{cell}" for cell in range(len(kind))])
    return AnnData(csr_matrix(counts), obs=obs, var=pd.DataFrame(index=[f"gene{gene}" for gene in range(GENES)]))
