"""Snowplow's tracker protocol: one event in a query string, or a batch in a JSON body."""

from collections.abc import Sequence

import msgspec

from snowbeam import jsontext
from snowbeam.adapters.batch_size import check_batch_size
from snowbeam.adapters.request import Parameters, Request
from snowbeam.badrows.failure import Failure, Rejected
from snowbeam.event.entity import SNOWPLOW
from snowbeam.iglu.schema import Schema
from snowbeam.iglu.validation import envelope_schema
from snowbeam.jsontext import Json

PAYLOAD_DATA = f"iglu:{SNOWPLOW}/payload_data/jsonschema/1-0-4"
_FAMILY = PAYLOAD_DATA[:-1]


def from_query(request: Request) -> list[Parameters]:
    if not request.query:
        raise Rejected(Failure("empty", "must hold the event's parameters", field="querystring"))
    return [request.query]


def from_body_or_query(request: Request) -> Sequence[Parameters | Rejected]:
    payload = request.payload
    if not payload.body and not payload.content_type:
        return from_query(request)
    if payload.media_type != "application/json":
        raise Rejected(Failure("content_type", "must be application/json", "contentType", value=payload.content_type))
    if not payload.body:
        raise Rejected(Failure("empty", "must not be empty when there is a content type", field="body"))
    events = _batch(payload.body, request)
    if not request.query:
        return events
    check_batch_size(len(events), request)
    return [event if isinstance(event, Rejected) else event | request.query for event in events]


def _batch(body: bytes, request: Request) -> list[Parameters | Rejected]:
    try:
        envelope = jsontext.parse(body)
        schema = envelope_schema(request.resolver.recent(), envelope, _FAMILY, "body")
        if isinstance(schema, Schema) and schema.is_valid(events := envelope["data"]):
            valid: list[Parameters | Rejected] = events
            return valid
        if isinstance(schema, Schema) and isinstance(events, list):
            check_batch_size(len(events), request)
        # From here on the body is walked and quoted, which deep nesting would not survive.
        jsontext.parse_shallow(body)
    except jsontext.InvalidJson as error:
        raise Rejected(Failure("json", f"is not JSON: {error}", field="body")) from None
    if isinstance(schema, Failure):
        raise Rejected(schema)
    if not isinstance(events, list) or not events:
        raise Rejected(*schema.failures(events))
    return [_checked_alone(event, schema) for event in events]


def _checked_alone(event: Json, schema: Schema) -> Parameters | Rejected:
    if schema.is_valid([event]):
        parameters: Parameters = event
        return parameters
    failures = [msgspec.structs.replace(each, field=each.field.removeprefix("/0")) for each in schema.failures([event])]
    return Rejected(*failures, part=jsontext.encode({"schema": schema.uri, "data": [event]}))
