"""Finds schemas among registries, and remembers the answers."""

import logging
import threading
from collections.abc import Sequence
from time import monotonic

import msgspec

from snowbeam.badrows.failure import Failure
from snowbeam.errors import Unavailable
from snowbeam.iglu.key import SchemaKey
from snowbeam.iglu.registry import Registry
from snowbeam.iglu.schema import InvalidSchema, Schema
from snowbeam.jsontext import JsonObject
from snowbeam.retrying import next_pause

DEFAULT_TTL_SECONDS = 600
MISSING_TTL_SECONDS, SLOW_MISSING_TTL_SECONDS = 5, 120
MIN_CACHE_SIZE = 5_000
_RECENT_SECONDS = 0.1
_MAX_LATE_LOOKUPS = 64

log = logging.getLogger(__name__)


class _Answer(msgspec.Struct, frozen=True):
    outcome: Schema | Failure | str
    """A string says why no registry could tell."""
    expires: float
    pause: float = 0.0
    extension: float = 0.0
    """How much longer than usual the next miss lasts, if it comes late too."""


class Schemas(dict[str, Schema | Failure]):
    """`schemas[uri]` is `resolver.lookup(uri)`, and costs no call for a schema that it has found before."""

    __slots__ = ("_resolver", "expires", "passed")

    def __init__(self, resolver: Resolver) -> None:
        self._resolver, self.expires = resolver, monotonic() + _RECENT_SECONDS
        self.passed: dict[int, object] = {}
        """Derived entities that were found valid, by id. Each is held, so that its id cannot pass to another."""

    def __missing__(self, uri: str) -> Schema | Failure:
        found = self._resolver.lookup(uri)
        if isinstance(found, Schema):
            self[uri] = found
        return found


class Resolver:
    """Safe to share between threads."""

    def __init__(
        self, registries: Sequence[Registry], ttl_seconds: float = DEFAULT_TTL_SECONDS, cache_size: int = MIN_CACHE_SIZE
    ) -> None:
        """Registries are asked in this order, those that name a schema's vendor first."""
        self._registries, self._ttl_seconds = registries, ttl_seconds
        self._cache_size = max(cache_size, MIN_CACHE_SIZE)
        # Apart, so that a flood of made-up names cannot push out real schemas.
        self._found: dict[str, _Answer] = {}
        self._not_found: dict[str, _Answer] = {}
        self._lock = threading.Lock()
        self._recent = Schemas(self)
        self.patience: float | None = None
        """If set, the seconds after which a registry counts as down for the caller, while the lookup goes on."""
        self._late: dict[str, threading.Thread] = {}

    def recent(self) -> Schemas:
        """For the events at hand: do not keep it."""
        if self._recent.expires < monotonic():
            self._recent = Schemas(self)
        return self._recent

    def lookup(self, uri: str) -> Schema | Failure:
        """The schema at `uri`, or why there is none. Raises Unavailable if a registry that may have it is down."""
        answer = self._found.get(uri) or self._not_found.get(uri)
        if answer is None or answer.expires < monotonic():
            key = SchemaKey.parse(uri)
            if key is None:
                return Failure("schema_uri", "must be iglu:vendor/name/format/1-0-0", field="/schema", value=uri)
            answer = self._refresh(key) if self.patience is None else self._refresh_aside(key, answer, self.patience)
        outcome = answer.outcome
        if isinstance(outcome, str):
            raise Unavailable(outcome)
        return outcome

    def _refresh(self, key: SchemaKey) -> _Answer:
        with self._lock:
            previous = self._found.get(key.uri) or self._not_found.get(key.uri)
            if previous and previous.expires >= monotonic():
                return previous
            return self._remember(key, self._ask(key, previous))

    def _refresh_aside(self, key: SchemaKey, previous: _Answer | None, patience: float) -> _Answer:
        def refresh() -> None:
            try:
                answer = self._ask(key, previous)
                if is_late and isinstance(answer.outcome, Failure):
                    answer = _prolonged(answer, previous)
                with self._lock:
                    self._remember(key, answer)
            finally:
                del self._late[key.uri]

        thread, is_late = None, False
        with self._lock:
            others = len(self._late)
            if key.uri not in self._late and others < _MAX_LATE_LOOKUPS:
                thread = self._late[key.uri] = threading.Thread(target=refresh, name="iglu lookup", daemon=True)
                thread.start()
        if thread:
            # Many schemas of one silent registry must not each cost the whole wait.
            thread.join(patience / (1 + others) ** 2)
            is_late = True
        answer = self._found.get(key.uri) or self._not_found.get(key.uri)
        if answer and (answer is not previous or isinstance(answer.outcome, Schema)):
            return answer
        return _Answer(f"{key.uri}: its registry has not answered yet", 0)

    def _remember(self, key: SchemaKey, answer: _Answer) -> _Answer:
        cache, other = (
            (self._found, self._not_found) if isinstance(answer.outcome, Schema) else (self._not_found, self._found)
        )
        cache.pop(key.uri, None)
        if len(cache) >= self._cache_size:
            del cache[next(iter(cache))]
        cache[key.uri] = answer
        other.pop(key.uri, None)
        return answer

    def _ask(self, key: SchemaKey, previous: _Answer | None) -> _Answer:
        known = previous.outcome if previous and isinstance(previous.outcome, Schema) else None
        pause = next_pause(previous.pause if previous else 0)
        outages: dict[str, Unavailable] = {}
        said_missing = set()
        try:
            for registry in sorted(self._registries, key=lambda each: not key.vendor.startswith(each.vendor_prefixes)):
                try:
                    document = registry.get(key)
                except Unavailable as outage:
                    outages[registry.content] = outage
                    document = known.document if known else registry.last_copy(key)
                    if document is None:
                        continue
                if document is not None:
                    schema = _compiled(key, document, known)
                    if outages:
                        return _Answer(schema, monotonic() + pause, pause)
                    return _Answer(schema, monotonic() + self._ttl_seconds)
                said_missing.add(registry.content)
        except InvalidSchema as error:
            failure = Failure("invalid_schema", f"the schema itself is invalid: {error}", schema=key.uri)
            return _Answer(failure, monotonic() + MISSING_TTL_SECONDS)
        if reasons := "; ".join(str(outage) for content, outage in outages.items() if content not in said_missing):
            if not (previous and previous.pause):
                log.warning("Events that need %s are waiting: %s", key.uri, reasons)
            return _Answer(f"{key.uri}: {reasons}", monotonic() + pause, pause)
        names = tuple(registry.name for registry in self._registries)
        failure = Failure("not_found", "no registry has this schema", schema=key.uri, registries=names)
        return _Answer(failure, monotonic() + MISSING_TTL_SECONDS)

    def is_skipped(self, key: SchemaKey, later: SchemaKey) -> bool:
        """Whether a registry that has the `later` version is known to lack this one. It works in an outage."""
        return any(registry.skipped(key, later) for registry in self._registries)


def _prolonged(miss: _Answer, previous: _Answer | None) -> _Answer:
    """A caller gets one late answer for each try. If it needs several misses, the first must outlast the others."""
    extension = previous.extension if previous else 0
    following = min(2 * extension + MISSING_TTL_SECONDS, SLOW_MISSING_TTL_SECONDS - MISSING_TTL_SECONDS)
    return _Answer(miss.outcome, miss.expires + extension, extension=following)


def _compiled(key: SchemaKey, document: JsonObject, known: Schema | None) -> Schema:
    """An unchanged schema stays the same object, so that what was derived from it stays cached."""
    return known if known and known.document == document else Schema(key, document)
