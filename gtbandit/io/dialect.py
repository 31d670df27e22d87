"""How a file of delimited text is written: its separator, and where its header is."""

import csv
import io
from collections import Counter
from itertools import islice
from typing import NamedTuple

from gtbandit.io.header import find_header
from gtbandit.io.names import Expected, resemblance

ROWS = 200  # from which the dialect is judged
ESCAPES = {" ": "\\"}  # Only R's write.table parts fields by spaces, and it puts a backslash before a quote.


class Dialect(NamedTuple):
    """How a file is written. `skip` counts the lines down to the header's last. The highest `merit` is believed."""

    delimiter: str
    columns: list[str]
    skip: int
    merit: tuple[int, ...]


def find_dialect(head: str, expected: Expected) -> Dialect | None:
    """The dialect that best fits the start of a file, or None if that holds no rows."""
    start = "".join(islice(io.StringIO(head, newline=""), ROWS))
    # A separator that the first lines lack leaves one column, and so does a tab, which stands for them all.
    delimiters = [delimiter for delimiter in "\t,;| " if delimiter == "\t" or delimiter in start]
    dialects = [found for delimiter in delimiters if (found := _dialect(head, delimiter, expected))]
    return max(dialects, key=lambda found: found.merit, default=None)


def _dialect(text: str, delimiter: str, expected: Expected) -> Dialect | None:
    """The file's layout if `delimiter` parts its fields, or None if it cannot."""
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, escapechar=ESCAPES.get(delimiter))
    rows, lines = [], []
    try:
        for row in islice(reader, ROWS):
            rows.append(row)
            lines.append(reader.line_num)
    except csv.Error:
        pass  # A field past the parser's limit: the rows above it are enough.
    if not any(cell.strip() for row in rows for cell in row):
        return None
    at = find_header(rows, expected)
    header, body = rows[at], [row for row in rows[at + 1 :] if "".join(row).strip() and row != rows[at]]
    widths = Counter(map(len, body))
    width = widths.most_common(1)[0][0] if body else len(header)
    quoted, joined = f'"{delimiter}' in text, "".join(header)
    if width == len(header) + 1 and not any(row[-1].strip() for row in body):  # A separator ends each row.
        header = [*header, ""]
    elif width == len(header) + 1 and len({row[0] for row in body}) == len(body):  # R's row names have no heading.
        header = ["", *header] if len(header) > 1 or quoted or delimiter == "\t" else header
    elif width < len(header) and not "".join(header[width:]).strip():
        header = header[:width]
    if delimiter == " " and (len(widths) > 1 or not (quoted or (width > 2 and not resemblance([joined], expected)))):
        return None  # Spaces within labels
    fitting = widths[len(header)] + 1 if len(header) > 1 else 0
    return Dialect(
        delimiter, header, lines[at], (resemblance(header, expected), fitting, delimiter != " ", len(header))
    )
