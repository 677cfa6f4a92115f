"""Replaces personal values by their salted hashes."""

import functools
from urllib.parse import quote, unquote_plus

import msgspec

from snowbeam.enrich.draft import Draft
from snowbeam.enrichments.pii_event import Change, pii_event
from snowbeam.enrichments.setup import Setup
from snowbeam.enrichments.shared.hashing import HASH_FUNCTIONS, Hashing, known_hash, salted_hash
from snowbeam.enrichments.shared.json_path import Place, with_values
from snowbeam.enrichments.shared.selectors import InEntities, Selection, selector
from snowbeam.event import text
from snowbeam.event.addresses import VENDORS, hide_addresses
from snowbeam.event.columns import INDEX
from snowbeam.event.entity import Entity
from snowbeam.event.event import Event
from snowbeam.payload.address import without_port
from snowbeam.payload.payload import COOKIELESS, NOBODY

_FROM_URL = ("mkt_term", "mkt_content", "mkt_clickid", "refr_domain_userid")
COLUMNS = (
    *("user_id", "user_ipaddress", "user_fingerprint", "domain_userid", "network_userid", "domain_sessionid"),
    *("ip_organization", "ip_domain", "tr_orderid", "ti_orderid"),
    *("se_category", "se_action", "se_label", "se_property"),
    *_FROM_URL,
)
# These name no one. Hashed, each would pass for one visitor's cookie.
_PLACEHOLDERS = {("network_userid", NOBODY), ("network_userid", COOKIELESS)}
# Where the Google Analytics adapter also writes the order's id.
_ORDER_IDS = {
    "iglu:com.google.analytics.measurement-protocol/transaction/jsonschema/1-0-0": "id",
    "iglu:com.google.analytics.measurement-protocol/item/jsonschema/1-0-0": "transactionId",
}


class _Parameters(Hashing):
    pii: list[Selection]


class _Settings(msgspec.Struct, rename="camel"):
    emit_event: bool = False
    anonymous_only: bool = False


class Pii:
    def __init__(self, setup: Setup) -> None:
        parameters, self._settings = setup.parameters(_Parameters), setup.settings(_Settings)
        strategy = parameters.strategy.pseudonymize
        if (name := known_hash(strategy.hash_function)) is None:
            fix = f"this is not a known hash. Use one of {', '.join(HASH_FUNCTIONS)}"
            raise setup.error("strategy.pseudonymize.hashFunction", fix)
        if strategy.salt is None and setup.key.version.model > 1:
            raise setup.error("strategy.pseudonymize.salt", "this is missing. Give a long random text, and keep it")
        self._hash_name, self._hash = name, salted_hash(name, strategy.salt or "")
        selectors = [selector(each, setup, f"pii[{index}]", COLUMNS) for index, each in enumerate(parameters.pii)]
        self._columns = [each for each in selectors if isinstance(each, str)]
        self._paths = [each for each in selectors if isinstance(each, InEntities)]

    def __call__(self, draft: Draft) -> None:
        if self._settings.anonymous_only and not _is_anonymous(draft):
            return
        changes: list[Change] = []
        texts = draft.event.texts
        for name in self._columns:
            if (clear := texts[INDEX[name]]) and (name, clear) not in _PLACEHOLDERS:
                texts[INDEX[name]] = hashed = self._hash(clear)
                changes.append((clear, hashed, name, "", ""))
                if name in _FROM_URL:
                    _hide_in_url(draft, clear, hashed)
                elif name == "user_ipaddress" and ":" in clear:
                    draft.hidden += ((without_port(clear), hashed),)
        if draft.replaced:
            draft.hidden += tuple((old, self._hash(old)) for name, old in draft.replaced if name in self._columns)
        for rule in self._paths:
            entities = rule.entities(draft.event)
            for index, entity in enumerate(entities):
                if rule.matches(entity["schema"]) or (draft.notes and _stands_in(entity, rule, draft)):
                    entities[index] = self._hashed_entity(entity, rule, changes)
            if rule.column == "unstruct_event" and entities:
                draft.event.unstruct_event = entities[0]
        if draft.source.vendor in VENDORS:
            self._hide_what_adapters_copied(draft.event, changes)
        if changes:
            draft.event.approximate_bytes += len(changes) * len(changes[0][1])
            draft.hidden += tuple([change[:2] for change in changes])
            if self._settings.emit_event:
                draft.pii_event = functools.partial(pii_event, draft.event, changes, self._hash_name)

    def _hide_what_adapters_copied(self, event: Event, changes: list[Change]) -> None:
        """A value that a rule has already hashed is not hashed again."""
        if "user_ipaddress" in self._columns:
            done = {"", *(change[1] for change in changes)}
            hide_addresses(event, lambda each: each if each.strip() in done else self._hash(each.strip()))
        orders = {clear: hashed for clear, hashed, name, *_ in changes if name in ("tr_orderid", "ti_orderid")}

        def hidden(entity: Entity) -> Entity:
            if (name := _ORDER_IDS.get(entity["schema"])) and (hashed := orders.get(entity["data"].get(name))):
                return {"schema": entity["schema"], "data": entity["data"] | {name: hashed}}
            return entity

        event.contexts = [*map(hidden, event.contexts)]
        event.unstruct_event = event.unstruct_event and hidden(event.unstruct_event)

    def _hashed_entity(self, entity: Entity, rule: InEntities, changes: list[Change]) -> Entity:
        data = entity["data"]
        # A path such as $..* finds an array's strings both in the array and on their own.
        strings: dict[Place, str] = {}
        for place, value in rule.path.find(data):
            if isinstance(value, str):
                strings[place] = value
            elif isinstance(value, list):
                strings |= {(*place, index): item for index, item in enumerate(value) if isinstance(item, str)}
        for place, value in strings.items():
            strings[place] = hashed = self._hash(value)
            changes.append((value, hashed, rule.column, rule.path.text, entity["schema"]))
        return {"schema": entity["schema"], "data": with_values(data, strings)}


def _is_anonymous(draft: Draft) -> bool:
    return any(header[:13].lower() == "sp-anonymous:" for header in draft.source.payload.headers or ())


def _stands_in(entity: Entity, rule: InEntities, draft: Draft) -> bool:
    """Whether the entity was relabelled from a version that the rule names."""
    family, _, version = entity["schema"].rpartition("/")
    return any(
        note["validatedWith"] == version
        and note["originalSchema"].startswith(f"{family}/")
        and rule.matches(note["originalSchema"])
        for note in (each["data"] for each in draft.notes)
    )


def _hide_in_url(draft: Draft, clear: str, hashed: str) -> None:
    """A column that was read from the page's query would otherwise stand in the clear right beside its hash."""

    def hidden(pair: str) -> str:
        name, _, value = pair.partition("=")
        visitor, dot, rest = unquote_plus(value).partition(".")
        if name == "_sp" and visitor == clear:
            return f"_sp={hashed}{dot}{quote(rest)}"
        return f"{name}={hashed}" if text.clean(unquote_plus(value)) == clear else pair

    columns = draft.event.columns
    if query := columns["page_urlquery"]:
        columns["page_urlquery"] = "&".join(map(hidden, query.split("&")))
        columns["page_url"] = columns["page_url"].replace(query, columns["page_urlquery"])
        draft.overlong += ("page_url", "page_urlquery")
