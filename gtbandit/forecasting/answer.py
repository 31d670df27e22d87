"""What every method answers, before it is laid out as a table or a curve."""

from typing import NamedTuple

from gtbandit.arrays import Floats
from gtbandit.errors import Notice
from gtbandit.options import Donor


class Answer(NamedTuple):
    """New types if each arm alone got further cells. The arrays have a row for each number of cells asked about."""

    expected: Floats
    lower: Floats
    upper: Floats
    donor: tuple[Donor, ...]
    notes: tuple[str, ...]
    notices: tuple[Notice, ...] = ()
