"""gzip, read with zlib-ng, which saves a quarter of the time.

Its own file class drops what it has already unpacked when it meets damage, and those lines would be lost.
"""

from collections.abc import Iterator
from typing import BinaryIO, cast

from zlib_ng import zlib_ng

GZIP_MAGIC = b"\x1f\x8b"
GzipError = cast("type[Exception]", zlib_ng.error)  # Its stub calls the class an instance.

_WITH_GZIP_HEADER = 16 + zlib_ng.MAX_WBITS
_PACKED_BYTES = 2**14


def unzipped(file: BinaryIO, chunk_bytes: int) -> Iterator[bytes]:
    """A file may hold several members, with zeros after each. Raises GzipError, or EOFError if it is cut short."""
    member = None
    while packed := file.read(_PACKED_BYTES):
        while packed := packed if member else packed.lstrip(b"\0"):
            member = member or zlib_ng.decompressobj(_WITH_GZIP_HEADER)
            if chunk := member.decompress(packed, chunk_bytes):
                yield chunk
            packed, member = (member.unused_data, None) if member.eof else (member.unconsumed_tail, member)
    if member:
        if rest := member.flush():
            yield rest
        raise EOFError("the gzip file is cut short")
