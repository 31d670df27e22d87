"""Cut cells into small clusters of like cells, finer than any type."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from scipy.cluster.hierarchy import fcluster, ward
from sklearn.cluster import KMeans
from sklearn.neighbors import kneighbors_graph
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from gtbandit.arrays import Floats, Ints
from gtbandit.pp.expression import Matrix, log_normalise

GENES = 1000
COMPONENTS = 30
NEIGHBOURS = 8
BLOCK = 1000  # cells; few enough that 30 components hold all their types
FIT_CELLS = 5000  # enough to choose genes and components by


def embed(counts: Matrix, rng: np.random.Generator) -> Floats:
    """Principal components of the variable genes, with each cell at unit length so that depth matters little."""
    cells, totals = counts.shape[0], counts.sum(axis=1)
    sample, depth = np.sort(rng.permutation(cells)[:FIT_CELLS]), np.median(totals)
    genes = _variable_genes(log_normalise(counts[sample], totals[sample], depth))
    if len(genes) < 2:
        return np.zeros((cells, 1))
    values = log_normalise(counts[:, genes], totals, depth).toarray()
    values -= values.mean(axis=0)
    variance = np.einsum("ij,ij->j", values, values)
    values /= np.sqrt(variance + np.median(variance) + 1e-6)
    values = normalize(values, copy=False)
    components = min(COMPONENTS, *values.shape)
    axes = randomized_svd(values[sample], components, n_iter=4, random_state=rng.integers(2**31))[2]
    return np.asarray(normalize(values @ axes.T))


def cut_clusters(points: Floats, clusters: int) -> Ints:
    """At most this many clusters, by Ward's method, after each cell is averaged with its neighbours."""
    if clusters < 2:
        return np.zeros(len(points), np.int64)
    graph = kneighbors_graph(points, min(NEIGHBOURS, len(points) // clusters), include_self=True)
    graph = graph + graph.T
    return _ward(normalize(graph @ normalize(graph @ points)), clusters)


def cut_blocks(counts: Matrix, rows: Ints, points: Floats, rng: np.random.Generator) -> Iterator[tuple[Ints, Floats]]:
    """The rows in blocks of like cells, each with an embedding of its own, which brings out its rare types."""
    if len(rows) <= BLOCK:
        yield rows, points
        return
    if len(np.unique(points[:, 0])) < BLOCK // 2:  # copies of a few cells, which k-means cannot tell apart
        block = np.arange(len(rows)) // BLOCK
    else:
        centres = KMeans(100, n_init=1, max_iter=10, random_state=rng.integers(2**31)).fit(points)
        block = _ward(centres.cluster_centers_, min(20, 3 * len(rows) // (2 * BLOCK) + 1))[centres.labels_]
    for code in np.unique(block):
        part = rows[block == code]
        yield from cut_blocks(counts, part, embed(counts[part], rng), rng)


def _variable_genes(logs: Matrix) -> Ints:
    """The genes whose variance most exceeds that of genes with a like mean."""
    cells, genes = logs.shape
    seen = np.flatnonzero(np.bincount(logs.indices, minlength=genes) >= 3)
    if len(seen) <= GENES:
        return seen
    mean = np.bincount(logs.indices, logs.data, genes)[seen] / cells
    variance = np.bincount(logs.indices, logs.data**2, genes)[seen] / cells - mean**2
    bins = np.array_split(np.argsort(mean), 25)
    trend = np.interp(mean, [np.median(mean[b]) for b in bins], [np.median(variance[b]) for b in bins])
    return np.sort(seen[np.argsort(trend - variance)[:GENES]])


def _ward(points: Floats, clusters: int) -> Ints:
    return np.asarray(fcluster(ward(points), clusters, "maxclust") - 1, np.int64)
