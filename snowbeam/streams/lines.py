"""Line files, however they were saved: gzip, CRLF, byte order marks and blank lines change nothing."""

import binascii
import codecs
import gzip
import io
import zlib
from collections.abc import Iterable, Iterator
from typing import BinaryIO, NamedTuple

import pybase64

from snowbeam.limits import MAX_PAYLOAD_BYTES
from snowbeam.streams.avro import is_avro, read_messages

MAX_LINE_BYTES = MAX_PAYLOAD_BYTES * 4 // 3 + 8
SHARE_BYTES = 64 * 2**20
DAMAGE = (OSError, EOFError, zlib.error)
"""What reading a damaged file raises."""

_CHUNK_BYTES = 2**17
_GZIP_MAGIC = b"\x1f\x8b"
# Its multiples spread evenly between 0 and 1, whatever rhythm a file has.
_GOLDEN_RATIO = (5**0.5 - 1) / 2


class Share(NamedTuple):
    """Whole lines of one file: the unit that a runner hands to a worker."""

    path: str
    start: int
    end: int
    portion: tuple[float, float] = (0, 1)
    """Each line's number gives it a place from 0 up to 1. The share has those whose place is in this range."""

    @property
    def size(self) -> float:
        return (self.end - self.start) * (self.portion[1] - self.portion[0])

    def own(self, batches: Iterable[list[bytes]]) -> Iterator[list[bytes]]:
        """Takes all lines or messages from `start` to `end`, and gives its portion."""
        (low, high), seen = self.portion, 0
        for batch in batches:
            if self.portion == (0, 1):
                yield batch
            else:
                yield [each for number, each in enumerate(batch, seen) if low <= number * _GOLDEN_RATIO % 1 < high]
            seen += len(batch)


def split_into_shares(path: str, file: BinaryIO, size: int, share_bytes: int = SHARE_BYTES) -> Iterator[Share]:
    start = 0
    if file.read(2) != _GZIP_MAGIC:
        for target in range(share_bytes, size, share_bytes):
            file.seek(target)
            if target > start and file.readline(MAX_LINE_BYTES).endswith(b"\n") and file.tell() < size:
                yield Share(path, start, start := file.tell())
    yield Share(path, start, size)


def read_records(file: BinaryIO, share: Share, *, payloads: bool) -> Iterator[list[bytes]]:
    """The messages of an Avro archive, or else the lines, which hold base64 if they are `payloads`."""
    if share.start == 0 and is_avro(file):
        return share.own(read_messages(file))
    return ([*map(payload_in, lines)] if payloads else lines for lines in read_lines(file, share))


def read_lines(file: BinaryIO, share: Share) -> Iterator[list[bytes]]:
    """Many lines at a time. Of an endless line only the start is kept, which is still over every limit."""
    return share.own(_all_lines(file, share))


def _all_lines(file: BinaryIO, share: Share) -> Iterator[list[bytes]]:
    tail = b""
    for chunk in _chunks(file, share):
        lines = io.BytesIO(chunk.replace(b"\r", b"\n")).readlines()
        rest = b"" if lines[-1].endswith(b"\n") else lines.pop()
        if lines:
            lines[0], tail = _continued(tail, lines[0]), b""
        tail = _continued(tail, rest)
        yield _tidied(lines)
    yield _tidied([tail])


def payload_in(line: bytes) -> bytes:
    """A line that is not base64 is passed on as it is, and so becomes a bad row that holds it."""
    try:
        return pybase64.b64decode(line.strip(), None, True)
    except binascii.Error:
        return line


def _continued(start: bytes, more: bytes) -> bytes:
    return start if len(start) > MAX_LINE_BYTES else start + more


def _tidied(lines: list[bytes]) -> list[bytes]:
    return [
        text
        for line in lines
        if (text := line.removeprefix(codecs.BOM_UTF8).removesuffix(b"\n")) and not text.isspace()
    ]


def _chunks(file: BinaryIO, share: Share) -> Iterator[bytes]:
    is_gzip = share.start == 0 and file.read(2) == _GZIP_MAGIC
    file.seek(share.start)
    if is_gzip:
        with gzip.GzipFile(fileobj=file) as unzipped:
            # read1 hands over what it has before it raises for a file that was cut short.
            yield from iter(lambda: unzipped.read1(_CHUNK_BYTES), b"")
        return
    remaining = share.end - share.start
    while remaining and (chunk := file.read(min(_CHUNK_BYTES, remaining))):
        remaining -= len(chunk)
        yield chunk
