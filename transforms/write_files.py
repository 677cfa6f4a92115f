"""A folder of line files as a sink."""

import hashlib
import io
import re
from functools import partial
from pathlib import Path
from typing import Any

import apache_beam as beam
from apache_beam.io.filesystem import CompressionTypes
from apache_beam.io.filesystems import FileSystems
from apache_beam.pvalue import PCollection, PDone

from snowbeam import BadRow, ConfigError, Event, Unavailable, retrying
from snowbeam.cloud import google_cloud
from snowbeam.event.text import format_millis
from snowbeam.storage import disk
from snowbeam.storage.uris import path_of
from transforms.environment import prepare_file_system, sink_policy

_FILE_BYTES = 16 * 2**20


class WriteLines(beam.PTransform[PCollection[Any], PDone]):
    """Events as enriched TSV, or bad rows as JSON.

    A file appears whole or not at all. It is named after its keys, so a repeated job replaces its own files.
    """

    def __init__(self, folder: str | Path, *, private: bool = False) -> None:
        """With `private`, only their owner may read local files."""
        super().__init__()
        self._folder, self._private = str(folder), private

    def expand(self, outcomes: PCollection[Any]) -> PDone:
        outcomes | "Write" >> beam.ParDo(
            _WriteFn(_prepared(self._folder), self._private, sink_policy(outcomes.pipeline))
        )
        return PDone(outcomes.pipeline)


def _prepared(folder: str) -> Path | str:
    path = path_of(folder)
    try:
        if path is None:
            prepare_file_system(folder)
            FileSystems.get_filesystem(folder)
            return folder.rstrip("/")
        path.mkdir(parents=True, exist_ok=True)
    except (OSError, ValueError) as error:
        raise ConfigError(f"{folder}: {getattr(error, 'strerror', error)}. Name a writable folder.") from None
    return path.absolute()


class _WriteFn(beam.DoFn):
    def __init__(self, folder: Path | str, private: bool, retry: retrying.Policy) -> None:
        self._folder, self._private, self._retry = folder, private, retry

    def start_bundle(self) -> None:
        self._buffer = io.BytesIO()
        self._keys: list[str] = []

    def process(self, outcome: Event | BadRow) -> None:
        keys, buffer = self._keys, self._buffer
        if not keys:
            self._first = outcome
        keys.append(outcome.key)
        buffer.write(outcome.to_line())
        buffer.write(b"\n")
        if buffer.tell() >= _FILE_BYTES:
            self.finish_bundle()

    def finish_bundle(self) -> None:
        if self._keys:
            # The buffer is rewound rather than replaced: fresh memory costs a page fault every few events.
            with self._buffer.getbuffer()[: self._buffer.tell()] as content:
                self._retry(partial(self._write, _file_name(self._first, self._keys), content))
            self._buffer.seek(0)
            self._keys = []

    def _write(self, name: str, content: memoryview) -> None:
        try:
            if isinstance(self._folder, Path):
                disk.write_atomically(self._folder / name, content, private=self._private)
            else:
                path = f"{self._folder}/{name}"
                with FileSystems.create(path, compression_type=CompressionTypes.UNCOMPRESSED) as file:
                    file.write(content)
        except OSError as error:
            raise Unavailable(f"cannot write to {self._folder}: {error.strerror or error}") from error
        except google_cloud.service_errors() as error:
            raise google_cloud.outage(error, "write to", str(self._folder), "roles/storage.objectUser") from None


def _file_name(first: Event | BadRow, keys: list[str]) -> str:
    """Names sort by time, which keeps a later load's lookups narrow."""
    if isinstance(first, Event):
        moment, suffix = first.columns["collector_tstamp"], "tsv"
    else:
        moment, suffix = format_millis(first.collected_millis or 0), "jsonl"
    return f"{re.sub(r'\D', '', moment)}-{hashlib.sha256(''.join(keys).encode()).hexdigest()[:24]}.{suffix}"
