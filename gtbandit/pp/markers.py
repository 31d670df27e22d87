"""What a gate can sort on: antibody counts where the data has them, and RNA in their place where it does not."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from gtbandit.arrays import Ints
from gtbandit.errors import InputError
from gtbandit.pp.expression import Matrix, Source, find_expression, log_normalise, read_counts

PROTEIN_KEY = re.compile(r"(^|[\W_])(prot|proteins?|adts?|cite(seq)?|antibod(y|ies)|abseq)($|[\W_])", re.IGNORECASE)
DERIVED_KEY = re.compile(r"pca|umap|tsne|latent|scvi|totalvi|harmony", re.IGNORECASE)
CONTROL = re.compile(r"isotype|control|ctrl|hashtag|^hto", re.IGNORECASE)
DECORATION = re.compile(r"^(ADT|PROT)[-_:.]|[-_.](TOTALSEQ.*|ADT|PROT|ENS\w+)$|(?<=\d)-1$")


class Measurements(NamedTuple):
    """The cells of an AnnData or a MuData that have every measurement, with their RNA and their protein."""

    obs: pd.DataFrame
    rna: Source | None
    protein: Source | None
    rna_rows: Ints
    protein_rows: Ints


def find_measurements(data: Any) -> Measurements:
    """Look for protein in a MuData modality, in `obsm`, and among the `feature_types` of `var`."""
    if hasattr(data, "mod"):
        return _from_modalities(data)
    rna = find_expression("The data", data)
    rows, tagged = np.arange(data.n_obs), rna.is_protein()
    keys = [key for key in data.obsm if PROTEIN_KEY.search(key) and not DERIVED_KEY.search(key)]
    protein = None
    if tagged.any():
        protein = Source("The protein", rna.values[:, np.flatnonzero(tagged)], rna.var[tagged])
    elif keys:
        key = min(keys, key=lambda key: ("count" not in key, len(key)))
        table = data.obsm[key]
        names = getattr(table, "columns", data.uns.get("protein_names", ()))
        if len(names) != table.shape[1]:
            raise InputError(f'The proteins in obsm["{key}"] have no names. Make it a DataFrame with named columns.')
        values = table.to_numpy(float) if isinstance(table, pd.DataFrame) else table
        protein = Source("The protein", values, pd.DataFrame(index=pd.Index(names).astype(str)))
    return Measurements(data.obs, None if tagged.all() else rna, protein, rows, rows)


def _from_modalities(data: Any) -> Measurements:
    protein = next((data.mod[key] for key in data.mod if PROTEIN_KEY.search(key)), None)
    rna = next((data.mod[key] for key in data.mod if re.search("rna|gex|gene", key, re.IGNORECASE)), None)
    parts = [part for part in (rna, protein) if part is not None]
    if not parts:
        raise InputError('The MuData has no modality of RNA or protein. Name one "rna" or "prot".')
    if not all(part.obs_names.is_unique for part in data.mod.values()):
        raise InputError("Barcodes repeat within a modality, so cells cannot be joined. Make obs_names unique.")
    cells = parts[0].obs_names.intersection(parts[-1].obs_names)
    tables = [data.obs, *(part.obs.add_prefix(f"{key}:") for key, part in data.mod.items())]
    obs = pd.concat([table.reindex(cells) for table in tables], axis=1)
    return Measurements(
        obs.loc[:, ~obs.columns.duplicated(keep="last")],
        None if rna is None else find_expression("The RNA", rna),
        None if protein is None else Source("The protein", protein.layers.get("counts", protein.X), protein.var),
        parts[0].obs_names.get_indexer(cells),
        parts[-1].obs_names.get_indexer(cells),
    )


def choose_markers(found: Measurements, wanted: Sequence[str] | None) -> pd.DataFrame:
    """A row for each usable marker: `marker`, `source` (`protein` or `rna`) and `column`, its place in that source.

    With no list these are all the antibodies, or else all the genes. A listed marker that is in neither is left out.
    """
    sources = {kind: source for kind, source in (("protein", found.protein), ("rna", found.rna)) if source is not None}
    if wanted is None:
        kind, source = next(iter(sources.items()))
        table = pd.DataFrame({"marker": source.namings()[0], "source": kind, "column": range(len(source.var))})
        control = np.array([kind == "protein" and bool(CONTROL.search(name)) for name in table["marker"]])
        return table[~control].drop_duplicates("marker").reset_index(drop=True)
    places: dict[str, tuple[str, int]] = {}
    for kind, source in sources.items():
        namings = [[str(name).upper() for name in names] for names in source.namings()]
        for names in (*namings, *([DECORATION.sub("", name) for name in names] for names in namings)):
            places = {name: (kind, column) for column, name in enumerate(names)} | places
    rows = [(name, *places[name.strip().upper()]) for name in wanted if name.strip().upper() in places]
    table = pd.DataFrame(rows, columns=["marker", "source", "column"])
    return table.drop_duplicates(["source", "column"]).reset_index(drop=True)


def read_levels(found: Measurements, markers: pd.DataFrame, rows: Ints, batch: Ints) -> Matrix:
    """Some cells by markers. `batch` has a code for every cell.

    RNA is log(1 + counts per 10,000). Protein is log(1 + counts per 1,000 of its batch's median cell): a sorter sees
    each antibody by itself, so no cell is scaled by its other antibodies. Normalised protein is taken as it is.
    """
    parts, order = [], []
    for kind, chosen in markers.groupby("source"):
        columns = chosen["column"].to_numpy(int)
        if kind == "rna" and found.rna is not None:
            place = np.where(found.rna.is_protein(), -1, np.arange(len(found.rna.var)))
            counts = read_counts(found.rna, place, found.rna_rows[rows])
            parts.append(log_normalise(counts[:, columns], counts.sum(axis=1), 1e4))
        elif found.protein is not None:
            values = sparse.csr_array(found.protein.values[:])[found.protein_rows].astype(np.float32)
            if not np.isfinite(values.data).all():
                raise InputError("The protein counts have missing values. Keep the cells that were stained.")
            levels = values[rows][:, columns]
            if ((values.data == np.rint(values.data)) & (values.data >= 0)).all():
                usual = pd.Series(values.sum(axis=1)).groupby(batch).transform("median").to_numpy()
                levels = log_normalise(levels, np.maximum(usual[rows], 1), 1e3)
            parts.append(levels)
        order += chosen.index.tolist()
    return sparse.hstack(parts, format="csr")[:, np.argsort(order)]
