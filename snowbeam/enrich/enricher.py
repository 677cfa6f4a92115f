"""One function from raw payloads to their outcomes, the same on every runner."""

import functools
import itertools
from collections.abc import Iterator, Sequence
from typing import Self

from snowbeam.badrows.build import bad_row, oversized
from snowbeam.badrows.evidence import Privacy
from snowbeam.badrows.pointers import without_made_up_names
from snowbeam.badrows.row import BadKind, BadRow
from snowbeam.config import Config, StrPath
from snowbeam.enrich.draft import Draft, Enrichment
from snowbeam.enrich.entities import keep_unopened
from snowbeam.enrich.intake import Intake, Opened
from snowbeam.enrich.outcomes import Dropped, Entry, Outcome, PiiRecord
from snowbeam.enrich.steps import phases
from snowbeam.enrichments.chain import Chain, build_chain
from snowbeam.errors import Unavailable
from snowbeam.event.event import Event
from snowbeam.iglu.resolver import Resolver
from snowbeam.iglu.resolver_file import build_resolver, resolver_for
from snowbeam.limits import MAX_ROW_BYTES

type Account = list[Entry] | Unavailable
"""What came of one payload."""

# No escaping or URL part makes a line eight times the size of what it came from.
_SURELY_SMALL_BYTES = MAX_ROW_BYTES // 8


class Enricher:
    """Validates and enriches payloads. Safe to share between threads."""

    def __init__(self, resolver: Resolver, chain: Chain, first: Enrichment | None = None) -> None:
        """`first` may change an event's parameters before anything reads them."""
        self._resolver, self.privacy = resolver, chain.privacy
        self._intake = Intake(resolver, chain)
        self.event_weight = self._intake.event_weight
        """How many times smaller than usual its batches are, because a user's code or service takes part."""
        self._phases = phases(resolver, chain, first)

    @classmethod
    def from_files(
        cls, *, resolver: StrPath | None = None, enrichments: StrPath | None = None, schemas: StrPath | None = None
    ) -> Self:
        """Takes what the options of the same names take. Raises ConfigError."""
        config = Config.from_files(resolver=resolver, enrichments=enrichments, schemas=schemas)
        return cls(build_resolver(config), build_chain(config))

    def process(self, payload: bytes) -> list[Outcome]:
        """The events and bad rows of one Thrift payload, in order. Events that were dropped on purpose are absent.

        Bad data never raises. An outage raises Unavailable, and then the whole payload has to be tried again.
        """
        [outcomes] = self.process_many([payload])
        if isinstance(outcomes, Unavailable):
            raise outcomes
        return outcomes

    def process_many(self, payloads: Sequence[bytes]) -> list[list[Outcome] | Unavailable]:
        """What `process` would give or raise for each. It is fastest with a thousand or two at a time."""
        return [
            [each for each in found if not isinstance(each, (Dropped, PiiRecord))] if isinstance(found, list) else found
            for found in self.account_for(payloads)
        ]

    def account_for(self, payloads: Sequence[bytes], *, pii: bool = False) -> Iterator[Account]:
        """Like `process_many`, but lazy. It also names the dropped events and, with `pii`, gives the PII stream's."""
        return itertools.chain.from_iterable(self.finish(opened, pii=pii) for opened in self.open(payloads))

    def open(self, payloads: Sequence[bytes]) -> Iterator[list[Opened]]:
        """The first half of `account_for`: batches of drafts, for a caller that looks at events as they were sent."""
        return self._intake.open(payloads)

    def finish(self, opened: Sequence[Opened], *, pii: bool = False) -> list[Account]:
        """The second half. It fills the drafts in, and leaves each one's verdict on it."""
        drafts = [
            each
            for found in opened
            if type(found) is list
            for each in found
            if type(each) is Draft and not each.verdict
        ]
        for phase in self._phases:
            drafts = phase.run(drafts)
        return [self._close(found, pii) if isinstance(found, list) else found for found in opened]

    def _close(self, drafts: list[Draft | BadRow], pii: bool) -> Account:
        outcomes: list[Entry] = []
        for draft in drafts:
            if type(draft) is not Draft:
                outcomes.append(draft)
            elif draft.verdict is None:
                might_be_large = len(draft.source.raw) + draft.event.approximate_bytes > _SURELY_SMALL_BYTES
                outcomes.append(self._within_limit(draft) if might_be_large else draft.event)
                if pii and draft.pii_event and isinstance(outcomes[-1], Event):
                    outcomes.append(PiiRecord(draft.pii_event()))
            elif isinstance(draft.verdict, Dropped):
                outcomes.append(draft.verdict)
            elif isinstance(draft.verdict, BadKind):
                outcomes.append(self._failed(draft, draft.verdict))
            else:
                draft.verdict.events = len(drafts)
                return draft.verdict
        return outcomes

    def _failed(self, draft: Draft, kind: BadKind) -> BadRow:
        keep_unopened(draft)
        event, failures = draft.event, draft.failures
        if self.privacy is not Privacy.OPEN and draft.scripted:
            event = Event(event.texts_without(draft.scripted))
        if self.privacy is Privacy.NO_CONTENT:
            failures = tuple(without_made_up_names(failure, self._resolver) for failure in failures)
        return bad_row(kind, failures, draft.source.evidence(event.key, draft.sent, event), self.privacy)

    def _within_limit(self, draft: Draft) -> Outcome:
        event = draft.event
        if (size := len(event.to_line())) > MAX_ROW_BYTES:
            evidence = draft.source.evidence(event.key, draft.sent)
            return oversized("enriched event", size, MAX_ROW_BYTES, evidence, self.privacy)
        return event


@functools.lru_cache(8)
def enricher_for(config: Config) -> Enricher:
    """One for each process: Beam sets a step up again for every run and thread."""
    return Enricher(resolver_for(config), build_chain(config))
