"""Reads and validates an event's self-describing JSON."""

from collections.abc import Callable, Sequence
from types import MethodType

from snowbeam.adapters.json_parameters import CONTEXTS_PARAMETER, EVENT_PARAMETER
from snowbeam.adapters.request import Composed
from snowbeam.badrows.failure import Failure, Rejected
from snowbeam.enrich.draft import Batched, Draft, Enrichment
from snowbeam.enrich.parameters import SCHEMA_COLUMNS
from snowbeam.event.columns import INDEX
from snowbeam.event.entity import CONTEXTS, UNSTRUCT_EVENT
from snowbeam.iglu.resolver import Resolver, Schemas
from snowbeam.iglu.schema import Schema
from snowbeam.iglu.validation import entity_failures, envelope_schema
from snowbeam.jsontext import to_text
from snowbeam.memo import Memo

_EVENT_TYPE = INDEX["event"]
_SCHEMA_PARTS = Memo[str, list[str]](lambda uri: uri.removeprefix("iglu:").split("/"), 4096)
_FAMILIES = {"contexts": CONTEXTS[:-1], "unstruct_event": UNSTRUCT_EVENT[:-1]}


class WithSchemas(Batched):
    """Gives a step the resolver's recent answers as its first argument."""

    def __init__(self, step: Callable[[Schemas, Draft], None], resolver: Resolver) -> None:
        self._step, self._resolver = step, resolver

    def for_batch(self, drafts: Sequence[Draft]) -> Enrichment:
        return MethodType(self._step, self._resolver.recent())


def read_envelopes(draft: Draft) -> None:
    parameters = draft.parameters
    if type(parameters) is Composed:
        draft.envelopes = parameters.envelopes()
        return
    failures: tuple[Failure, ...] = ()
    for parameter in (CONTEXTS_PARAMETER, EVENT_PARAMETER):
        if parameter.plain in parameters or parameter.packed in parameters:
            try:
                draft.envelopes[parameter.column] = parameter.read(parameters)
            except Rejected as rejection:
                failures += rejection.failures
    if failures:
        raise Rejected(*failures)


def attach_sent(schemas: Schemas, draft: Draft) -> None:
    event, failures = draft.event, []
    for column in draft.envelopes:
        envelope = draft.envelopes[column]
        if type(draft.parameters) is not Composed or column in draft.scripted:
            schema = envelope_schema(schemas, envelope, _FAMILIES[column], column)
            if type(schema) is not Schema or not schema.is_valid(envelope["data"]):
                failures += schema.failures(envelope["data"]) if type(schema) is Schema else [schema]
                continue
        if column == "contexts":
            event.contexts = entities = envelope["data"]
            failures += entity_failures(schemas, entities, draft.notes)
            if not entities:
                event.columns[column] = to_text(envelope)
        else:
            own = [envelope["data"]]
            failures += (broken := entity_failures(schemas, own, draft.notes))
            event.unstruct_event = own[0]
            if not broken and event.texts[_EVENT_TYPE] == "unstruct":
                event.texts[SCHEMA_COLUMNS] = _SCHEMA_PARTS[own[0]["schema"]]
    if failures:
        raise Rejected(*failures)


def check_replaced(schemas: Schemas, draft: Draft) -> None:
    """What a user's code put in place of the tracker's JSON is validated as the tracker's was."""
    if "contexts" in draft.scripted or "unstruct_event" in draft.scripted:
        attach_sent(schemas, draft)


def check_derived(schemas: Schemas, draft: Draft) -> None:
    """Enrichments cache their entities, so most have been validated for another event."""
    derived, passed = draft.event.derived_contexts, schemas.passed
    for entity in derived:
        if id(entity) not in passed:
            if failures := entity_failures(schemas, derived, draft.notes):
                raise Rejected(*failures)
            for each in derived:
                passed[id(each)] = each
            break
    if draft.notes:
        derived += draft.notes


def keep_unopened(draft: Draft) -> None:
    """For a bad row, which shows an event's JSON whole even where no entities came out of it."""
    for column, envelope in draft.envelopes.items():
        if not getattr(draft.event, column):
            draft.event.columns[column] = to_text(envelope)
