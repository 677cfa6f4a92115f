"""What the matrix times. Each job gets a new process, forked from one that has done the slow imports."""

import multiprocessing
import os
import time
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import batched, chain
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import apache_beam as beam

from snowbeam import Config, Enricher, Event
from snowbeam.streams.lines import payload_in
from tests.support.commands import snowbeam
from transforms import EnrichPayloads, ReadPayloads, WriteEvents, WriteFailedEvents

_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(
    [__name__, "deltalake", "psycopg", "pipelines.run", "pipelines.pull", "snowbeam.warehouse.bigquery.load"]
)


class Timed:
    """Runs `job`. Once the block has ended, holds its CPU seconds and its result."""

    def __init__(self, job: Callable[..., Any], *arguments: object, variables: dict[str, str] | None = None) -> None:
        self._answers, sender = _FORKS.Pipe(duplex=False)
        self.process = _FORKS.Process(target=_time, args=(sender, variables or {}, job, arguments))
        with sender:
            self.process.start()

    def __enter__(self) -> Timed:
        return self

    def __exit__(self, error: object, *_: object) -> None:
        if error:
            self.process.kill()
        else:
            self.seconds, self.result = self._answers.recv()
        self.process.join()


def _time(sender: Connection, variables: dict[str, str], job: Callable[..., Any], arguments: tuple) -> None:
    os.environ.update(variables)
    result = job(*arguments)
    sender.send((time.process_time(), result))


def command(*arguments: object) -> None:
    code, _, errors = snowbeam(*arguments)
    assert code == 0, errors


def process(raw: Path, config: dict[str, Path]) -> tuple[int, int]:
    return _tally(map(Enricher.from_files(**config).process, _payloads(raw)))


def process_many(raw: Path, config: dict[str, Path]) -> tuple[int, int]:
    batches = batched(_payloads(raw), 1000, strict=False)
    return _tally(chain.from_iterable(map(Enricher.from_files(**config).process_many, batches)))


def own_pipeline(raw: Path, files: dict[str, Path], warehouse: Path) -> None:
    config = Config.from_files(**files)
    with beam.Pipeline(runner="FnApiRunner") as pipeline:
        enriched = pipeline | ReadPayloads(str(raw)) | EnrichPayloads(config)
        enriched.good | beam.Filter(lambda event: event["app_id"] == "shop") | WriteEvents(warehouse, config)
        enriched.bad | WriteFailedEvents(warehouse)


def _payloads(raw: Path) -> Iterator[bytes]:
    with raw.open("rb") as lines:
        yield from map(payload_in, lines)


def _tally(outcomes: Iterator[list]) -> tuple[int, int]:
    is_good = Counter(isinstance(outcome, Event) for outcome in chain.from_iterable(outcomes))
    return is_good[True], is_good[False]
