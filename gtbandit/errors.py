"""What the package says when input is wrong, or deserves a second look."""

import warnings
from collections.abc import Iterable
from difflib import get_close_matches
from typing import Self

from gtbandit.phrases import quoted


class InputError(ValueError):
    """Bad input. The message names the cause and the fix."""


class Notice(UserWarning):
    """Something about an answer that its reader should know. `code` names the kind, for programs."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(code, message)
        self.code, self.message = code, message

    def __str__(self) -> str:
        return self.message


class NoticeText(str):
    """A `Notice` as text, for `DataFrame.attrs`: pandas writes those as JSON, and fails on anything else."""

    code: str
    message: str

    @classmethod
    def of(cls, notice: Notice) -> Self:
        """The notice's message, with its `code` and `message` as attributes."""
        text = cls(notice.message)
        text.code, text.message = notice.code, notice.message
        return text


def announce(notices: Iterable[Notice]) -> None:
    """Raise each notice as a warning, at the line that called the public function."""
    for notice in notices:
        warnings.warn(notice, stacklevel=3)


def closest(name: str, known: Iterable[str], *, cutoff: float = 0.6) -> str | None:
    """The known name that `name` most resembles, ignoring letter case, if any is close."""
    by_folded = {option.casefold(): option for option in known}
    matches = get_close_matches(name.strip().casefold(), by_folded, n=1, cutoff=cutoff)
    return by_folded[matches[0]] if matches else None


def suggest(name: str, known: Iterable[str]) -> str:
    """The second sentence of an error about an unknown name.

    >>> suggest("tisue", ["tissue", "donor"])
    'Did you mean "tissue"?'
    """
    known = list(known)
    match = closest(name, known)
    return f'Did you mean "{match}"?' if match is not None else f"Choose from {quoted(known, most=12)}."
