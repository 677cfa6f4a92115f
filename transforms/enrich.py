"""Raw payloads to events and bad rows."""

import logging
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import apache_beam as beam
from apache_beam.pvalue import PCollection, TaggedOutput
from apache_beam.utils.windowed_value import WindowedValue

from snowbeam import BadRow, Config, Event, Unavailable, retrying
from snowbeam.enrich.enricher import Account, enricher_for
from snowbeam.enrich.outcomes import PiiRecord
from transforms.counters import Tally, sample_latency
from transforms.environment import is_streaming, setting_up
from transforms.named_outputs import WithNamedOutputs

# About two thousand usual payloads. The longer a step runs, the more of what it looks up is in the processor's cache.
_BATCH_BYTES, _BYTES_FOR_EACH = 6_400_000, 1000

type _Waiting = list[tuple[WindowedValue, Unavailable]]

log = logging.getLogger("snowbeam.enrich")


class Enriched(NamedTuple):
    good: PCollection[Event]
    bad: PCollection[BadRow]
    waiting: PCollection[bytes]
    """Payloads that met an outage. Nothing else came of them: send them through again later.

    It stays empty in a streaming pipeline, where the step waits for the service.
    """
    pii: PCollection[Event]
    """The clear values behind the hashes. Empty unless `pii` is asked for and the PII file sets `emitEvent`."""


class EnrichPayloads(WithNamedOutputs[bytes, Enriched]):
    """Validates and enriches Thrift payloads, bounded or not. Retries give the same keys and event ids."""

    def __init__(self, config: Config | None = None, *, pii: bool = False) -> None:
        super().__init__()
        self._config, self._pii = config or Config(), pii

    def expand(self, payloads: PCollection[bytes]) -> Enriched:
        enricher_for(self._config)  # A wrong configuration stops the job here, before it reads anything.
        enrich = beam.ParDo(_EnrichFn(self._config, self._pii, is_streaming(payloads.pipeline))).with_output_types(
            Event, bad=BadRow, waiting=bytes, pii=Event
        )
        outputs = payloads | "Enrich" >> enrich.with_outputs("bad", "waiting", "pii", main="good")
        return Enriched(outputs.good, outputs.bad, outputs.waiting, outputs.pii)


class _EnrichFn(beam.DoFn):
    def __init__(self, config: Config, pii: bool, in_place: bool) -> None:
        self._config, self._pii, self._in_place = config, pii, in_place

    def start_bundle(self) -> None:
        with setting_up:
            self._enricher, self._tally = enricher_for(self._config), Tally()
        # A slow step must not keep the source waiting for long: that shows the progress, and sees a stop.
        self._batch_bytes = _BATCH_BYTES // self._enricher.event_weight
        self._pending: list[WindowedValue] = []
        self._pending_bytes = 0
        self._latest: Event | None = None

    def process(self, payload: bytes, windowed: Any = beam.DoFn.WindowedValueParam) -> Iterator[Any] | None:
        # Beam's own batches are bounded by count alone, and one payload may hold megabytes.
        self._pending.append(windowed)
        self._pending_bytes += len(payload) + _BYTES_FOR_EACH
        return self._outputs() if self._pending_bytes >= self._batch_bytes else None

    def finish_bundle(self) -> Iterator[Any]:
        yield from self._outputs()
        if self._latest:
            sample_latency(self._latest)
        self._tally.report()

    def _outputs(self) -> Iterator[Any]:
        pending, self._pending, self._pending_bytes = self._pending, [], 0
        sources = iter(pending)
        for opened in self._enricher.open([each.value for each in pending]):
            waiting: _Waiting = []
            yield from self._sorted(self._enricher.finish(opened, pii=self._pii), sources, waiting)
            if waiting:
                yield from self._wait(waiting)

    def _wait(self, waiting: _Waiting) -> Iterator[Any]:
        """In place it holds up the next batch too, so a failing service is asked about few events at a time."""
        self._tally["waiting"] += sum(outage.events for _, outage in waiting)
        pauses = retrying.pauses()
        while waiting and self._in_place:
            log.warning("%d payloads wait: %s", len(waiting), waiting[0][1])
            retrying.pause(next(pauses))
            sources, waiting = [source for source, _ in waiting], []
            accounts = self._enricher.account_for([each.value for each in sources], pii=self._pii)
            yield from self._sorted(accounts, iter(sources), waiting)
        yield from (TaggedOutput("waiting", source) for source, _ in waiting)

    def _sorted(
        self, accounts: Iterable[Account], sources: Iterator[WindowedValue], waiting: _Waiting
    ) -> Iterator[Any]:
        """Takes a source for each account, and adds to `waiting` those that met an outage."""
        good, latest = 0, self._latest
        for outcomes in accounts:
            source = next(sources)
            if not isinstance(outcomes, list):
                waiting.append((source, outcomes))
                continue
            for outcome in outcomes:
                if isinstance(outcome, Event):
                    good, latest = good + 1, outcome
                    yield source.with_value(outcome)
                elif isinstance(outcome, BadRow):
                    self._tally.bad_row(outcome)
                    yield TaggedOutput("bad", source.with_value(outcome))
                elif isinstance(outcome, PiiRecord):
                    yield TaggedOutput("pii", source.with_value(outcome.event))
                else:
                    self._tally["dropped"] += 1
        self._tally["good"] += good
        self._latest = latest
