"""Text is parsed in pieces. Here they are a few rows long, so that every kind of row meets a cut."""

import csv
import gzip
import io
import lzma
import random
from collections import Counter

import pytest

import gtbandit as gtb
from gtbandit.io import pieces

LABELS = ["T cell", "Müller glia", 'the "B" cell', "CD4, naive"]
NOTES = ["", "two\nlines", '"', "a, b\r\nc\n", "ok"]


@pytest.fixture(autouse=True)
def small_pieces(monkeypatch):
    cut = pieces._cut
    monkeypatch.setattr(pieces, "_cut", lambda stream, size, ending: cut(stream, 100, ending))


def rows(count=400):
    rng = random.Random(0)
    return [(rng.choice(["gut", "eye"]), rng.choice(NOTES), rng.choice(LABELS)) for _ in range(count)]


@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("name", "encode"),
    [
        ("cells.csv", str.encode),
        ("cells.csv", lambda content: content.encode("cp1252")),
        ("cells.csv", lambda content: content.encode("utf-16")),
        ("cells.csv.gz", lambda content: gzip.compress(content.encode())),
        ("cells.csv.xz", lambda content: lzma.compress(content.encode("utf-16"))),
    ],
)
def test_no_cut_falls_inside_a_row(name, encode, ending, quoting, save, cells_of):
    content = io.StringIO()
    csv.writer(content, quoting=quoting, lineterminator=ending).writerows([("tissue", "note", "cell_type"), *rows()])
    counts = gtb.tally(save(encode(content.getvalue()), name))
    assert cells_of(counts) == Counter((arm, kind) for arm, _, kind in rows())


def test_a_quote_within_a_field_is_only_a_character(save, cells_of):
    path = save("tissue,cell_type,note\n" + 'gut,5" long,\n' + 'eye,B,"two\nlines, or three"\n' * 50)
    assert cells_of(gtb.tally(path)) == {("gut", '5" long'): 1, ("eye", "B"): 50}


@pytest.mark.parametrize("longest", [30, pieces.LONGEST_ROW])
@pytest.mark.parametrize("ending", ["", "\n"])
@pytest.mark.parametrize(
    "fault",
    [
        'gut,T,"open',
        'gut,"T,ok',
        "gut,T",
        "œil,Müller",
        'gut,T,"\n' + "gut,T,ok\n" * 20 + 'gut,T,"',
        "note,cell_type,tissue",
    ],
)
def test_a_broken_row_in_a_later_piece_is_refused(fault, ending, longest, monkeypatch, save):
    monkeypatch.setattr(pieces, "LONGEST_ROW", longest)
    content = "tissue,cell_type,note\n" + "gut,T,ok\n" * 50 + fault + "\neye,B,ok" * 50 + ending
    with pytest.raises(gtb.InputError, match=r"never closed|2 fields where the header has 3|in another order"):
        gtb.tally(save(content, encoding="cp1252"), arm="tissue", cell_type="cell_type", count=False)


@pytest.mark.parametrize("ending", ["", "\n"])
def test_ditto_marks_on_the_last_two_rows_are_refused(ending, save):
    with pytest.raises(gtb.InputError, match="stray"):
        gtb.tally(save('tissue,cell_type,note\ngut,T,ok\ngut,T,"\ngut,B,"' + ending))


def test_a_file_cut_off_inside_a_quoted_label_is_refused(save):
    with pytest.raises(gtb.InputError, match="never closed"):
        gtb.tally(save('"tissue","cell_type"\n"lung","T cell"\n"lung","T ce'))


def test_the_short_header_of_r_may_come_again(save, cells_of):
    part = '"tissue" "cell_type"\n"{}1" "gut" "T"\n"{}2" "eye" "B"\n'
    assert cells_of(gtb.tally(save(part.format("a", "a") + part.format("b", "b")))) == {
        ("gut", "T"): 2,
        ("eye", "B"): 2,
    }


def test_a_last_field_may_end_in_a_line_break(save, cells_of):
    path = save("tissue,cell_type,note\n" + 'gut,T,"one\ntwo\n"\n' * 50)
    assert cells_of(gtb.tally(path)) == {("gut", "T"): 50}


def test_files_joined_from_two_encodings_keep_one_label(save, cells_of):
    part = "tissue,cell_type\neye,Müller glia\n"
    assert cells_of(gtb.tally(save(part.encode() + part.encode("cp1252")))) == {("eye", "Müller glia"): 2}
