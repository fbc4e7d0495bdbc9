"""Stored answers are compressed against phrases that most of them share, to a tenth of their size.

`answer_phrases.txt` is a few answers about synthetic patients. It is part of the stored format, so
it never changes: other phrases would need a file of their own, and a mark on the rows that use it.
"""

import threading
from importlib.resources import files

import zstandard

from hemacast.store.sealing import unseal

_PHRASES = zstandard.ZstdCompressionDict(
    (files(__package__) / "answer_phrases.txt").read_bytes(), zstandard.DICT_TYPE_RAWCONTENT
)


class _Codecs(threading.local):
    """Threads cannot share one."""

    def __init__(self) -> None:
        self.compress = zstandard.ZstdCompressor(-1, _PHRASES, write_checksum=True).compress
        self.decompress = zstandard.ZstdDecompressor(_PHRASES).decompress


_CODECS = _Codecs()


def pack_answer(answer: bytes) -> bytes:
    return _CODECS.compress(answer)


def open_answer(secret: bytes | None, stored: bytes) -> bytes:
    """A stored answer's JSON. Those from release 0.1.0 are not compressed."""
    plain = unseal(secret, stored)
    return _CODECS.decompress(plain) if plain.startswith(zstandard.FRAME_HEADER) else plain
