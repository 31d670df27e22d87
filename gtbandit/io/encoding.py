"""Bytes in UTF-8, Windows-1252 or both, as UTF-8."""

import re
from functools import lru_cache

ENCODINGS = ["utf_8", "cp1252", "latin_1"]  # The first that fits is used.


def as_utf8(raw: bytes | bytearray) -> bytes | bytearray:
    """Each accent is decoded on its own, since files joined with `cat` can differ in their encoding."""
    if raw.isascii() or len(raw.decode(errors="ignore").encode()) == len(raw):
        return raw
    return re.sub(rb"[\x80-\xff]+", lambda found: _recoded(found[0]), bytes(raw))


@lru_cache(1_000)
def _recoded(raw: bytes) -> bytes:
    from charset_normalizer import from_bytes

    fitting = from_bytes(raw, cp_isolation=ENCODINGS, threshold=10, preemptive_behaviour=False)
    return str(min(fitting, key=lambda match: ENCODINGS.index(match.encoding))).encode()
