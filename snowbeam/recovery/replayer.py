"""Enriches only the events that a warehouse lacks."""

import functools
from collections.abc import Iterator, Sequence
from itertools import batched

from snowbeam.adapters.request import Backdated
from snowbeam.badrows.row import BadRow
from snowbeam.config import Config
from snowbeam.enrich.draft import Draft
from snowbeam.enrich.enricher import Enricher
from snowbeam.enrich.intake import Opened, drafts_in
from snowbeam.enrich.outcomes import Dropped, PiiRecord
from snowbeam.enrichments.chain import build_chain
from snowbeam.errors import Unavailable
from snowbeam.event import keys
from snowbeam.event.event import Event
from snowbeam.iglu.resolver_file import resolver_for
from snowbeam.recovery.fix import Fix
from snowbeam.recovery.stored import StoredEvents
from snowbeam.warehouse.warehouse import Warehouse

type Archived = tuple[bytes, int | None]
"""A raw payload, and its collector time if that can be read."""

_PAYLOADS_PER_BATCH = 512
_REMEMBERED_KEYS = 500_000

_chain_for = functools.lru_cache(8)(build_chain)


class Replayer:
    """For one thread. Without a warehouse, nothing counts as stored."""

    def __init__(self, config: Config, warehouse: Warehouse | None, fix: Fix | None = None) -> None:
        self._enricher = Enricher(resolver_for(config), _chain_for(config), fix)
        self._warehouse, self._stored = warehouse, StoredEvents()
        self._times: set[int] = set()
        self._other_times: set[int] = set()
        self._postponed: list[bytes] = []
        self._seen: set[str] = set()
        self.already_stored = 0

    def replay(self, archived: Sequence[Archived]) -> Iterator[Event | BadRow | Dropped | Unavailable]:
        """It asks the warehouse once or twice, so give it many payloads that are close in time. Raises QueryError."""
        payloads = {keys.digest(raw): raw for raw, _ in archived}
        # The archive holds a redelivered message twice, and the first may not have been committed yet.
        payloads = {digest: raw for digest, raw in payloads.items() if digest not in self._seen}
        self._seen = {*payloads, *(self._seen if len(self._seen) < _REMEMBERED_KEYS else ())}
        self._stored, self._times = StoredEvents(), set()
        pending, times = [*payloads.values()], {millis for _, millis in archived if millis is not None}
        while pending:
            if self._warehouse and times:
                self._stored.look_up(self._warehouse, payloads, times)
            self._times |= times
            self._postponed, self._other_times = [], set()
            raws = iter(pending)
            for batch in batched(pending, _PAYLOADS_PER_BATCH, strict=False):
                for opened in self._enricher.open(batch):
                    yield from self._finish([rest for each in opened if (rest := self._unstored(next(raws), each))])
            pending, times = self._postponed, self._other_times

    def drafts_in(self, raw: bytes) -> list[Draft]:
        """A payload's events as they were sent, stored or not."""
        [[opened]] = self._enricher.open([raw])
        return drafts_in(opened)

    def _finish(self, opened: list[Opened]) -> Iterator[Event | BadRow | Dropped | Unavailable]:
        for drafts, account in zip(opened, self._enricher.finish(opened), strict=True):
            twins = {draft.event.key for draft in drafts_in(drafts) if self._has_twin(draft)}
            self.already_stored += len(twins)
            if isinstance(account, Unavailable):
                yield account
            else:
                yield from (each for each in account if not isinstance(each, PiiRecord) and each.key not in twins)

    def _unstored(self, raw: bytes, drafts: Opened) -> Opened:
        if isinstance(drafts, Unavailable):
            return drafts
        backdated = (each for each in drafts if isinstance(each, Draft) and isinstance(each.parameters, Backdated))
        if other_times := {draft.source.collected_millis for draft in backdated} - self._times:
            self._postponed.append(raw)
            self._other_times |= other_times
            return []
        missing = [each for each in drafts if not self._is_stored(each)]
        self.already_stored += len(drafts) - len(missing)
        return missing

    def _is_stored(self, each: Draft | BadRow) -> bool:
        if isinstance(each, BadRow):
            return each.key in self._stored.keys
        return self._stored.has(each.event, each.parameters.get("eid"))

    def _has_twin(self, draft: Draft) -> bool:
        return draft.verdict is None and "eid" not in draft.parameters and self._stored.has_one_like(draft.event)
