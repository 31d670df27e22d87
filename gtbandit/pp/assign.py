"""`assign_types`: label a new batch from a reference, and name the types that the reference lacks."""

from __future__ import annotations

import hashlib
from collections.abc import Collection
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from gtbandit.counts import UNASSIGNED
from gtbandit.errors import InputError, Notice, announce
from gtbandit.options import Seed, parse_rng, parse_whole
from gtbandit.phrases import amount
from gtbandit.pp.expression import Matrix, find_expression, match_genes, read_counts
from gtbandit.pp.labels import read_column, read_types, sample_by_type
from gtbandit.pp.transfer import transfer

if TYPE_CHECKING:
    from anndata import AnnData

MIN_CELLS = 10
MAX_KNOWN_TYPES = 1000
REFERENCE_CELLS = 20_000  # shared among the types, within these limits for each; more add little
CELLS_PER_TYPE = (100, 1000)

_FEW_ANCHORS = Notice(
    "few-known-types",
    "The batch holds fewer than two of the reference's types, so little shows its batch effect. "
    "A novel type that is close to a known one may have been given the known label.",
)


@dataclass(frozen=True, eq=False, repr=False)
class Assignment:
    """What `assign_types` found. The labels themselves are in `obs[key_added]`."""

    key_added: str
    cells: pd.Series[int]
    """Cells under each label, `unassigned` included, largest first."""
    novel: pd.DataFrame
    """A row for each novel type: `cells`, `nearest` (a reference type) and `markers` (a list of genes, best first)."""
    genes: int
    """How many genes were used: those that the batch and the reference share."""
    min_cells: int
    notices: tuple[Notice, ...]

    @property
    def by_kind(self) -> dict[str, int]:
        """The cells of `known` types, of `novel` ones, and `unassigned`."""
        novel, spare = int(self.novel["cells"].sum()), int(self.cells[UNASSIGNED])
        return {"known": int(self.cells.sum()) - novel - spare, "novel": novel, "unassigned": spare}

    @property
    def summary(self) -> str:
        """The result in a sentence."""
        known, novel, spare = self.by_kind.values()
        found = f"{novel:,} form {amount(len(self.novel), 'novel type')}" if novel else "none form a novel type"
        cells = amount(self.cells.sum(), "cell")
        return f"Of {cells}, {known:,} are of known types, {found}, and {spare:,} are unassigned."

    def __repr__(self) -> str:
        lines = [f"Assignment (min_cells={self.min_cells}): {self.summary}"]
        lines += [f"  {name}: {row.cells:,} cells, {', '.join(row.markers[:5])}" for name, row in self.novel.iterrows()]
        return "\n".join(lines + [f"  notice: {notice}" for notice in self.notices])


def assign_types(
    adata: AnnData,
    reference: AnnData | None = None,
    *,
    cell_type: str = "cell_type",
    key_added: str = "assigned_type",
    min_cells: int | None = None,
    keep: Collection[str] = (),
    rng: Seed = 0,
) -> Assignment:
    """Give each cell of a batch a label from `reference.obs[cell_type]`, a `novel-ID`, or `unassigned`.

    Writes `adata.obs[key_added]` and `adata.obs[key_added + "_confidence"]`, and changes nothing else.
    A novel type needs `min_cells` cells (10 unless given). With no reference, every cluster is a novel type.
    `keep` names reference labels that look like placeholders and are types.
    """
    min_cells = MIN_CELLS if min_cells is None else parse_whole("min_cells", min_cells)
    generator = parse_rng(rng)
    if not isinstance(key_added, str) or not key_added:
        raise InputError(f"key_added must be the name of a column, not {key_added!r}.")
    source = find_expression("The batch", adata)
    atlas = source if reference is None else find_expression("The reference", reference)
    codes, types = np.zeros(0, np.int64), pd.Index(list[str]())
    if reference is not None:
        codes, types = read_types(read_column("the reference", reference.obs, cell_type), keep=keep)
        if len(types) > MAX_KNOWN_TYPES:
            raise InputError(
                f'Column "{cell_type}" of the reference has {len(types):,} labels, past the limit of '
                f"{MAX_KNOWN_TYPES:,} types. Check the column chosen."
            )
    genes, place, atlas_place = match_genes(source, atlas)
    rows = sample_by_type(codes, np.clip(REFERENCE_CELLS // max(len(types), 1), *CELLS_PER_TYPE), generator)
    known, counts = read_counts(atlas, atlas_place, rows), read_counts(source, place)
    filled = np.flatnonzero(np.diff(counts.indptr))
    for name, matrix in (("The batch", counts), ("The reference", known)):
        if matrix.shape[0] and not matrix.nnz:
            raise InputError(f"{name} has no counts in the {len(genes):,} shared genes. Check its matrix.")
    counts = counts if len(filled) == adata.n_obs else counts[filled]
    found = transfer(counts, known, codes[rows], min_cells=min_cells, rng=generator)
    label, confidence = np.full(adata.n_obs, -1), np.zeros(adata.n_obs)
    label[filled], confidence[filled] = found.label, found.confidence

    ids = [_novel_id(counts[found.label == len(types) + i]) for i in range(len(found.markers))]
    labels = pd.Index([*types, *ids, UNASSIGNED])[label]
    cells = labels.value_counts().rename("cells")
    cells = cells.reindex(cells.index.union([UNASSIGNED], sort=False), fill_value=0)
    novel = pd.DataFrame(
        {
            "cells": cells[ids].to_numpy(),
            "nearest": [types[code] if code >= 0 else None for code in found.nearest],
            "markers": [genes[markers].tolist() for markers in found.markers],
        },
        index=pd.Index(ids, name="cell_type"),
    )
    adata.obs[key_added] = pd.Categorical(labels)
    adata.obs[f"{key_added}_confidence"] = confidence
    notices = (_FEW_ANCHORS,) if reference is not None and found.anchors < 2 else ()
    announce(notices)
    return Assignment(key_added, cells, novel, len(genes), min_cells, notices)


def _novel_id(counts: Matrix) -> str:
    """A digest of the cells' counts. Barcodes would not do: they repeat from run to run."""
    digest = hashlib.sha256(np.r_[counts.sum(axis=0), counts.sum(axis=1)].astype("<f8").tobytes())
    return f"novel-{digest.hexdigest()[:12]}"
