"""Line files as a source. Beam's own text source costs more for each line than enriching's JSON does."""

import glob
import logging
import os
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import BinaryIO

import apache_beam as beam
from apache_beam.io.filesystem import BeamIOError, CompressionTypes
from apache_beam.io.filesystems import FileSystems
from apache_beam.pvalue import PBegin, PCollection

from snowbeam import ConfigError, retrying
from snowbeam.progress import Progress
from snowbeam.storage.uris import path_of
from snowbeam.streams.avro import is_avro
from snowbeam.streams.lines import DAMAGE, SHARE_BYTES, Share, read_records, split_into_shares
from transforms.counters import Tally
from transforms.environment import prepare_file_system

_PROGRESS_SECONDS = 2

log = logging.getLogger("snowbeam.read")


class ReadLines(beam.PTransform[PBegin, PCollection[bytes]]):
    """The lines of files, folders and globs, or the messages of Pub/Sub's Avro archives.

    Raises ConfigError for a source that matches nothing.
    """

    _holds_payloads = False

    def __init__(self, *sources: str | Path) -> None:
        super().__init__()
        self._sources = [str(source) for source in sources]

    def expand(self, begin: PBegin) -> PCollection[bytes]:
        return ReadShares(find_shares(self._sources), payloads=self._holds_payloads).expand(begin)


class ReadPayloads(ReadLines):
    """The payloads of raw files, which hold one base64 Thrift payload a line, or of Pub/Sub's Avro archives."""

    _holds_payloads = True


class ReadShares(beam.PTransform[PBegin, PCollection[bytes]]):
    """The lines, or the payloads, of what `find_shares` found, or of a worker's part of it."""

    def __init__(self, shares: Sequence[Share], *, payloads: bool) -> None:
        super().__init__()
        self._shares, self._payloads = shares, payloads

    def expand(self, begin: PBegin) -> PCollection[bytes]:
        total_bytes = sum(share.size for share in self._shares)
        read = beam.ParDo(_ReadFn(total_bytes, self._payloads)).with_output_types(bytes)
        lines: PCollection[bytes] = begin | "Files" >> beam.Create(self._shares) | "Read" >> read
        return lines


def find_shares(sources: Sequence[str], excluding: Sequence[str] = ()) -> list[Share]:
    """Delta tables, and the folders in `excluding`, are left out where a source merely contains them."""
    sizes: dict[str, int] = {}
    for source in sources:
        path = path_of(source)
        found = _remote_files(source) if path is None else _local_files(path)
        # An empty folder beside other input is normal: a clean run of enrich leaves its bad folder so.
        if not found and not (path and path.is_dir()):
            raise ConfigError(f"--input: nothing matches {source}. Name a file, a folder or a quoted glob.")
        sizes |= _without_outputs(found, source, excluding)
    if not sizes:
        raise ConfigError(f"--input: there are no files in {', '.join(sources)}.")
    return [share for path, size in sizes.items() for share in _shares(path, size)]


def _without_outputs(sizes: dict[str, int], source: str, excluding: Sequence[str]) -> dict[str, int]:
    """Otherwise `--input .` would read what the last run wrote."""
    tables = {_as_prefix(path.partition("/_delta_log/")[0]) for path in sizes if "/_delta_log/" in path}
    own = _as_prefix(source)
    sinks = [prefix for prefix in map(_as_prefix, excluding) if not own.startswith(prefix)]
    left_out = (*tables, *sinks)
    return {path: size for path, size in sizes.items() if not _as_prefix(path).startswith(left_out)}


def _as_prefix(location: str) -> str:
    path = path_of(location)
    return (location if path is None else os.path.abspath(path)).rstrip("/") + "/"  # noqa: PTH100


def _local_files(path: Path) -> dict[str, int]:
    if path.is_fifo() or path.is_char_device():
        raise ConfigError(f"--input: {path} is not a regular file. Save the lines to a file first.")
    # The glob module leaves out hidden files, such as those still being written. pathlib's would not.
    matches = [str(path)] if path.exists() else glob.glob(str(path.expanduser()), recursive=True)  # noqa: PTH207
    names = [name for match in matches for name in (match, *glob.glob(f"{glob.escape(match)}/**", recursive=True))]  # noqa: PTH207
    files = (Path(name).absolute() for name in sorted(names))
    return {str(file): file.stat().st_size for file in files if file.is_file()}


def _remote_files(source: str) -> dict[str, int]:
    prepare_file_system(source)
    try:
        matches = FileSystems.match([source, f"{source.rstrip('/')}/**"])
    except (BeamIOError, ValueError) as error:
        raise ConfigError(f"--input: {source} cannot be listed: {error}") from None
    files = sorted((file.path, file.size_in_bytes) for match in matches for file in match.metadata_list)
    return {path: size for path, size in files if size and not path.rpartition("/")[2].startswith(".")}


def _shares(path: str, size: int) -> list[Share]:
    if size <= SHARE_BYTES:
        return [Share(path, 0, size)]
    try:
        with open_file(path) as file:
            return [Share(path, 0, size)] if is_avro(file) else list(split_into_shares(path, file, size))
    except OSError as error:
        raise ConfigError(f"--input: {path}: {error.strerror}.") from None


def open_file(path: str) -> BinaryIO:
    file: BinaryIO = FileSystems.open(path, compression_type=CompressionTypes.UNCOMPRESSED)
    return file


class _ReadFn(beam.DoFn):
    def __init__(self, total_bytes: float, holds_payloads: bool) -> None:
        self._total_bytes, self._holds_payloads = total_bytes, holds_payloads

    def start_bundle(self) -> None:
        self._lines, self._bytes = 0, 0.0
        self._began = self._reported = time.monotonic()

    def process(self, share: Share) -> Iterator[bytes]:
        try:
            with open_file(share.path) as file:
                for lines in read_records(file, share, payloads=self._holds_payloads):
                    yield from lines
                    self._lines += len(lines)
                    retrying.pause(0)  # Raises if the job is stopping.
                    if time.monotonic() - self._reported > _PROGRESS_SECONDS:
                        self._show_progress(share.size * (file.tell() - share.start) / (share.end - share.start or 1))
        except DAMAGE as error:
            log.error("%s could not be read to its end: %s", share.path, error)
            Tally(damaged_files=1).report()
        self._bytes += share.size

    def finish_bundle(self) -> None:
        if self._reported > self._began:
            self._show_progress(0)

    def _show_progress(self, share_bytes: float) -> None:
        self._reported, done = time.monotonic(), (self._bytes + share_bytes) / (self._total_bytes or 1)
        Progress("{done:4.0%}  {lines:,} lines read", {"lines": self._lines}, done).show(log)
