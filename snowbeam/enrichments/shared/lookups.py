"""Asks a service about a batch of events at once, and about each distinct thing once."""

import contextlib
import logging
import math
import threading
import time
from abc import abstractmethod
from collections.abc import Callable, Hashable, MutableMapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Annotated

import cachetools
import msgspec

from snowbeam.badrows.build import unexpected
from snowbeam.badrows.failure import Failure, Rejected
from snowbeam.enrich.draft import Batched, Draft, Enrichment, Patch
from snowbeam.errors import Unavailable, Unreachable

log = logging.getLogger(__name__)

CONCURRENCY = 16
MAX_ANSWER_BYTES, _USUAL_ANSWER_BYTES = 2**20, 2**14
_PATIENCE_SECONDS, _LONGEST_PAUSE_SECONDS, _SECONDS_BETWEEN_WARNINGS = 180, 30, 60
SUSPECT_SECONDS, _SUSPECT_STRIKES, _MOST_SUSPECTS = 600, 5, 1000
_THREADS = "snowbeam-lookup"

# urllib3 logs the URL of a retry or a redirect, and a lookup's URL holds an event's values or an API key.
for _name in ("connection", "connectionpool", "poolmanager", "response", "util.retry"):
    logging.getLogger(f"urllib3.{_name}").addFilter(lambda record: not (record.threadName or "").startswith(_THREADS))


class Cache(msgspec.Struct):
    size: Annotated[int, msgspec.Meta(ge=0)]
    ttl: Annotated[float, msgspec.Meta(ge=0)]
    """As in Snowplow, 0 is for ever."""

    def expiry(self, _key: object, answer: object, now: float) -> float:
        # What is refused now, such as a user who has only just signed up, may soon exist.
        if isinstance(answer, Rejected):
            return now + (self.ttl / 10 or 60)
        return now + (self.ttl or math.inf)

    def room_for(self, answer: object) -> int:
        """A large answer counts as several, so that the cache is bounded in bytes too."""
        return min(1 + len(repr(answer)) // _USUAL_ANSWER_BYTES, self.size)


class Crashed(Unavailable):
    """The service failed in a way that the key itself may have caused."""


class Lookups[Key: Hashable, Answer]:
    """`ask` raises Rejected if the service refuses this key, and Unavailable if it would serve none.

    No message may quote the key.
    """

    def __init__(self, service: str, ask: Callable[[Key], Answer], cache: Cache, workers: int = CONCURRENCY) -> None:
        self._service, self._ask, self._keeps = service, ask, cache.size > 0
        self._cache: MutableMapping[Key, Answer | Rejected] = cachetools.TLRUCache(
            cache.size, cache.expiry, getsizeof=cache.room_for
        )
        # For a key that crashes the service: when it first and last did, and how often between answers to others.
        self._suspects: MutableMapping[Key, tuple[float, float, int]] = cachetools.LRUCache(_MOST_SUSPECTS)
        self._under_way: dict[Key, Future[Answer | Rejected | Unavailable]] = {}
        self._lock, self._pool = threading.Lock(), ThreadPoolExecutor(workers, _THREADS)
        self._answered_at = self._paused_until = self._quiet_until = float("-inf")
        self._settled = 0

    def answers(self, keys: set[Key]) -> dict[Key, Answer | Rejected | Unavailable]:
        answers: dict[Key, Answer | Rejected | Unavailable] = {}
        awaited = {}
        with self._lock:
            for key in keys:
                if (known := self._cache.get(key)) is not None:
                    answers[key] = known
                else:
                    awaited[key] = self._under_way.get(key) or self._pool.submit(self._settle, key)
            self._under_way |= awaited
        patience = _PATIENCE_SECONDS
        for key, future in awaited.items():
            try:
                answers[key] = self._result(future, patience)
            except TimeoutError:
                answers[key], patience = Unavailable(f"{self._service} hangs"), 0
        return answers

    def _result[T](self, future: Future[T], patience: float) -> T:
        """Time in a queue that moves is not counted: other threads' keys may stand before this one."""
        while True:
            was_queued, settled = not future.running(), self._settled
            try:
                return future.result(patience)
            except TimeoutError:
                if not was_queued or self._settled == settled:
                    raise

    def _settle(self, key: Key) -> Answer | Rejected | Unavailable:
        answer = self._attempt(key)
        with self._lock:
            if self._keeps and not isinstance(answer, Unavailable):
                self._cache[key] = answer
            del self._under_way[key]
            self._settled += 1
        return answer

    def _attempt(self, key: Key) -> Answer | Rejected | Unavailable:
        began = time.monotonic()
        if began < self._paused_until:
            return Unavailable(f"{self._service} did not answer a moment ago")
        answer: Answer | Rejected
        try:
            answer = self._ask(key)
        except Rejected as rejection:
            answer = Rejected(*rejection.failures)
        except Unavailable as outage:
            if isinstance(outage, Crashed) and self._is_to_blame(key):
                return refusal(f"{self._service} answers for others, but keeps failing for this event ({outage})")
            return self._noted(outage, began)
        except Exception as error:  # noqa: BLE001 - It costs the events of this key, and no others.
            answer = Rejected(*unexpected(error))
        with self._lock:
            self._answered_at = time.monotonic()
            self._suspects.pop(key, None)
        return answer

    def _is_to_blame(self, key: Key) -> bool:
        """Otherwise one odd value would wait for ever. In an outage nothing is answered, so nothing is blamed."""
        with self._lock:
            now = time.monotonic()
            first, last, strikes = self._suspects.get(key, (now, now, 0))
            served_others = self._answered_at > last
            self._suspects[key] = (first, now, strikes := strikes + served_others)
        return served_others and strikes >= _SUSPECT_STRIKES and now - first >= SUSPECT_SECONDS

    def _noted(self, outage: Unavailable, began: float) -> Unavailable:
        now = time.monotonic()
        # While nothing at all is answered, the other keys need not each sit out the timeout.
        if isinstance(outage, Unreachable) and self._answered_at < began:
            self._paused_until = now + min(2 * (now - began), _LONGEST_PAUSE_SECONDS)
        if now >= self._quiet_until:
            self._quiet_until = now + _SECONDS_BETWEEN_WARNINGS
            log.warning("%s is unavailable: %s", self._service, outage)
        return Unavailable(f"{self._service}: {outage}")


class LookupStep[Key: Hashable, Answer](Batched):
    """A subclass says what an event asks for, and what the answer does to it."""

    _lookups: Lookups[Key, Answer]
    _ignores_errors = False

    @abstractmethod
    def _key(self, draft: Draft) -> Key | None:
        """None if the event lacks an input, and so asks nothing."""

    @abstractmethod
    def _patch(self, draft: Draft, answer: Answer | None) -> Patch | None: ...

    def for_batch(self, drafts: Sequence[Draft]) -> Enrichment:
        keys: dict[int, Key | None] = {}
        for draft in drafts:
            # The step below meets the same fault again, where it costs only its own event.
            with contextlib.suppress(Exception):
                keys[id(draft)] = self._key(draft)
        answers = self._lookups.answers({key for key in keys.values() if key is not None})

        def step(draft: Draft) -> Patch | None:
            key = keys[id(draft)] if id(draft) in keys else self._key(draft)
            answer = None if key is None else answers[key]
            if not isinstance(answer, (Rejected, Unavailable)):
                return self._patch(draft, answer)
            if self._ignores_errors:
                return None
            raise Rejected(*answer.failures) if isinstance(answer, Rejected) else Unavailable(str(answer))

        return step


def refusal(message: str) -> Rejected:
    return Rejected(Failure("lookup", message))
