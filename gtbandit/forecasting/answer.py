"""What every method answers, before it is laid out as a table or a curve."""

from typing import NamedTuple, Self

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


class Remark(str):
    """A `Notice` as text, for `DataFrame.attrs`: pandas writes those as JSON, and fails on anything else."""

    code: str
    message: str

    @classmethod
    def of(cls, notice: Notice) -> Self:
        """The notice's message, with its `code` and `message` as attributes."""
        remark = cls(notice.message)
        remark.code, remark.message = notice.code, notice.message
        return remark
