"""Names, counts and forecasts as they are written in messages, summaries, plots and pages."""

import re
from collections.abc import Iterable

# These would act on a terminal, vanish, fail to encode, or turn the rest of a sentence back to front.
_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def quoted(names: Iterable[object], *, most: int = 5) -> str:
    """Names in quotes, cut short after `most`.

    >>> quoted("abc", most=2)
    '"a", "b" and 1 more'
    """
    names = list(names)
    shown = ", ".join(f'"{name}"' for name in names[:most])
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"


def visible(text: str, *, keep: str = "") -> str:
    r"""`text` with its control characters spelled out, except those in `keep`.

    >>> print(visible("\x1b[2Jgut\n"))
    \x1b[2Jgut\n
    """
    return _CONTROLS.sub(lambda found: found[0] if found[0] in keep else ascii(found[0])[1:-1], text)


def amount(number: int, noun: str) -> str:
    """A count with its noun."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def percent(probability: float) -> str:
    """A probability that the user chose, unrounded.

    >>> percent(0.9), percent(0.995)
    ('90%', '99.5%')
    """
    return f"{100 * probability:.12g}%"


def figure(number: float) -> str:
    """A number to the precision that a forecast deserves.

    >>> [figure(number) for number in (1234.5, 4.26, 3.0, 0.0426, 1e-9)]
    ['1,234', '4.3', '3', '0.043', '0']
    """
    return f"{number:,.0f}" if number >= 9.95 else f"{round(float(f'{number:.2g}'), 4):zg}"


def apart(one: float, other: float) -> tuple[str, str]:
    """Two figures to be compared, with a decimal where whole numbers would hide their difference.

    >>> apart(11.4, 10.7), apart(23.2, 14.4)
    (('11.4', '10.7'), ('23', '14'))
    """
    close = max(one, other) >= 9.95 and 0.05 <= abs(one - other) < 3
    return (f"{one:,.1f}", f"{other:,.1f}") if close else (figure(one), figure(other))


def interval(lower: float, upper: float, level: float) -> str:
    """Bounds on a number of types.

    >>> interval(2, 23, 0.9)
    '90% interval 2 to 23'
    """
    return f"{percent(level)} interval {figure(lower)} to {figure(upper)}"
