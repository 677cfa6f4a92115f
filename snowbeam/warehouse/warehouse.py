"""What every warehouse can do, and which one a `--warehouse` value names."""

import functools
import pkgutil
from collections.abc import Iterable, Sequence
from enum import Enum, auto
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, runtime_checkable

from snowbeam.errors import ConfigError
from snowbeam.storage.uris import as_uri, is_like_database

if TYPE_CHECKING:
    import pyarrow as pa

    from snowbeam.warehouse.batch import Batch

DEFAULT_DATA = "snowbeam-data"
DEFAULT_WAREHOUSE = f"{DEFAULT_DATA}/warehouse"
NO_STATEMENT = "the query holds no statement that gives rows. Try: select count(*) from events"

# Each class with its URI schemes. Imported on use, since each has clients that are slow to load.
_WAREHOUSES = {
    "delta:DeltaWarehouse": ["file", "gs", "s3"],
    "postgres:PostgresWarehouse": ["postgresql", "postgres"],
    "bigquery:BigQueryWarehouse": ["bigquery"],
}


class Rows(NamedTuple):
    columns: list[str]
    values: Iterable[Sequence[Any]]


class QueryError(Exception):
    """The warehouse's own words on what is wrong with a query."""


class Verdict(Enum):
    REFUSED = auto()
    """The warehouse will never take this row."""
    HIDDEN = auto()
    """Its column has been added, but cannot be written yet."""
    BLOCKED = auto()
    """Its column cannot be added just now: an outage, a quota or a missing permission."""


class LeftOut(NamedTuple):
    verdict: Verdict
    reason: str
    """Holds nothing of the event."""
    detail: str = ""
    """The warehouse's own words, which may quote the event."""


class Receipt(NamedTuple):
    left_out: dict[int, LeftOut]
    """By row. All the other rows are stored."""
    null_elements: int = 0
    """Dropped from arrays, where the warehouse cannot hold them."""
    already_stored: int = 0
    """Rows that it had before, where it can tell."""


class _Tables(Protocol):
    """Safe to share between threads. An outage raises Unavailable, and the same write may then be repeated."""

    def prepare(self) -> None:
        """Creates the tables that are missing. Raises ConfigError where this place cannot be used."""

    def write_failures(self, failures: pa.Table) -> int:
        """Takes rows of `failed.FAILED_SCHEMA`. Returns how many rows were new."""

    def query(self, sql: str) -> Rows:
        """SQL over `events` and `failed_events`. Raises QueryError."""


class AllOrNothing(_Tables, Protocol):
    """A warehouse that commits columns and rows together."""

    def write_events(self, batches: Sequence[Batch]) -> int:
        """Adds the columns that are missing, then the events. Returns how many were new."""


@runtime_checkable
class RowByRow(_Tables, Protocol):
    """A warehouse that may take some rows of a batch, and leave others out."""

    def offer_events(self, batch: Batch) -> Receipt:
        """Adds the columns that are missing, then the events that it can."""


type Warehouse = AllOrNothing | RowByRow


def warehouse_uri(location: str) -> str:
    """A form of `location` that means the same from any working directory."""
    if is_like_database(location):
        raise ConfigError("--warehouse: write a database as postgresql://USER@HOST:PORT/DATABASE.")
    return as_uri(location)


@functools.lru_cache(16)
def open_warehouse(uri: str) -> Warehouse:
    """One for each process."""
    warehouse: Warehouse = pkgutil.resolve_name(f"{__package__}.{_registered(uri)}")(uri)
    return warehouse


def warehouse_kind(uri: str) -> str:
    """The name of its module, such as `delta`."""
    return _registered(uri).partition(":")[0]


def _registered(uri: str) -> str:
    scheme = uri.partition("://")[0].lower()
    for name, schemes in _WAREHOUSES.items():
        if scheme in schemes:
            return name
    known = ", ".join(f"{each}://" for schemes in _WAREHOUSES.values() for each in schemes)
    raise ConfigError(f"--warehouse: Snowbeam cannot load into {scheme}://. Give a folder, or one of {known}.")
