"""Decodes a request's body. Each function raises Rejected."""

import re
from collections.abc import Callable, Mapping

from snowbeam import jsontext
from snowbeam.adapters.request import Parameters, Request
from snowbeam.badrows.failure import Failure, Rejected
from snowbeam.jsontext import Json, JsonObject
from snowbeam.limits import MAX_EVENTS_PER_PAYLOAD, MAX_JSON_DEPTH, MAX_QUERY_PARAMETERS
from snowbeam.memo import Memo
from snowbeam.payload.query import InvalidQuery, parse_query

JSON, FORM, MULTIPART = "application/json", "application/x-www-form-urlencoded", "multipart/form-data"
ANY_TYPE = "*"

MAX_FORM_DEPTH = 16
# Far above an event's own limit, so that one event that breaks that does not cost the rest of its batch.
MAX_BODY_DEPTH = 3 * MAX_JSON_DEPTH

_NESTED_NAME = re.compile(r"[^\[\]]++(?:\[[^\[\]]++\])++").fullmatch

type Readers[T] = Mapping[str, Callable[[Request], T]]
"""By media type. The empty one stands for a request that has none."""


def read[T](request: Request, readers: Readers[T]) -> T:
    reader = readers.get(request.payload.media_type) or readers.get(ANY_TYPE)
    if reader is None:
        wanted = " or ".join(filter(None, readers))
        raise Rejected(Failure("content_type", f"must be {wanted}", "contentType", value=request.payload.content_type))
    return reader(request)


def text(request: Request) -> str:
    return _content(request).decode("utf-8-sig", "replace")


def json(request: Request) -> Json:
    return json_in(_content(request), "body")


def json_in(content: str | bytes, field: str) -> Json:
    try:
        return jsontext.parse_shallow(content, MAX_BODY_DEPTH)
    except jsontext.InvalidJson as error:
        raise Rejected(Failure("json", f"is not JSON: {error}", field)) from None


def lines(request: Request) -> list[str]:
    """Those that are not blank."""
    return batch([line.strip(" ") for line in text(request).replace("\r", "\n").split("\n") if line.strip()])


def form(request: Request) -> Parameters:
    return form_in(text(request))


def form_in(content: str) -> Parameters:
    try:
        return parse_query(content.strip())
    except InvalidQuery as error:
        raise Rejected(Failure("form", str(error).replace("query string", "form"), "body")) from None


def json_field(name: str) -> Callable[[Request], Json]:
    """A reader of the JSON in one field of a form."""
    return lambda request: json_in(required(form(request), name), name)


def multipart_form(request: Request) -> Parameters:
    """Attached files are left out: no schema has a place for them."""
    import multipart  # type: ignore[import-untyped]

    content = _content(request)
    boundary = multipart.parse_options_header(request.payload.content_type or "")[1].get("boundary", "").encode()
    # Snowplow's collector stores the content type in lower case, and the boundary with it.
    start = content.lower().find(b"--" + boundary.lower())
    if not boundary or start < 0:
        raise Rejected(Failure("multipart", "must have the boundary that the content type names", "body"))
    boundary = content[start + 2 :][: len(boundary)]
    fields: dict[str, bytearray] = {}
    try:
        with multipart.PushMultipartParser(boundary, max_segment_count=MAX_QUERY_PARAMETERS) as parser:
            for piece in parser.parse(content):
                if isinstance(piece, multipart.MultipartSegment):
                    value = bytearray()
                    if piece.filename is None:
                        fields[piece.name or ""] = value
                elif piece:
                    value += piece
    except multipart.ParserLimitReached:
        message = f"must have at most {MAX_QUERY_PARAMETERS} parts, each with at most 8 headers of 4 KB"
        raise Rejected(Failure("size", message, "body")) from None
    except multipart.MultipartError:
        raise Rejected(Failure("multipart", f"is cut short, or is not {MULTIPART}", "body")) from None
    return {name: value.decode(errors="replace") for name, value in fields.items()}


FORMS: Readers[Parameters] = {FORM: form, MULTIPART: multipart_form}


def nested(fields: Parameters) -> JsonObject:
    """`a[b][c]=1` becomes {"a": {"b": {"c": "1"}}}."""
    root: JsonObject = {}
    for name, value in fields.items():
        path, last = _STEPS[name]
        parent: Json = root
        for step in path:
            if isinstance(parent, dict):
                parent = parent.setdefault(step, {})
        if not isinstance(parent, dict) or last in parent:
            raise Rejected(Failure("form", "must not give one name both a value and fields", "body", value=name))
        parent[last] = value
    return root


def _steps(name: str) -> tuple[list[str], str]:
    *path, last = name.replace("]", "").split("[") if _NESTED_NAME(name) else [name]
    if len(path) >= MAX_FORM_DEPTH:
        raise Rejected(Failure("size", f"must nest names at most {MAX_FORM_DEPTH} deep", "body"))
    return path, last


_STEPS = Memo(_steps, 1024)


def batch(events: Json, field: str = "body") -> list[Json]:
    """An object stands for a batch of one."""
    if isinstance(events, dict):
        return [events]
    if not isinstance(events, list) or not events:
        raise Rejected(Failure("empty", "must hold an event, or an array of one or more", field))
    if len(events) > MAX_EVENTS_PER_PAYLOAD:
        raise Rejected(Failure("size", f"must hold at most {MAX_EVENTS_PER_PAYLOAD} events", field))
    return events


def required(fields: Json, name: str) -> Json:
    if not isinstance(fields, dict) or fields.get(name) in (None, ""):
        raise Rejected(Failure("required", "is missing or empty", name))
    return fields[name]


def _content(request: Request) -> bytes:
    if not request.payload.body:
        raise Rejected(Failure("empty", "must not be empty", "body"))
    return request.payload.body
