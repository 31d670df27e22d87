"""From an AnnData to a sparse matrix of counts with named genes, whatever scale it was saved on."""

from __future__ import annotations

from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd
from scipy import sparse

from gtbandit.arrays import Floats, Ints, Mask
from gtbandit.errors import InputError
from gtbandit.phrases import quoted

Matrix: TypeAlias = Any  # a scipy.sparse.csr_array of float32, cells by genes

MIN_SHARED_GENES = 50
LARGEST_LOG = 25  # log2 of counts per million stays below 20
GENE_COLUMNS = (
    "gene_ids",
    "gene_id",
    "ensembl_id",
    "gene_symbols",
    "gene_symbol",
    "gene_name",
    "gene_short_name",
    "feature_name",
)


class Source(NamedTuple):
    """A matrix inside an AnnData, not yet copied. `name` is what errors call it."""

    name: str
    values: Any
    var: pd.DataFrame

    def namings(self) -> list[pd.Index[str]]:
        """The names that the genes go by: `var_names`, then the usual columns of IDs and symbols."""
        columns = [self.var[key] for key in GENE_COLUMNS if key in self.var]
        return [pd.Index(names).astype(str) for names in (self.var.index, *columns)]

    def is_protein(self) -> Mask:
        """Which features are antibody tags, as Cell Ranger marks them."""
        kinds = self.var.get("feature_types", pd.Series("", index=self.var.index))
        return kinds.astype(str).str.contains("antibody|protein$|adt", case=False).to_numpy(bool)


def find_expression(name: str, adata: Any) -> Source:
    """`layers["counts"]`, `X` or `raw`: the first that is there and has not been centred."""
    if hasattr(adata, "mod"):
        raise InputError(f'{name} is a MuData. Give its RNA modality, such as mdata["rna"].')
    if not all(hasattr(adata, part) for part in ("obs", "var", "layers")):
        raise InputError(f"{name} must be an AnnData, not {type(adata).__name__}. Read one with anndata.read_h5ad.")
    if 0 in adata.shape:
        raise InputError(f"{name} is empty: it has {adata.n_obs:,} cells and {adata.n_vars:,} genes.")
    for holder, layer in ((adata, "counts"), (adata, None), (adata.raw, None)):
        values = None if holder is None else holder.layers.get(layer) if layer else holder.X
        if values is not None and not (sparse.csr_array(values[:200]).data < 0).any():
            return Source(name, values, holder.var)
    raise InputError(
        f"{name} has no counts: X is missing or holds negative (scaled) values. "
        'Put raw counts or log-normalised values in X or in layers["counts"].'
    )


def match_genes(batch: Source, reference: Source) -> tuple[pd.Index[str], Ints, Ints]:
    """The shared genes by the batch's names, and for each feature of each input its place among them, or -1."""

    def folded(source: Source) -> list[pd.Index[str]]:
        plain = (names.str.upper().str.replace(r"^(ENS\w+)\.\d+$", r"\1", regex=True) for names in source.namings())
        return [names.where(~source.is_protein() & (names != "NAN")) for names in plain]

    theirs = folded(reference)
    pairs = [(a.intersection(b).dropna().sort_values(), a, b) for a in folded(batch) for b in theirs]
    shared, ours, others = max(pairs, key=lambda pair: len(pair[0]))
    needed = max(MIN_SHARED_GENES, min(len(batch.var), len(reference.var), 5000) // 10)
    if len(shared) < needed:
        raise InputError(
            f"Too few shared genes: the batch and the reference share {len(shared):,}, and {needed:,} are needed. "
            f"The batch has {quoted(batch.var.index, most=3)}, and the reference "
            f"{quoted(reference.var.index, most=3)}. Name the genes the same way in var_names of both."
        )
    place = shared.get_indexer(ours)
    slots, first = np.unique(place, return_index=True)
    return batch.namings()[0][first[slots >= 0]], place, shared.get_indexer(others)


def read_counts(source: Source, place: Ints, rows: Ints | None = None) -> Matrix:
    """A copy of some rows as counts, with feature `i` added to column `place[i]`, or dropped where that is -1."""
    kept = np.flatnonzero(place >= 0).astype(np.int32)
    gather = sparse.csr_array(
        (np.ones(len(kept), np.float32), (kept, place[kept].astype(np.int32))), shape=(len(place), place.max() + 1)
    )
    rows = np.arange(source.values.shape[0]) if rows is None else rows
    data, columns, sizes = bytearray(), bytearray(), [0]  # grown in place: stacking blocks would hold the matrix twice
    for start in range(0, len(rows), 2000):
        block = sparse.csr_array(source.values[rows[start : start + 2000]]).astype(np.float32)
        block.eliminate_zeros()
        if not (np.isfinite(block.data) & (block.data > 0)).all():
            raise InputError(
                f"{source.name} holds negative or missing values. Give raw counts or log-normalised values."
            )
        block = _as_counts(block) @ gather
        data += block.data.tobytes()
        columns += block.indices.astype(np.int32).tobytes()
        sizes += np.diff(block.indptr).tolist()
    ends = np.cumsum(sizes, dtype=np.int32 if sum(sizes) < 2**31 else np.int64)
    return sparse.csr_array(
        (np.frombuffer(data, np.float32), np.frombuffer(columns, np.int32), ends), shape=(len(rows), gather.shape[1])
    )


def log_normalise(counts: Matrix, totals: Floats, depth: float) -> Matrix:
    """log(1 + counts), with each cell scaled from its total to `depth`."""
    scale = np.repeat((depth / np.maximum(totals, 1e-9)).astype(np.float32), np.diff(counts.indptr))
    return sparse.csr_array((np.log1p(counts.data * scale), counts.indices, counts.indptr), shape=counts.shape)


def _as_counts(block: Matrix) -> Matrix:
    """Undo normalisation cell by cell, since a concatenated reference may hold several kinds.

    A cell's smallest value stands for one count. Of no logarithm and those to the bases e, 2 and 10, the right
    one makes its other values whole multiples of that. Where none does, small values are taken as natural logs.
    """
    if (block.data == np.rint(block.data)).all():
        return block
    sizes = np.diff(block.indptr)
    starts, sizes = block.indptr[:-1][sizes > 0], sizes[sizes > 0]
    values = block.data.astype(np.float64)

    def misfit(counts: Floats) -> Floats:
        return np.asarray(np.add.reduceat(np.abs(counts - np.rint(counts)), starts) / sizes)

    whole = misfit(values) == 0
    logged = np.repeat(~whole & (np.maximum.reduceat(values, starts) < LARGEST_LOG), sizes)
    counts, settled = np.where(logged, np.expm1(values * logged), values), whole
    for base in (np.e, None, 2, 10):
        if settled.all():
            break
        linear = values if base is None else np.where(logged, np.expm1(values * logged * np.log(base)), values)
        steps = linear / np.repeat(np.minimum.reduceat(linear, starts), sizes)
        fits = ~settled & (misfit(steps) < 0.01) & (np.maximum.reduceat(steps, starts) < 1e6)
        counts, settled = np.where(np.repeat(fits, sizes), np.rint(steps), counts), settled | fits
    tiny = np.add.reduceat(counts, starts) < sizes / 2  # shares: counts would be at least 1 for each gene seen
    block.data = (counts / np.repeat(np.where(tiny, np.minimum.reduceat(counts, starts), 1), sizes)).astype(np.float32)
    return block
