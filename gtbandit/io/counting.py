"""`tally`: count the cells of each type in each arm."""

from collections.abc import Iterable, Sequence
from functools import partial
from io import IOBase
from itertools import chain
from pathlib import Path
from typing import Any, Literal, NamedTuple

import pandas as pd

from gtbandit.counts import UNASSIGNED, Counts, check_size
from gtbandit.errors import InputError, Notice, announce
from gtbandit.io.assembly import Meanings, assemble, split_arms
from gtbandit.io.groups import Groups, read_groups
from gtbandit.io.labels import fold_all, parse_renames
from gtbandit.io.layout import Request, choose_layout
from gtbandit.io.names import expected_names, parse_names
from gtbandit.io.notices import NOTICES, file_names
from gtbandit.io.sources import Source, open_table, parse_source
from gtbandit.io.table import Column, as_text
from gtbandit.options import parse_choice
from gtbandit.parallel import run_tasks

ONLY_ARM = "all"
SAVED = ["arm", "sample", "cell_type", "count"]
PACKINGS = (".gz", ".bgz", ".bz2", ".xz", ".zst", ".zip")


class Tallied(NamedTuple):
    """One source's groups, and the columns that it turned out to have."""

    groups: Groups
    arm: list[str]
    has_sample: bool
    grouped: bool
    saved: bool
    """Whether it is a table of `Counts.to_frame`, read as it was written."""
    notices: list[Notice]


def tally(
    source: Any,
    *,
    arm: str | Sequence[str] | Literal[False] | None = None,
    cell_type: str | None = None,
    sample: str | Literal[False] | None = None,
    count: str | Literal[False] | None = None,
    arm_columns: str | Sequence[str] | None = None,
    unassigned: str | Iterable[str] | None = None,
    keep: str | Iterable[str] | None = None,
    labels: Any = None,
    silence: str | Iterable[str] | None = None,
    n_jobs: int | None = None,
) -> Counts:
    """Count the cells of each type in each arm. Expression is never loaded.

    `source` is an AnnData, a MuData, a DataFrame, a path ("-" for standard input), an open file of delimited text,
    or a list of them.

    `arm`, `cell_type` and `sample` name its columns; an arm may be several. A row is one cell, unless `count` names
    a column of counts or `arm_columns` names one for each arm. A column that is not named is found by its
    conventional name, and False means that there is none. With several files, a file's name is its arm, or else its
    sample, where no column gives one.

    `unassigned` names the labels that mean "no known type" (default: "unassigned"). Placeholders such as "NA" and
    "doublet" are left out and reported, except those in `keep`. `labels` maps types to common names: a mapping, or
    a table of two columns. `silence` lists the codes of notices not to give. `n_jobs` files are read at once.

    >>> cells = pd.DataFrame({"organ": ["lung", "lung", "gut"], "label": ["T", "T", "B"]})
    >>> tally(cells, arm="organ", cell_type="label")
    Counts: 3 cells of 2 types in 2 arms
    """
    request = Request(
        None if arm is None else parse_names(arm),
        _name("cell_type", cell_type) or None,
        _name("sample", sample),
        _name("count", count),
        parse_names(arm_columns),
    )
    if request.arm_columns and (request.arm or request.count):
        raise InputError("arm_columns already gives the arms and their counts. Leave out arm and count.")
    check_size(len(request.arm_columns), 0, 0)
    silenced = {parse_choice("notice", code, NOTICES) for code in parse_names(silence)}
    kept = frozenset(fold_all(parse_names(keep)))
    no_type = frozenset({UNASSIGNED}) - kept if unassigned is None else frozenset(fold_all(parse_names(unassigned)))
    renames = parse_renames(labels)
    sources = _parse_sources(source)

    job = partial(_tally_source, request=request, alone=len(sources) == 1)
    files = [one for one in sources if isinstance(one.data, Path)]  # Only paths are worth sending to a worker.
    from_files = iter(list(run_tasks(job, files, n_jobs=n_jobs)))
    tallied = [next(from_files) if isinstance(one.data, Path) else job(one) for one in sources]
    groups, stand_ins = _combine(sources, tallied, pooled=request.arm == [], file_samples=sample is None)
    meanings = Meanings(no_type, kept, renames, frozenset(fold_all([*chain(*stand_ins.values())])))
    grouped = any(one.grouped for one in tallied)
    counts = assemble(groups, meanings, features=tallied[0].arm, grouped=grouped, wide=bool(request.arm_columns))
    if all(one.saved for one in tallied):
        counts = counts.replace(features=split_arms(counts.arms))
    notices = [notice for one in tallied for notice in one.notices]
    notices += [*file_names(stand_ins if len(sources) > 1 else {}), *counts.notices]
    said = {notice.message: notice for notice in notices if notice.code not in silenced}
    announce(said.values())
    return counts.replace(notices=tuple(said.values()))


def _name(option: str, value: Any) -> str | Literal[False] | None:
    if pd.api.types.is_list_like(value):
        raise InputError(f"{option} must be the name of one column, not a {type(value).__name__}.")
    return value if value is None or value is False else as_text(value)


def _parse_sources(source: Any) -> list[Source]:
    numbers = isinstance(source, pd.Series) and pd.api.types.is_numeric_dtype(source)
    single = numbers or hasattr(source, "obs") or isinstance(source, pd.DataFrame | dict | IOBase)
    sources = [parse_source(one) for one in (source if pd.api.types.is_list_like(source) and not single else [source])]
    if not sources:
        raise InputError("The list of sources is empty. Give at least one file.")
    seen: dict[Path, str] = {}
    for at, (data, name) in enumerate(sources):
        if not isinstance(data, Path):
            sources[at] = Source(data, name if len(sources) == 1 else f"table {at + 1}")
        elif data.resolve() in seen:
            raise InputError(f"{name} is given twice, which would count its cells twice. Give each file once.")
        else:
            seen[data.resolve()] = name
            sources[at] = Source(data.absolute(), name)  # A worker may be in another folder.
    return sources


def _tally_source(source: Source, *, request: Request, alone: bool) -> Tallied:
    with open_table(source, expected_names(request.names())) as table:
        layout = choose_layout(table, request, alone=alone)
        groups = read_groups(table, layout)
    arm = [table.columns[at].strip() for at in layout.arm] or ["arm"]
    saved = list(table.columns) == SAVED and arm == ["arm"]
    return Tallied(groups, arm, bool(layout.sample), bool(layout.counts), saved, layout.notices)


def _combine(
    sources: list[Source], tallied: list[Tallied], *, pooled: bool, file_samples: bool
) -> tuple[Groups, dict[str, list[str]]]:
    """All the groups, in the columns that `assemble` takes, and the files' names that stand in for arms or samples."""
    parts, roles = [], dict[str, list[str]]()
    for source, name, one in zip(sources, _short_names(sources), tallied, strict=True):
        (types, *arm), cells = one.groups
        sample = arm.pop(0) if one.has_sample else Column.constant("", len(cells))
        if not arm and not pooled:
            arm = [Column.constant(name, len(cells))]
            roles.setdefault("arm", []).append(name)
        elif file_samples and len(sources) > 1 and isinstance(source.data, Path) and sample.is_empty().all():
            sample = Column.constant(name, len(cells))
            roles.setdefault("sample", []).append(name)
        arm = arm or [Column.constant(ONLY_ARM, len(cells))]
        parts.append(Groups([Column.constant(source.name, len(cells)), types, sample, *arm], cells))
    return parts[0] if len(parts) == 1 else Groups.concatenate(parts), roles


def _short_names(sources: list[Source]) -> list[str]:
    """Each file's name without its suffixes, or as much of its path as tells it from the others."""

    def stem(path: Path) -> str:
        return (path.with_suffix("") if path.suffix.lower() in PACKINGS else path).stem

    if len(sources) == 1:
        return [stem(data) if isinstance(data := sources[0].data, Path) else ONLY_ARM]
    paths = [(*data.parent.parts, stem(data)) if isinstance(data, Path) else (name,) for data, name in sources]
    for depth in range(1, max(map(len, paths)) + 1):
        tails = [path[-depth:] for path in paths]
        # What they all end with says nothing: lung/cells.csv and gut/cells.csv are "lung" and "gut".
        while all(len(tail) > 1 for tail in tails) and len({tail[-1] for tail in tails}) == 1:
            tails = [tail[:-1] for tail in tails]
        names = ["/".join(tail) for tail in tails]
        if len(set(fold_all(names))) == len(names):
            return names
    return [name for _, name in sources]
