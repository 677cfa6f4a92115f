"""Which adapter serves which path."""

import difflib
import functools
from collections.abc import Mapping
from pkgutil import resolve_name
from typing import NamedTuple

from snowbeam.adapters.request import Adapter, Request
from snowbeam.badrows.failure import Failure, Rejected
from snowbeam.badrows.row import BadKind
from snowbeam.event.entity import SNOWPLOW

# Each is imported when its first payload arrives.
_TRACKERS = {
    f"{SNOWPLOW}/tp1": "tracker:from_query",
    f"{SNOWPLOW}/tp2": "tracker:from_body_or_query",
    "r/tp2": "redirect:from_query",
}
ADAPTERS = _TRACKERS | {
    "com.snowplowanalytics.iglu/v1": "iglu:adapt",
    "com.google.analytics/v1": "google_analytics:adapt",
    "com.amazon.aws.cloudfront/wd_access_log": "cloudfront:adapt",
    "com.callrail/v1": "webhooks.callrail:ADAPTER",
    "com.getvero/v1": "webhooks.vero:ADAPTER",
    "com.hubspot/v1": "webhooks.hubspot:ADAPTER",
    "com.mailchimp/v1": "webhooks.mailchimp:ADAPTER",
    "com.mailgun/v1": "webhooks.mailgun:ADAPTER",
    "com.mandrill/v1": "webhooks.mandrill:ADAPTER",
    "com.marketo/v1": "webhooks.marketo:ADAPTER",
    "com.olark/v1": "webhooks.olark:ADAPTER",
    "com.pagerduty/v1": "webhooks.pagerduty:ADAPTER",
    "com.pingdom/v1": "webhooks.pingdom:ADAPTER",
    "com.sendgrid/v3": "webhooks.sendgrid:ADAPTER",
    "com.statusgator/v1": "webhooks.statusgator:ADAPTER",
    "com.unbounce/v1": "webhooks.unbounce:ADAPTER",
    "com.urbanairship.connect/v1": "webhooks.urban_airship:ADAPTER",
}
_MAX_PATH_LENGTH = 1024
_COMPARED_LENGTH = 80


class Route(NamedTuple):
    vendor: str
    version: str
    adapter: Adapter
    is_users: bool
    """Whether the adapter is a remote or an installed one."""

    @property
    def bad_kind(self) -> BadKind:
        is_tracker = self.vendor in (SNOWPLOW, "r") and self.version == "tp2"
        return BadKind.TRACKER_PROTOCOL_VIOLATIONS if is_tracker else BadKind.ADAPTER_FAILURES


class Routes:
    """A remote adapter outranks an installed one, and that a built-in one, though not the tracker protocol."""

    def __init__(self, remote: Mapping[str, Adapter]) -> None:
        self._remote = remote
        self._route = functools.lru_cache(256)(self._find)

    def route_for(self, path: str | None) -> Route:
        """Raises Rejected for a path that no collector serves."""
        route = self._route((path or "")[:_MAX_PATH_LENGTH])
        if route is None:
            raise Rejected(Failure("path", "must be /vendor/version, /i or /ice.png", field="path", value=path))
        return route

    def _find(self, path: str) -> Route | None:
        path = path.partition("?")[0]
        if path in ("/i", "/ice.png"):
            path = f"/{SNOWPLOW}/tp1"
        match path.removeprefix("/").removesuffix("/").split("/"):
            case [vendor, version] if vendor and version:
                return Route(vendor, version, *self._adapter(f"{vendor}/{version}"))
        return None

    def _adapter(self, name: str) -> tuple[Adapter, bool]:
        if name in self._remote:
            return self._remote[name], True
        if name not in _TRACKERS and name in self._installed:
            return self._installed[name], True
        if name in ADAPTERS:
            return resolve_name(f"{__package__}.{ADAPTERS[name]}"), False
        known = [*ADAPTERS, *self._remote, *self._installed]
        [nearest] = difflib.get_close_matches(name[:_COMPARED_LENGTH].lower(), known, n=1, cutoff=0)
        return functools.partial(_unknown, nearest), False

    @functools.cached_property
    def _installed(self) -> Mapping[str, Adapter]:
        # Looking through the installed packages takes time, which a job with trackers alone is spared.
        from snowbeam.adapters import plugins

        return plugins.installed()


def _unknown(nearest: str, request: Request) -> list[Rejected]:
    message = f"no adapter serves this vendor and version. The nearest known path is /{nearest}"
    raise Rejected(Failure("path", message, "path", value=request.payload.path))
