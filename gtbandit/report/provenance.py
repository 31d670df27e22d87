"""The parts of a page that say what went in, what a forecast means, and how to get the same answer again."""

from collections.abc import Iterable

from gtbandit import __version__
from gtbandit.counts import Counts
from gtbandit.errors import Notice
from gtbandit.phrases import amount
from gtbandit.report.page import Page, Section, Table

LEFT_OUT = {
    "placeholder": "The type is missing, or a placeholder.",
    "no arm": "The arm is missing, or a placeholder. Their types still count as known.",
    "total": "The row is a total of other rows.",
}
MOST_LEFT_OUT = 30
# These notices only record how the input was read. Any other may bear on the answer, and stands beside it.
ROUTINE = ("columns", "file-names", "merged-labels", "missing-samples", "left-out", "columns-unread")


def resolution(min_cells: int, scope: str = "atlas") -> str:
    """What a forecast is of."""
    where = "over all arms" if scope == "atlas" else "in the arm, whatever other arms hold"
    return (
        "A forecast is at the resolution of your labels: finer labels would leave more types to find, and coarser "
        f"ones fewer. A type counts as discovered once it has {amount(min_cells, 'cell')} {where}."
    )


def caveats(notices: Iterable[Notice]) -> list[str]:
    """The notices that a reader should see before acting."""
    return list(dict.fromkeys(notice.message for notice in notices if notice.code not in ROUTINE))


def inputs(counts: Counts | None, notices: Iterable[Notice]) -> list[Section]:
    """What was counted and what was left out."""
    points = [note.message for note in notices if note.code in ROUTINE and (counts is None or note.code != "left-out")]
    points = list(dict.fromkeys(points))
    if counts is None:
        return [Section("The input", points=points)] if points else []
    text, table = f"The counts hold {counts.summary}.", None
    if spare := int(counts.unassigned.sum()):
        text += f" Among them, {spare:,} are unassigned: they count as sequenced, but belong to no discovered type."
    if total := sum(out.cells for out in counts.left_out):
        text += f" Left out: {amount(total, 'cell')}, or {total / (total + counts.cells.sum()):.1%} of those read."
        largest = sorted(counts.left_out, key=lambda out: -out.cells)
        rows = [(out.label or "(empty)", f"{out.cells:,}", LEFT_OUT[out.reason]) for out in largest[:MOST_LEFT_OUT]]
        note = f"These are the {MOST_LEFT_OUT} largest of {len(largest):,}." * (len(largest) > MOST_LEFT_OUT)
        table = Table(["Label left out", "Cells", "Why"], rows, words=["Why"], note=note)
    else:
        text += " No cell was left out."
    return [Section("The input, and what was left out", [text], table=table, points=points)]


def reproduction(page: Page, counts: Counts | None, command: str | None) -> Section:
    """The command or call, the settings as resolved, and the digest that identifies the counts."""
    settings = ", ".join(f"{name}={value}" for name, value in page.settings if value not in (None, []))
    facts = [("Version", f"gtbandit {__version__}"), ("Settings", settings)]
    facts += [] if counts is None else [("Digest of the counts", counts.digest())]
    code = command or page.recipe
    text = ["The same version, input and seed give the same answer."] if code else []
    if ("seed", None) in page.settings:
        text[0] += " No seed was given, so whatever the policy leaves to chance may fall otherwise."
    return Section("How to reproduce it", text, code=code, facts=[fact for fact in facts if fact[1]])
