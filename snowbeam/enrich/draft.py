"""An event in the making, and the changes that steps hand back for it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, final

import msgspec

from snowbeam.adapters.request import Composed, Parameters
from snowbeam.badrows.evidence import Evidence
from snowbeam.badrows.failure import Failure
from snowbeam.badrows.row import BadKind
from snowbeam.enrich.outcomes import Dropped
from snowbeam.errors import Unavailable
from snowbeam.event.columns import INDEX
from snowbeam.event.entity import Entity
from snowbeam.event.event import Event
from snowbeam.event.text import SURELY_FITS, clean, fits
from snowbeam.jsontext import Json, encode
from snowbeam.payload.payload import Payload

if TYPE_CHECKING:
    from snowbeam.enrich.url import Url

_NAMES = [*INDEX]

type Enrichment = Callable[[Draft], Patch | None]
"""Any step, built in or configured. It raises Rejected to fail the event, and Unavailable to make it wait."""


class Batched(ABC):
    """A step that sees a whole batch first, so that it can fetch for all of it at once."""

    @abstractmethod
    def for_batch(self, drafts: Sequence[Draft]) -> Enrichment:
        """The step that each of `drafts` then takes, on this thread."""


class Drop(Exception):
    """Discards the event on purpose. It is counted, and makes no bad row."""


class Patch:
    """Columns to set and entities to add. The checks are made here, so a cached patch pays for them once."""

    __slots__ = ("entities", "entity_bytes", "overlong", "texts")

    def __init__(self, columns: Mapping[str, str | None] = {}, entities: Sequence[Entity] = ()) -> None:
        """A column that is None is left alone. Many events may share the entities: never change them in place."""
        texts: list[tuple[int, str]] = []
        self.texts = texts
        self.overlong: tuple[str, ...] = ()
        for name, text in columns.items():
            if text is not None:
                if len(text) > SURELY_FITS[name] or not text.isprintable():
                    text = clean(text)
                    self.overlong += () if fits(name, text) else (name,)
                texts.append((INDEX[name], text))
        self.entities = entities
        self.entity_bytes = len(encode(entities)) if entities else 0

    @property
    def columns(self) -> dict[str, str]:
        return {_NAMES[index]: text for index, text in self.texts}

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Patch) and (self.columns, [*self.entities]) == (other.columns, [*other.entities])

    def __repr__(self) -> str:
        return f"Patch({self.columns!r}, {self.entities!r})"


class Source(msgspec.Struct, frozen=True, gc=False):
    """What the events of one payload share."""

    raw: bytes
    payload: Payload
    collected_millis: int
    vendor: str
    version: str

    def evidence(self, key: str, parameters: Parameters, event: Event | None = None) -> Evidence:
        return Evidence(
            key, self.collected_millis, self.raw, "", self.payload, self.vendor, self.version, parameters, event
        )


@final
class Draft(msgspec.Struct, gc=False):
    """A configured enrichment reads the first five fields, and changes none."""

    event: Event
    source: Source
    parameters: Parameters
    page: Url | None = None
    referrer: Url | None = None

    overlong: tuple[str, ...] = ()
    """Columns that may be too long. They are judged last, since hashing may yet shorten them."""
    envelopes: dict[str, Json] = {}
    """The tracker's JSON, by column, parsed but not yet validated."""
    notes: list[Entity] = []
    """One validation_info entity for each schema that another stood in for."""
    scripted: tuple[str, ...] = ()
    """Columns that a user's code has set. They may hold a copy of anything."""
    replaced: tuple[tuple[str, str], ...] = ()
    """Each such column, and what it held before. Copies of that may have to be hidden too."""
    hidden: tuple[tuple[str, str], ...] = ()
    """Each clear value that a privacy step replaced, and what stands for it."""
    failures: tuple[Failure, ...] = ()
    verdict: BadKind | Unavailable | Dropped | None = None
    pii_event: Callable[[], Event] | None = None
    """Builds the event that discloses what was hashed, should there be a PII stream."""

    @property
    def sent(self) -> Parameters:
        """`parameters`, with the JSON ones spelled out even where an adapter made them."""
        return self.parameters.spelled_out() if type(self.parameters) is Composed else self.parameters

    def apply(self, patch: Patch) -> None:
        event = self.event
        texts = event.texts
        for index, text in patch.texts:
            texts[index] = text
        if patch.overlong:
            self.overlong += patch.overlong
        if patch.entities:
            event.derived_contexts[:0] = patch.entities
            event.approximate_bytes += patch.entity_bytes
