"""Whose address a request has."""

import re

from snowbeam.payload.payload import Payload

_OCTET = "[0-9]{1,3}+"
_ADDRESS = rf'"?+\[?+({_OCTET}\.{_OCTET}\.{_OCTET}\.{_OCTET}|[0-9a-f]*:[0-9a-f:.]+)'
_FORWARDED_FOR = re.compile(rf"x-forwarded-for:[ \t]*+{_ADDRESS}").match
_FORWARDED = re.compile(rf"forwarded:(?:[^,]*?;)?[ \t]*for={_ADDRESS}").match


def client_address(payload: Payload) -> str:
    """The first address in X-Forwarded-For, else in Forwarded, else the one that the collector saw."""
    forwarded = None
    for header in payload.headers or ():
        if header and header[0] in "XxFf":
            if found := _FORWARDED_FOR(header := header.lower()):
                return found[1]
            forwarded = forwarded or _FORWARDED(header)
    return forwarded[1] if forwarded else first_address(payload.ip_address or "")


def first_address(addresses: str) -> str:
    return addresses.partition(",")[0].partition(" ")[0].partition("|")[0]


def without_port(address: str) -> str:
    if address.startswith("["):
        return address[1:].partition("]")[0]
    return address.partition(":")[0] if address.count(":") == 1 else address
