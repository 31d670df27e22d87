"""How fast `tally` counts, and in how much memory: against anndata and pandas, at ten times the size, and in parallel.

Figures are for a whole process, imports included, except where a line says "the call".
The inputs are synthetic, and take about 7 GB.

    python benchmarks/counting.py [--only peers scaling files] [--folder KEEP_THE_INPUTS_HERE]
"""

import argparse
import compileall
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from importlib.metadata import version
from pathlib import Path

from timing import process

CELLS = 4_000_000
PRINT = "; print(table.to_numpy().sum(), *table.shape)"
PEERS = {
    ".h5ad": "import sys, anndata, pandas; obs = anndata.read_h5ad(sys.argv[1], backed='r').obs"
    "; table = pandas.crosstab(obs.tissue, obs.cell_type)" + PRINT,
    ".csv": "import sys, pandas; obs = pandas.read_csv(sys.argv[1])"
    "; table = pandas.crosstab(obs.tissue, obs.cell_type)" + PRINT,
}
TALLY = (
    "import sys, gtbandit; counts = gtbandit.tally(sys.argv[1:], arm='tissue', cell_type='cell_type', n_jobs={jobs},"
    " silence=gtbandit.io.NOTICES); print(counts.cells.sum(), *counts.shape, {more})"
)


def run(code, paths, repeats=1):
    return process([sys.executable, "-c", code, *paths], repeats)


def tally(paths, *, jobs=1, more="", repeats=1):
    return run(TALLY.format(jobs=jobs, more=more), paths, repeats)


def write(path, cells, arms, types, columns, seed):
    """An atlas with text barcodes. `columns` is 2 for the labels alone, 4 with barcodes and donors, or more."""
    import numpy as np
    import pandas as pd
    import pyarrow as pa
    import pyarrow.compute as pc
    import pyarrow.csv

    rng = np.random.default_rng(seed)

    def labels(stem, codes):
        return pc.binary_join_element_wise(stem, pa.array(codes).cast(pa.string()), "")

    def category(stem, codes):
        return pa.DictionaryArray.from_arrays(codes.astype("int32"), labels(stem, np.arange(codes.max() + 1)))

    kinds = np.concatenate([np.arange(types), (types * rng.random(cells - types) ** 4).astype(int)])
    table = {"tissue": category("tissue ", rng.integers(arms, size=cells))}
    table["cell_type"] = category("annotated cell type ", rng.permutation(kinds))
    if columns > 2:
        table = {"barcode": labels("AAACCTGAGCGATATA-", np.arange(cells)), **table}
        table["donor"] = category("donor ", rng.integers(30, size=cells))
    for at in range(columns - len(table)):
        numbers = rng.integers(50 if at % 2 else 20_000, size=cells)
        table[f"column_{at}"] = category("value ", numbers) if at % 2 else (numbers / 8).astype("float32")
    if path.suffix == ".csv":
        pyarrow.csv.write_csv(pa.table(table), path, pyarrow.csv.WriteOptions(quoting_style="none"))
        return
    import anndata
    from scipy.sparse import csr_matrix

    obs = pa.table(table).to_pandas()
    obs.index = pd.Index(obs.pop("barcode"), dtype=object)
    genes = np.tile(np.arange(0, 20_000, 4_000, dtype="int32"), cells)
    matrix = csr_matrix((np.ones(len(genes), "float32"), genes, 5 * np.arange(cells + 1)), shape=(cells, 20_000))
    anndata.AnnData(matrix, obs=obs).write_h5ad(path)


def inputs(folder, suffix, *, cells=CELLS, arms=40, types=600, columns=4, files=1):
    """Paths of such atlases. Another process makes them, as a child's peak memory starts from its parent's."""
    paths = [folder / f"{cells}-{arms}-{types}-{columns}-{seed}{suffix}" for seed in range(files)]
    with ProcessPoolExecutor(1) as pool:
        for seed, path in enumerate(paths):
            if not path.exists():
                pool.submit(write, path, cells, arms, types, columns, seed).result()
    return paths


def call_seconds(code, paths):
    """The least wall time of running `code` again and again in one process, so without its imports."""
    again = f"import timeit; print(min(timeit.repeat({code!r}, number=1, repeat=4)))"
    return float(run(again, paths).answer.split()[-1])


def peers(folder):
    print(", ".join(f"{name} {version(name)}" for name in ("pandas", "anndata", "pyarrow")))
    print(f"{CELLS:,} cells, against anndata.read_h5ad(backed='r') or pandas.read_csv, and then pandas.crosstab")
    for suffix, columns, faster, smaller in ((".h5ad", 31, 7, 6), (".csv", 4, 2, 3), (".csv", 31, 2, 3)):
        paths = inputs(folder, suffix, columns=columns)
        ours, theirs = tally(paths, repeats=3), run(PEERS[suffix], paths, repeats=3)
        assert ours.answer == theirs.answer, (ours.answer, theirs.answer)
        calls = [call_seconds(code, paths) for code in (TALLY.format(jobs=1, more=""), PEERS[suffix])]
        print(f"  {suffix}, barcodes and {columns - 1} columns")
        print(f"    tally {ours}; the call {calls[0]:5.2f} s\n    peer  {theirs}; the call {calls[1]:5.2f} s")
        whole, call = theirs.wall / ours.wall, calls[1] / calls[0]
        print(
            f"    {whole:.1f} times faster, or {call:.1f} for the call (target {faster}), "
            f"in 1/{theirs.megabytes / ours.megabytes:.1f} of the memory (target 1/{smaller})"
        )


def scaling(folder):
    print("Ten times the input, as CSV (target: at most 12 times the time and the memory)")
    for what, small, large in (
        ("cells", {"cells": CELLS}, {"cells": 10 * CELLS}),
        ("arms", {"arms": 100}, {"arms": 1_000}),
        ("types", {"cells": 1_200_000, "types": 10**6}, {"cells": 12_000_000, "types": 10**7}),
    ):
        before, after = (tally(inputs(folder, ".csv", columns=2, **size), repeats=2) for size in (small, large))
        print(f"  {small[what]:>10,} {what:5} {before}\n  {large[what]:>10,} {what:5} {after}")
        print(
            f"    {after.cpu / before.cpu:.1f} times the CPU, {after.megabytes / before.megabytes:.1f} times the memory"
        )


def files(folder):
    print("Many files of a million cells each, as CSV, each with 40 arms and 600 types (memory: the largest process)")
    paths = inputs(folder, ".csv", cells=1_000_000, columns=2, files=100)
    checksum = "[__import__('zlib').crc32(array) for array in counts.samples.entries]"
    print(f"   10 files, 1 job  {tally(paths[:10], more=checksum)}")
    one, two = (tally(paths, jobs=jobs, more=checksum) for jobs in (1, 2))
    assert one.answer == two.answer, (one.answer, two.answer)
    print(f"  100 files, 1 job  {one}\n  100 files, 2 jobs {two}")
    print(f"    {int(one.answer.split()[0]):,} cells, with the same counts by sample for 1 and 2 jobs")


def main():
    parts = {part.__name__: part for part in (peers, scaling, files)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--folder", type=Path)
    options = parser.parse_args()
    compileall.compile_dir(Path(__file__).parents[1] / "gtbandit", quiet=1)
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.folder or Path(scratch)
        folder.mkdir(exist_ok=True)
        for name in options.only:
            parts[name](folder)


if __name__ == "__main__":
    main()
