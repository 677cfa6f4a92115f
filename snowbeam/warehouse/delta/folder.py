"""Where a warehouse's Delta tables are: on this machine, or in a bucket."""

import json
import os
from pathlib import Path
from typing import TYPE_CHECKING

from snowbeam.cloud import google_cloud, s3
from snowbeam.errors import ConfigError
from snowbeam.storage import disk
from snowbeam.storage.uris import path_of

if TYPE_CHECKING:
    from deltalake import DeltaTable

# The store's own retries would keep quiet about an outage for three minutes.
_BRIEF_RETRIES = {"max_retries": "4", "retry_timeout": "30s"}


class DeltaFolder:
    """A commit to a bucket creates its log entry only if there is none yet, so of two rivals one fails."""

    def __init__(self, uri: str) -> None:
        scheme, _, rest = uri.partition("://")
        self.local = path_of(uri)
        self.root = str(self.local or f"{scheme.lower()}://{rest.strip().rstrip('/')}")
        if not self.local and (not rest.partition("/")[0] or "@" in rest.partition("/")[0]):
            raise ConfigError(f"--warehouse: write {scheme}://BUCKET/FOLDER. Credentials come from the environment.")

    def __str__(self) -> str:
        return self.root

    def uri_of(self, table: str) -> str:
        return f"{self.root}/{table}"

    def open(self, table: str) -> DeltaTable:
        from deltalake import DeltaTable

        return DeltaTable(self.uri_of(table), storage_options=self.options)

    @property
    def options(self) -> dict[str, str] | None:
        """For deltalake, which mostly finds credentials by itself."""
        if self.local:
            return None
        return _BRIEF_RETRIES | (_google_options() if self.root.startswith("gs:") else _s3_options())


def sync_log(table: Path, version: int) -> None:
    disk.sync(table / "_delta_log" / f"{version:020}.json")
    disk.sync(table / "_delta_log")


def _google_options() -> dict[str, str]:
    if not (host := google_cloud.emulator("STORAGE_EMULATOR_HOST")):
        return {}
    nobody = dict.fromkeys(("client_email", "private_key", "private_key_id"), "")
    key = json.dumps(nobody | {"gcs_base_url": f"http://{host}", "disable_oauth": True})
    return {"google_service_account_key": key, "allow_http": "true"}


def _s3_options() -> dict[str, str]:
    options = {"aws_conditional_put": "etag"}
    if endpoint := s3.endpoint():
        options |= {"aws_endpoint_url": endpoint, "allow_http": str(endpoint.startswith("http://")).lower()}
        # Given an endpoint, deltalake reads no profile, and would ask a metadata server instead.
        if not os.environ.get("AWS_ACCESS_KEY_ID"):
            options |= {f"aws_{name}": value for name, value in s3.given_keys().items()}
    return options
