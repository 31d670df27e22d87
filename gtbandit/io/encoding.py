"""Bytes in UTF-8, Windows-1252 or both, as UTF-8. Files joined with `cat` can differ in their encoding."""

import codecs
from typing import Any


def as_utf8(raw: bytes | bytearray) -> bytes | bytearray:
    """The same text in UTF-8 throughout."""
    return raw if raw.isascii() else raw.decode(errors="gtbandit.cp1252").encode()


def _as_windows(error: Any) -> tuple[str, int]:
    return error.object[error.start : error.end].decode("cp1252", "backslashreplace"), error.end


codecs.register_error("gtbandit.cp1252", _as_windows)
