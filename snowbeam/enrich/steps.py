"""The steps that every event takes, in Snowplow's order."""

from collections.abc import Callable, Sequence
from types import FunctionType, MethodType
from typing import Any, NamedTuple

import msgspec

from snowbeam.badrows.build import unexpected
from snowbeam.badrows.failure import Failure, Rejected
from snowbeam.badrows.row import BadKind
from snowbeam.enrich import derived, entities
from snowbeam.enrich.draft import Draft, Drop, Enrichment
from snowbeam.enrich.outcomes import Dropped
from snowbeam.enrich.parameters import fill_from_parameters
from snowbeam.enrichments.chain import Chain, Step
from snowbeam.enrichments.hide_copies import HideCopies
from snowbeam.errors import Unavailable
from snowbeam.event.columns import COLUMNS, INDEX
from snowbeam.event.text import fits
from snowbeam.iglu.resolver import Resolver, Schemas

_COLLECTOR = INDEX["v_collector"]


class Phase(NamedTuple):
    """An event takes all of a phase's steps, so that their failures are reported together, and then no more."""

    bad_kind: BadKind
    steps: Sequence[Step]

    def run(self, drafts: list[Draft]) -> list[Draft]:
        """Gives the drafts that passed. Taking one step at a time over many is a quarter faster than the reverse."""
        for step, schema in self.steps:
            enrichment = _plain(step.for_batch(drafts) if hasattr(step, "for_batch") else step)
            for draft in drafts:
                try:
                    if (patch := enrichment(draft)) is not None:
                        draft.apply(patch)
                except Rejected as rejection:
                    draft.failures += tuple(msgspec.structs.replace(f, enrichment=schema) for f in rejection.failures)
                    draft.verdict = draft.verdict or self.bad_kind
                except Unavailable as outage:
                    draft.verdict = outage.with_traceback(None)
                except Drop:
                    draft.verdict = Dropped(draft.event.key)
                except Exception as error:  # noqa: BLE001 - One event must not cost its neighbours.
                    draft.failures += tuple(unexpected(error))
                    draft.verdict = draft.verdict or BadKind.GENERIC_ERROR
        return [draft for draft in drafts if draft.verdict is None]


def _plain(step: Any) -> Enrichment:
    """Python calls a method faster than it calls an object."""
    plain: Enrichment = step if isinstance(step, (FunctionType, MethodType)) else step.__call__
    return plain


def phases(resolver: Resolver, chain: Chain, first: Enrichment | None) -> list[Phase]:
    def checking(step: Callable[[Schemas, Draft], None]) -> Step:
        return Step(entities.WithSchemas(step, resolver))

    recheck = [checking(entities.check_replaced)] if chain.custom_steps else []
    copies = [Step(HideCopies(resolver))] if chain.may_copy_hidden else []
    return [
        *([Phase(BadKind.ENRICHMENT_FAILURES, [Step(first)])] if first else []),
        Phase(BadKind.ENRICHMENT_FAILURES, [Step(fill_from_parameters), Step(entities.read_envelopes)]),
        Phase(BadKind.SCHEMA_VIOLATIONS, [checking(entities.attach_sent)]),
        Phase(BadKind.ENRICHMENT_FAILURES, [Step(derived.from_urls), Step(derived.from_times), *chain.enrichments]),
        # A phase each, so that an event that was dropped or has failed costs no further script or lookup.
        *(Phase(BadKind.ENRICHMENT_FAILURES, [step]) for step in chain.custom_steps),
        Phase(BadKind.ENRICHMENT_FAILURES, [*recheck, checking(entities.check_derived)]),
        Phase(BadKind.ENRICHMENT_FAILURES, [*chain.privacy_steps, *copies, Step(_check_columns)]),
    ]


def _check_columns(draft: Draft) -> None:
    if not draft.event.texts[_COLLECTOR]:
        raise Rejected(Failure("required", "must name the collector", field="v_collector"))
    if not draft.overlong:
        return
    columns = draft.event.columns
    if names := [name for name in dict.fromkeys(draft.overlong) if not fits(name, columns[name])]:
        message = "must be at most {} characters"
        raise Rejected(
            *(
                Failure("maxLength", message.format(COLUMNS[name].max_length), name, value=columns[name])
                for name in names
            )
        )
