"""Micro's routes, in front of the collector's."""

import asyncio
import functools
from collections.abc import Sequence
from typing import Annotated

import msgspec

from snowbeam.collector.bodies import BodyReader
from snowbeam.collector.commit import Sink
from snowbeam.collector.http import App, Receive, Refused, Request, Response, Scope, Send
from snowbeam.collector.settings import Settings
from snowbeam.config import Config
from snowbeam.enrich.enricher import Enricher
from snowbeam.enrichments.chain import build_chain
from snowbeam.errors import Unavailable
from snowbeam.iglu.resolver_file import resolver_for
from snowbeam.iglu.schema import Schema
from snowbeam.jsontext import JsonObject, encode
from snowbeam.micro.memory import Memory, Reader
from snowbeam.micro.records import Record, bad_record, records_of
from snowbeam.warehouse.lines import read_bad_row

_JSON = ((b"content-type", b"application/json"), (b"cache-control", b"no-store"))


class _Filter(msgspec.Struct):
    event_type: str | None = None
    schema: str | None = None
    contexts: list[str] | None = None
    vendor: str | None = None
    version: str | None = None
    limit: Annotated[int, msgspec.Meta(ge=0)] | None = None

    def admits(self, traits: JsonObject) -> bool:
        wanted = {name: getattr(self, name) for name in traits if name != "contexts"}
        has_contexts = "contexts" not in traits or {*(self.contexts or ())} <= {*traits["contexts"]}
        return has_contexts and all(value in (None, traits[name]) for name, value in wanted.items())


class Micro:
    """It enriches each request itself, so that a test can ask as soon as its tracker has been answered."""

    def __init__(self, config: Config, settings: Settings) -> None:
        """Raises ConfigError."""
        self._resolver, self._memory, self._settings = resolver_for(config), Memory(), settings
        self._records = functools.partial(records_of, enricher=Enricher(self._resolver, build_chain(config)))

    def watching(self, good: Sink, bad: Sink) -> tuple[Sink, Sink]:
        return _Watched(good, self._memory, self._records), _Watched(bad, self._memory, _from_bad_row)

    def in_front_of(self, collector: App) -> App:
        self._bodies = BodyReader(self._settings)  # It needs the running loop.

        async def app(scope: Scope, receive: Receive, send: Send) -> None:
            if not scope["path"].startswith("/micro/"):
                return await collector(scope, receive, send)
            try:
                status, body, headers = await self._respond(Request(scope), receive)
            except Refused as refusal:
                status, body, headers = refusal.response
            # Unlike the collector's answers these carry no CORS headers, so no page that a developer visits reads them.
            await send({"type": "http.response.start", "status": status, "headers": [*headers]})
            return await send({"type": "http.response.body", "body": body})

        return app

    async def _respond(self, request: Request, receive: Receive) -> Response:
        if request.method not in ("GET", "POST"):
            raise Refused(405, "use GET or POST", (b"allow", b"GET, POST"))
        match request.path.removeprefix("/micro/").removesuffix("/").split("/"):
            case ["all"]:
                records = await asyncio.wrap_future(self._memory.records())
                good = sum(record.is_good for record in records)
                body = encode({"total": len(records), "good": good, "bad": len(records) - good})
            case ["reset"]:
                await asyncio.wrap_future(self._memory.reset())
                body = encode({"total": 0, "good": 0, "bad": 0})
            case ["good" | "bad" as kind]:
                wanted = _filter_in(await self._bodies.read(request, receive) if request.method == "POST" else b"")
                records = await asyncio.wrap_future(self._memory.records())
                found = [
                    each.json for each in records if each.is_good == (kind == "good") and wanted.admits(each.traits)
                ]
                body = b"[%b]" % b",".join(found[: wanted.limit])
            case ["iglu", *path]:
                body = await asyncio.to_thread(self._schema, f"iglu:{'/'.join(path)}")
            case _:
                raise Refused(404, "Micro has /micro/all, good, bad, reset and iglu/VENDOR/NAME/jsonschema/VERSION")
        return Response(200, body, _JSON)

    def _schema(self, uri: str) -> bytes:
        try:
            schema = self._resolver.lookup(uri)
        except Unavailable:
            raise Refused(503, "a registry does not answer") from None
        if not isinstance(schema, Schema):
            raise Refused(404, "no registry has this schema")
        return encode(schema.document)


class _Watched:
    def __init__(self, sink: Sink, memory: Memory, read: Reader) -> None:
        self._sink, self._memory, self._read = sink, memory, read

    def publish(self, messages: Sequence[bytes]) -> None:
        self._sink.publish(messages)
        self._memory.add(messages, self._read)

    def check(self) -> None:
        self._sink.check()


def _from_bad_row(line: bytes) -> list[Record]:
    return [bad_record(row)] if (row := read_bad_row(line)) else []


def _filter_in(body: bytes) -> _Filter:
    try:
        return msgspec.json.decode(body, type=_Filter) if body.strip() else _Filter()
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise Refused(400, f"the filter is wrong: {error}") from None
