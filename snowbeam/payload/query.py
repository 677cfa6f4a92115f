"""Query strings."""

import re
from binascii import a2b_qp

from snowbeam.limits import MAX_QUERY_PARAMETERS
from snowbeam.memo import Memo

NEVER_IN_URI = r'\x00-\x20\x7f-\xa0"<>\\^`{|}\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000'
"""For a regex's character class: what Java's URI, and so Snowplow, allows in no part of a URL."""
STRAY_PERCENT = r"%(?![0-9A-Fa-f][0-9A-Fa-f])"

_LEGAL_ASCII = bytes(code for code in range(128) if not re.match(f"[{NEVER_IN_URI}]", chr(code)))
_find_illegal = re.compile(f"[{NEVER_IN_URI}]").search
_find_stray_percent = re.compile(STRAY_PERCENT).search


class InvalidQuery(ValueError):
    """The message never quotes the query."""


def parse_query(query: str) -> dict[str, str]:
    """The last duplicate wins, and a name without `=` is ignored."""
    if not _has_legal_characters(query):
        raise InvalidQuery("the query string holds a character that must be percent-encoded, such as a space, { or |")
    if len(query) >= MAX_QUERY_PARAMETERS and query.count("&") >= MAX_QUERY_PARAMETERS:
        raise InvalidQuery(f"the query string holds more than {MAX_QUERY_PARAMETERS} parameters")
    return split_query(query)


def is_legal(text: str) -> bool:
    return _has_legal_characters(text) and not ("%" in text and _find_stray_percent(text))


def split_query(query: str) -> dict[str, str]:
    """Like `parse_query`, for text whose characters are known to be legal. A stray % still raises."""
    parameters = {}
    for pair in query.replace("+", " ").split("&"):
        name, equals, value = pair.partition("=")
        if "%" in pair:
            name, value = _NAMES[name] if "%" in name else name, _unescape(value) if "%" in value else value
        if equals:
            parameters[name] = value
    return parameters


def _has_legal_characters(text: str) -> bool:
    rest = text.encode().translate(None, _LEGAL_ASCII)
    return not (rest and _find_illegal(rest.decode()))


def _unescape(text: str) -> str:
    # Quoted-printable is percent-encoding with = for %, and its decoder is ten times as fast as urllib's.
    quoted = text.replace("=", "%3D").replace("%", "=").encode()
    plain = a2b_qp(quoted)
    # It passes over a broken escape, but only a whole one shrinks by two bytes.
    if len(quoted) - len(plain) != 2 * quoted.count(b"="):
        raise InvalidQuery("the query string holds a % that is not followed by two hexadecimal digits")
    return plain.decode("utf-8", "replace")


_NAMES = Memo(_unescape, 1024)
