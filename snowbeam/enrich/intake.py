"""Opens raw payloads, and starts a draft for each event in them."""

import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import msgspec

from snowbeam.adapters import objectiv, remote
from snowbeam.adapters.batch_size import check_batch_size
from snowbeam.adapters.request import Backdated, Parameters, Repeated, Request
from snowbeam.adapters.routes import Route, Routes
from snowbeam.badrows.build import bad_row, oversized, unexpected
from snowbeam.badrows.evidence import Evidence
from snowbeam.badrows.failure import Failure, Rejected
from snowbeam.badrows.row import BadKind, BadRow
from snowbeam.enrich.draft import Draft, Source
from snowbeam.enrich.outcomes import Dropped
from snowbeam.enrichments.chain import Chain
from snowbeam.errors import Unavailable
from snowbeam.event import keys, text
from snowbeam.event.columns import INDEX
from snowbeam.event.event import Event
from snowbeam.iglu.resolver import Resolver
from snowbeam.limits import MAX_PAYLOAD_BYTES
from snowbeam.payload import thrift
from snowbeam.payload.address import client_address
from snowbeam.payload.payload import Payload
from snowbeam.payload.query import InvalidQuery, parse_query
from snowbeam.version import VERSION

type Opened = list[Draft | BadRow] | Unavailable

_SMALL_BATCH = 4
_BATCH_WEIGHT, _PARAMETERS_FOR_AN_EVENT = 4096, 50
_HEAVY = 64
"""The weight of an event that a user's code or service takes part in, which may be slow, or add a megabyte to it."""
_NEW_EVENT = Event.of({"v_etl": f"snowbeam-{VERSION}"}).texts
_KEY, _EVENT_ID, _COLLECTOR_TIME, _ETL_TIME = (
    INDEX[name] for name in ("etl_tags", "event_id", "collector_tstamp", "etl_tstamp")
)
_FROM_REQUEST = [
    (name, INDEX[name], text.SURELY_FITS[name])
    for name in ("v_collector", "useragent", "network_userid", "user_ipaddress")
]
_LATER: Any = None


class _Arrival(msgspec.Struct, gc=False):
    """One payload on its way through the stages, each of which fills in more."""

    raw: bytes
    digest: str
    texts: list[str]
    """The columns that all its events start with."""
    weight: int
    """How much of a batch it fills."""
    payload: Payload = _LATER
    millis: int = _LATER
    route: Route = _LATER
    query: Parameters = _LATER
    adapted: Sequence[Parameters | Rejected] = _LATER
    overlong: tuple[str, ...] = ()
    opened: Opened = _LATER
    """An early stage sets it to end the way."""


class Intake:
    def __init__(self, resolver: Resolver, chain: Chain) -> None:
        self._resolver, self._privacy = resolver, chain.privacy
        self._routes = Routes(remote.configured(chain.remote_adapters) if chain.remote_adapters else {})
        self.event_weight = _HEAVY if chain.custom_steps else 1

    def open(self, payloads: Sequence[bytes]) -> Iterator[list[Opened]]:
        """What each holds, a batch at a time. Like the steps that follow, it takes one stage over all of a batch."""
        blank = _NEW_EVENT.copy()
        blank[_ETL_TIME] = text.format_millis(time.time_ns() // 1_000_000)
        waiting = deque([_Arrival(raw, keys.digest(raw), blank, self.event_weight) for raw in payloads])
        self._advance(waiting, self._decode)
        self._advance(waiting, self._find_route)
        while waiting:
            batch = self._adapt_a_batch(waiting)
            self._advance(batch, _read_request)
            self._advance(batch, self._start_drafts)
            yield [arrival.opened for arrival in batch]

    def _adapt_a_batch(self, waiting: deque[_Arrival]) -> list[_Arrival]:
        """A few bytes may stand for many events, so a payload's weight is known only once it has been adapted."""
        batch, room = [], _BATCH_WEIGHT
        while waiting and room > 0:
            batch.append(arrival := waiting.popleft())
            self._advance((arrival,), self._adapt)
            room -= arrival.weight
        return batch

    def _advance(self, arrivals: Iterable[_Arrival], stage: Callable[[_Arrival], None]) -> None:
        for arrival in arrivals:
            if arrival.opened is None:
                try:
                    stage(arrival)
                except Unavailable as outage:
                    arrival.opened = outage.with_traceback(None)
                except Exception as error:  # noqa: BLE001 - Dataflow would retry the payload for ever.
                    arrival.opened = [self._unopened(arrival, error)]

    def _decode(self, arrival: _Arrival) -> None:
        if (size := len(arrival.raw)) > MAX_PAYLOAD_BYTES:
            evidence = Evidence(keys.key_at(arrival.digest), raw=arrival.raw)
            arrival.opened = [oversized("raw payload", size, MAX_PAYLOAD_BYTES, evidence, self._privacy)]
            return
        payload = arrival.payload = thrift.decode(arrival.raw)
        if payload.timestamp is None or not text.EARLIEST_MILLIS <= payload.timestamp <= text.LATEST_MILLIS:
            raise thrift.InvalidPayload("the Thrift record has no collector time within the years 1 to 9999")
        arrival.millis = payload.timestamp

    def _find_route(self, arrival: _Arrival) -> None:
        payload = arrival.payload
        arrival.route = self._routes.route_for(payload.path)
        if arrival.route.is_users:
            arrival.weight = _HEAVY
        if payload.collector == objectiv.COLLECTOR:
            arrival.query, arrival.route = {}, arrival.route._replace(adapter=objectiv.adapt)
        else:
            arrival.query = parse_query(payload.querystring) if payload.querystring else {}

    def _adapt(self, arrival: _Arrival) -> None:
        try:
            arrival.adapted = arrival.route.adapter(request := Request(arrival.payload, arrival.query, self._resolver))
            if (events := len(arrival.adapted)) > 1:
                if events > _SMALL_BATCH:
                    check_batch_size(events, request)
                # Each event gets a copy of the query's parameters.
                arrival.weight *= events * (1 + len(arrival.query) // _PARAMETERS_FOR_AN_EVENT)
        except Rejected as rejection:
            arrival.adapted = [rejection.with_traceback(None)]

    def _start_drafts(self, arrival: _Arrival) -> None:
        route, adapted = arrival.route, arrival.adapted
        source = Source(arrival.raw, arrival.payload, arrival.millis, route.vendor, route.version)
        size = len(arrival.raw) // (len(adapted) or 1)
        drafts: list[Draft | BadRow] = []
        for parameters in adapted:
            key = keys.key_at(arrival.digest, len(drafts))
            if isinstance(parameters, Rejected):
                drafts.append(self._unadapted(parameters, route, source.evidence(key, arrival.query)))
                continue
            texts = arrival.texts if len(adapted) == 1 else arrival.texts.copy()
            texts[_KEY] = key
            if "eid" not in parameters:
                texts[_EVENT_ID] = keys.derived_id(key)
            draft = Draft(Event(texts, [], None, [], size), source, parameters, None, None, arrival.overlong, {}, [])
            drafts.append(draft)
            if type(parameters) is Repeated:
                draft.verdict = Dropped(key)
            elif type(parameters) is Backdated:
                draft.source = msgspec.structs.replace(source, collected_millis=parameters.collected_millis)
                texts[_COLLECTOR_TIME] = text.format_millis(parameters.collected_millis)
        arrival.opened = drafts

    def _unadapted(self, rejection: Rejected, route: Route, evidence: Evidence) -> BadRow:
        if rejection.part is not None and evidence.payload:
            evidence = replace(evidence, payload=msgspec.structs.replace(evidence.payload, body=rejection.part))
        return bad_row(route.bad_kind, rejection.failures, evidence, self._privacy)

    def _unopened(self, arrival: _Arrival, error: Exception) -> BadRow:
        kind = BadKind.COLLECTOR_PAYLOAD_FORMAT_VIOLATION
        match error:
            case thrift.InvalidPayload():
                failures = [Failure("thrift", str(error))]
            case InvalidQuery():
                failures = [Failure("querystring", str(error), field="querystring")]
            case Rejected():
                failures = [*error.failures]
            case _:
                kind, failures = BadKind.GENERIC_ERROR, unexpected(error)
        evidence = Evidence(keys.key_at(arrival.digest), arrival.millis, arrival.raw)
        return bad_row(kind, failures, evidence, self._privacy)


def drafts_in(opened: Opened) -> list[Draft]:
    return [each for each in opened if isinstance(each, Draft)] if isinstance(opened, list) else []


def _read_request(arrival: _Arrival) -> None:
    payload = arrival.payload
    texts = arrival.texts = arrival.texts.copy()
    texts[_COLLECTOR_TIME] = text.format_millis(arrival.millis)
    values = (payload.collector, payload.user_agent, payload.network_user_id, client_address(payload))
    for (name, index, surely_fits), value in zip(_FROM_REQUEST, values):  # noqa: B905 - Keywords slow zip down.
        if value:
            texts[index] = value if value.isprintable() else text.clean(value)
            if len(texts[index]) > surely_fits:
                arrival.overlong += (name,)
