"""The raw payload, as Snowplow's CollectorPayload defines it."""

from collections.abc import Sequence

import msgspec

from snowbeam.memo import Memo

SCHEMA = "iglu:com.snowplowanalytics.snowplow/CollectorPayload/thrift/1-0-0"

NOBODY = "00000000-0000-0000-0000-000000000000"
"""The network id of an anonymous request."""
COOKIELESS = "00000000-0000-4000-A000-000000000000"
"""The usual network id of a visitor who came back from the cookie bounce without one."""

_MEDIA_TYPES = Memo[str, str](lambda content_type: content_type.partition(";")[0].strip().lower(), 256)


class Payload(msgspec.Struct, gc=False):
    """One request. Some collectors write an empty string for what they lack, so treat it like None."""

    timestamp: int | None = None
    """Milliseconds since 1970, by the collector's clock."""
    collector: str | None = None
    encoding: str | None = None
    ip_address: str | None = None
    user_agent: str | None = None
    referer_uri: str | None = None
    path: str | None = None
    querystring: str | None = None
    body: bytes | None = None
    headers: Sequence[str] | None = None
    """Each is `Name: value`."""
    content_type: str | None = None
    hostname: str | None = None
    network_user_id: str | None = None
    nonce: bytes | None = None
    """Random bytes, so that identical requests get different keys and no key can be guessed."""
    schema: str | None = None

    @property
    def media_type(self) -> str:
        """The content type in lower case, without parameters such as the charset."""
        return _MEDIA_TYPES[self.content_type or ""]
