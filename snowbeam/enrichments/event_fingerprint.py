"""Hashes an event's parameters, so that a tracker's resends can be recognised."""

import hashlib

import msgspec

from snowbeam.adapters.request import Parameters
from snowbeam.enrich.draft import Draft
from snowbeam.enrichments.setup import Setup
from snowbeam.enrichments.shared.hashing import Hashing
from snowbeam.event.addresses import VENDORS, hide_addresses
from snowbeam.event.columns import INDEX
from snowbeam.event.event import Event
from snowbeam.jsontext import to_text
from snowbeam.memo import Memo

_ALGORITHMS = ("MD5", "SHA1", "SHA256", "SHA384", "SHA512")
_FINGERPRINT = INDEX["event_fingerprint"]


class _Parameters(msgspec.Struct, rename="camel"):
    hash_algorithm: str
    exclude_parameters: frozenset[str] = frozenset()


class EventFingerprint:
    def __init__(self, setup: Setup) -> None:
        parameters = setup.parameters(_Parameters)
        algorithm = parameters.hash_algorithm.upper().replace("-", "")
        if algorithm not in _ALGORITHMS:
            raise setup.error("hashAlgorithm", f"this is not a known hash. Use one of {', '.join(_ALGORITHMS)}")
        self._hash = getattr(hashlib, algorithm.lower())
        # With the other parameters in the row, the masked octets could be found by trying them all.
        self._omits_addresses = "anon_ip" in setup.others
        excluded = parameters.exclude_parameters | ({"ip"} if self._omits_addresses else set())
        # Likewise, a guess at a hashed value could be checked against an unsalted fingerprint.
        pii = setup.others.get("pii_enrichment_config")
        self._salt = (pii and pii.parameters(Hashing).strategy.pseudonymize.salt) or ""
        self._names = Memo[tuple[str, ...], list[str]](lambda sent: sorted({*sent} - excluded), 256)

    def __call__(self, draft: Draft) -> None:
        parameters = draft.sent
        if self._omits_addresses and draft.source.vendor in VENDORS:
            parameters = _without_addresses(draft)
        names = self._names[tuple(parameters)]
        parts = [self._salt] * (2 * len(names) + 1)
        parts[:-1:2], parts[1::2] = names, [parameters[name] for name in names]
        digest = self._hash("\x1f".join(parts).encode(), usedforsecurity=False)
        draft.event.texts[_FINGERPRINT] = digest.hexdigest()


def _without_addresses(draft: Draft) -> Parameters:
    """Our own adapters also write the address into the JSON that they make."""
    event = Event(draft.event.texts, draft.event.contexts, draft.event.unstruct_event)
    hide_addresses(event, lambda _: "")
    texts = {"co": to_text(event.contexts), "ue_pr": to_text(event.unstruct_event)}
    return {name: texts.get(name, value) for name, value in draft.sent.items()}
