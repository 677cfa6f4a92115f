"""Events and bad rows, as Micro's API spells them."""

from datetime import datetime
from typing import NamedTuple
from urllib.parse import parse_qsl

import msgspec

from snowbeam.badrows.evidence import Evidence, iso_time
from snowbeam.badrows.reading import first_cause
from snowbeam.badrows.row import BadRow
from snowbeam.enrich.enricher import Enricher
from snowbeam.enrich.intake import drafts_in
from snowbeam.errors import Unavailable
from snowbeam.event.columns import COLUMNS, Kind
from snowbeam.event.event import Event
from snowbeam.event.text import to_millis
from snowbeam.jsontext import Json, JsonObject, parse
from snowbeam.payload.payload import Payload
from snowbeam.recovery.advice import advise

_encode = msgspec.json.Encoder(decimal_format="number").encode
_JSON_COLUMNS = [name for name, column in COLUMNS.items() if column.kind is Kind.JSON]


class Record(NamedTuple):
    is_good: bool
    traits: JsonObject
    """What a request may filter by."""
    json: bytes


def records_of(raw: bytes, enricher: Enricher) -> list[Record]:
    """What privacy keeps out of a bad row, it keeps out of the raw event too. Raises Unavailable."""
    [[opened]] = enricher.open([raw])
    [account] = enricher.finish([opened])
    if isinstance(account, Unavailable):
        raise account
    drafts = {draft.event.key: draft for draft in drafts_in(opened)}
    records = []
    for outcome in account:
        if isinstance(outcome, (Event, BadRow)):
            draft = drafts.get(outcome.key)
            evidence = draft.source.evidence(outcome.key, draft.sent).under(enricher.privacy) if draft else None
            records.append(_good(outcome, evidence) if isinstance(outcome, Event) else bad_record(outcome, evidence))
    return records


def bad_record(row: BadRow, evidence: Evidence | None = None) -> Record:
    payload = _collector_payload(evidence) if evidence else _payload_in(row)
    errors = [advise(row.kind, first_cause(row)).problem, row.to_json()]
    record = {"collectorPayload": payload, "rawEvent": evidence and _raw_event(evidence), "errors": errors}
    return Record(False, payload["api"] if payload else {}, _encode(record))


def _good(event: Event, evidence: Evidence | None) -> Record:
    columns, texts = {name: _shown(event[name]) for name in COLUMNS}, event.filled_columns()
    columns |= {name: parse(texts[name]) if name in texts else None for name in _JSON_COLUMNS}
    parts = [columns[f"event_{part}"] for part in ("vendor", "name", "format", "version")]
    schema = f"iglu:{'/'.join(parts)}" if all(parts) else None
    contexts = [entity["schema"] for entity in event.contexts]
    record = {"rawEvent": evidence and _raw_event(evidence), "event": columns, "eventType": columns["event"]}
    traits = {"event_type": columns["event"], "schema": schema, "contexts": contexts}
    return Record(True, traits, _encode(record | {"schema": schema, "contexts": contexts}))


def _shown(value: Json) -> Json:
    return iso_time(to_millis(value)) if isinstance(value, datetime) else value


def _raw_event(evidence: Evidence) -> JsonObject:
    return _request(evidence) | {"parameters": dict(evidence.parameters or {})}


def _collector_payload(evidence: Evidence) -> JsonObject:
    payload = evidence.payload or Payload()
    pairs = parse_qsl(payload.querystring or "", keep_blank_values=True)
    return _request(evidence) | {
        "querystring": [{"name": name, "value": value} for name, value in pairs],
        "body": payload.body.decode(errors="replace") if payload.body else None,
    }


def _payload_in(row: BadRow) -> JsonObject | None:
    """For a request of which no event was made."""
    if not isinstance(shown := row.data["payload"], dict):
        return None
    payload = Payload(
        collector=shown["collector"],
        encoding=shown["encoding"],
        ip_address=shown["ipAddress"],
        user_agent=shown["useragent"],
        referer_uri=shown["refererUri"],
        headers=shown["headers"],
        content_type=shown["contentType"],
        hostname=shown["hostname"],
        network_user_id=shown["networkUserId"],
    )
    evidence = Evidence(
        row.key, row.collected_millis, payload=payload, vendor=shown["vendor"], version=shown["version"]
    )
    return _request(evidence) | {"querystring": shown["querystring"], "body": shown["body"]}


def _request(evidence: Evidence) -> JsonObject:
    payload, millis = evidence.payload or Payload(), evidence.collected_millis
    return {
        "api": {"vendor": evidence.vendor, "version": evidence.version},
        "contentType": payload.content_type,
        "source": {"name": payload.collector, "encoding": payload.encoding, "hostname": payload.hostname},
        "context": {
            "timestamp": None if millis is None else iso_time(millis),
            "ipAddress": payload.ip_address,
            "useragent": payload.user_agent,
            "refererUri": payload.referer_uri,
            "headers": payload.headers or [],
            "userId": payload.network_user_id,
        },
    }
