"""Brings `page_views`, `sessions` and `users` up to date."""

import contextlib
import pkgutil
import time
from typing import NamedTuple

from snowbeam.errors import ConfigError
from snowbeam.jsontext import JsonObject
from snowbeam.models.dbt_runner import run_dbt
from snowbeam.models.target import Target
from snowbeam.warehouse.warehouse import warehouse_kind

# Imported on use, since each has clients that are slow to load.
_TARGETS = {
    "delta": "on_delta:delta_target",
    "postgres": "on_postgres:postgres_target",
    "bigquery": "on_bigquery:bigquery_target",
}


class Built(NamedTuple):
    seconds: float
    """For the models and their publishing, without dbt's start-up."""
    tests_passed: int


def build_models(
    uri: str,
    variables: JsonObject | None = None,
    *,
    schema: str | None = None,
    full_refresh: bool = False,
    test: bool = False,
    verbose: bool = False,
) -> Built:
    """`variables` are the package's. Raises ModelError."""
    with _target(uri, schema) as target:
        command = ["run", "--full-refresh"] if full_refresh else ["run"]
        models = run_dbt(command, target, variables or {}, verbose=verbose)
        began = time.perf_counter()
        target.publish()
        seconds = time.perf_counter() - began + sum(each.execution_time for each in models)
        return Built(seconds, len(run_dbt(["test"], target, variables or {}, verbose=verbose)) if test else 0)


def _target(uri: str, schema: str | None) -> contextlib.AbstractContextManager[Target]:
    if (name := _TARGETS.get(warehouse_kind(uri))) is None:
        raise ConfigError(f"--warehouse: the models cannot be built on {uri.partition(':')[0]}://.")
    target: contextlib.AbstractContextManager[Target] = pkgutil.resolve_name(f"{__package__}.{name}")(uri, schema)
    return target
