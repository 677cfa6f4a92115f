import gzip
import io
import random
import zlib
from unittest import mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

from snowbeam.streams import lines
from snowbeam.streams.lines import DAMAGE, Share

contents = st.builds(lambda piece, times: piece * times, st.binary(max_size=40), st.integers(0, 300))
LINES = b"".join(random.Random(number).randbytes(20).hex().encode() + b"\n" for number in range(20_000))


def unzipped(packed, chunk_bytes):
    with mock.patch.object(lines, "_CHUNK_BYTES", chunk_bytes):
        yield from lines._chunks(io.BytesIO(packed), Share("file", 0, len(packed)))


def until_damage(packed, chunk_bytes=2**17):
    chunks = []
    with pytest.raises(DAMAGE):
        chunks += unzipped(packed, chunk_bytes)
    return b"".join(chunks)


@given(st.lists(st.tuples(contents, st.integers(0, 9), st.integers(0, 3))), st.integers(1, 300))
def test_members_and_their_padding(members, chunk_bytes):
    packed = b"".join(gzip.compress(content, level) + bytes(zeros) for content, level, zeros in members)

    chunks = list(unzipped(packed, chunk_bytes))

    assert b"".join(chunks) == gzip.decompress(packed)
    assert all(0 < len(chunk) <= chunk_bytes for chunk in chunks)


@given(contents, st.integers(1, 300), st.data())
def test_a_file_that_is_cut_short_gives_all_that_it_holds(content, chunk_bytes, data):
    whole = gzip.compress(content)
    packed = whole[: data.draw(st.integers(2, len(whole) - 1))]  # Two bytes make it gzip.

    assert until_damage(packed, chunk_bytes) == zlib.decompressobj(31).decompress(packed)


def test_junk_after_the_end_costs_no_line():
    assert until_damage(gzip.compress(LINES) + b"junk") == LINES


def test_a_wrong_checksum_is_damage():
    found = until_damage(gzip.compress(LINES)[:-8] + bytes(8))

    assert found == LINES
