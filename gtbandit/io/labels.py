"""What a label means: which spellings are one label, which labels are placeholders, and their order."""

import unicodedata
from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from gtbandit.arrays import Floats, Ints, Mask, sum_by
from gtbandit.counts import UNASSIGNED
from gtbandit.errors import InputError
from gtbandit.io.names import plain
from gtbandit.io.sources import read_table
from gtbandit.io.table import Column, Texts, as_text, texts
from gtbandit.phrases import quoted

PLACEHOLDERS = frozenset(
    {"", "-", "--", "?", ".", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "none", "null", "missing", "not available"}
    | {"unknown", "unlabeled", "unlabelled", "unannotated", "doublet", "doublets", "multiplet", "multiplets"}
    | {f"low{gap}quality{end}" for gap in (" ", "_", "-", ".", "") for end in ("", " cell", " cells")}
    | {"#ref!", "#value!", "#name?", "#div/0!", "#num!", "#null!"}  # a spreadsheet's failed formulas
    | {UNASSIGNED}
)
MOST_TYPED = 100_000  # Past this, labels are sequences or identifiers that nobody typed.
LABEL_COLUMNS = ("label", "from", "old", "original", "oldlabel", "originallabel", "oldname")
NAME_COLUMNS = ("name", "to", "new", "common", "commonname", "newlabel", "newname")


class Labels(NamedTuple):
    """A column with one code for all the spellings of a label. The codes follow the natural order of the names."""

    codes: Ints
    names: Texts
    keys: Texts
    merged: dict[str, list[str]]
    """The spellings of each name that has several."""

    @property
    def column(self) -> Column:
        """The name in each row."""
        return Column(self.codes, self.names)

    def among(self, keys: Collection[str]) -> Mask:
        """The rows whose label has one of these keys."""
        return self.column.holds(pc.is_in(self.keys, texts(list(keys))))


def fold(labels: Texts) -> Texts:
    """The key that a label's spellings share: they differ in letter case, spacing, dashes or Unicode form alone."""
    odd = pc.or_(pc.invert(pc.ascii_is_printable(labels)), pc.match_substring(labels, "  "))
    tidy = pc.replace_substring_regex(pc.utf8_normalize(labels.filter(odd), "NFKC"), r"[\x{200B}\x{FEFF}\x{AD}]", "")
    tidy = pc.replace_substring_regex(tidy, r"[\x{2010}-\x{2014}\x{2212}]", "-")
    labels = pc.replace_with_mask(labels, odd, pc.replace_substring_regex(tidy, r"\s+", " "))
    return pc.utf8_lower(pc.utf8_trim_whitespace(labels))


def fold_all(labels: Collection[str]) -> list[str]:
    """`fold` for a few Python strings.

    >>> fold_all(["T cell", " t  CELL"])
    ['t cell', 't cell']
    """
    keys: list[str] = fold(texts(list(labels))).to_pylist()
    return keys


def find_labels(labels: Collection[str], among: Collection[str]) -> Ints:
    """Each label's place `among` others, however it is spelled there, or -1."""
    return np.asarray(pc.index_in(fold(texts(labels)), fold(texts(among))).fill_null(-1), np.int64)


def natural_order(keys: Texts) -> Ints:
    """The order in which "E9" comes before "E10". More labels than anyone would read stay as they came."""
    if len(keys) > MOST_TYPED:
        return np.arange(len(keys))
    padded = pc.replace_substring_regex(keys, r"[0-9]+", r"00000000\0")
    padded = pc.replace_substring_regex(padded, r"0*([0-9]{9,})", r"\1")
    order = pc.sort_indices(pa.table({"padded": padded, "key": keys}), [("padded", "ascending"), ("key", "ascending")])
    return np.asarray(order, np.int64)


def unify(column: Column, cells: Floats) -> Labels:
    """Merge the spellings of each label under the one with the most cells. `column` lists each spelling once."""
    codes, spellings = column
    encoded = fold(spellings).dictionary_encode()
    order = natural_order(encoded.dictionary)
    rank = np.empty(len(order), np.int64)
    rank[order] = np.arange(len(order))
    label = rank[encoded.indices.to_numpy()]
    best = np.empty(len(order), np.int64)
    best[label] = np.arange(len(label))

    names, weight = _tidied(spellings), sum_by(codes, cells, len(spellings))
    rivals: dict[int, list[int]] = {}
    for at in np.flatnonzero(np.bincount(label)[label] > 1).tolist():
        rivals.setdefault(label[at], []).append(at)
    merged = {}
    for code, choices in sorted(rivals.items()):
        _, name, best[code] = min((-weight[at], names[at].as_py(), at) for at in choices)
        merged[name] = sorted(spellings[at].as_py() for at in choices)
    return Labels(label[codes], names.take(best), encoded.dictionary.take(order), merged)


def _tidied(labels: Texts) -> Texts:
    """Labels without the differences that nobody can see."""
    if not pc.all(pc.string_is_ascii(labels)).as_py():
        labels = texts([unicodedata.normalize("NFC", label).replace("\xa0", " ") for label in labels.to_pylist()])
    return pc.utf8_trim_whitespace(labels)


def parse_renames(labels: Any) -> dict[str, str]:
    """The common name for the key of each label, from a mapping or a table of two columns."""
    if labels is None:
        return {}
    if isinstance(labels, Mapping | pd.Series):
        pairs = [(as_text(old), as_text(new)) for old, new in labels.items()]
    else:
        pairs = _pairs(read_table(labels))
    chosen: dict[str, tuple[str, str]] = {}
    keys = zip(fold_all([old for old, _ in pairs]), fold_all([new for _, new in pairs]), pairs, strict=True)
    for old_key, new_key, (old, new) in keys:
        if new_key and chosen.setdefault(old_key, (new_key, new))[0] != new_key:
            raise InputError(f'The labels give "{old}" two names, "{chosen[old_key][1]}" and "{new}". Keep one.')
    return {key: name for key, (_, name) in chosen.items()}


def _pairs(table: pd.DataFrame) -> list[tuple[str, str]]:
    named = [column for names in (LABEL_COLUMNS, NAME_COLUMNS) for column in table.columns if plain(column) in names]
    if len(named) == 2 and plain(named[0]) in LABEL_COLUMNS and plain(named[1]) in NAME_COLUMNS:
        return [(old, new) for old, new in table[named].to_numpy() if old]
    table = table.drop(columns="", errors="ignore") if table.shape[1] == 3 else table
    if table.shape[1] != 2:
        found = quoted(table.columns)
        raise InputError(f'The table of labels has the columns {found}. Give it two, or name two "label" and "name".')
    # The header is a pair like any other, so that a file without one loses nothing.
    return [(old, new) for old, new in (table.columns, *table.to_numpy()) if old]


def rename(column: Column, renames: Mapping[str, str]) -> tuple[Column, int]:
    """The column under the common names, and how many of its labels have one."""
    found = pc.index_in(fold(column.labels), texts(list(renames)))
    labels = pc.coalesce(texts(list(renames.values())).take(found), column.labels)
    return Column(column.codes, labels).distinct(), len(found) - found.null_count
