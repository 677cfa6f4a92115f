"""Writes a Delta table's Parquet files.

deltalake's own writer fills every file with nulls for all of the table's columns, whichever the rows use.
"""

import contextlib
import fcntl
import os
import uuid
from collections.abc import Iterator
from datetime import datetime

import pyarrow as pa
import pyarrow.compute as pc
from deltalake.fs import DeltaStorageHandler
from deltalake.transaction import AddAction
from pyarrow import parquet

from snowbeam.jsontext import to_text
from snowbeam.storage import disk
from snowbeam.warehouse.arrays import TIMESTAMP, with_load_time
from snowbeam.warehouse.delta.folder import DeltaFolder, sync_log
from snowbeam.warehouse.names import LOADED

TIME, DATE = "collector_tstamp", "collector_date"

_NO_DATE = "__HIVE_DEFAULT_PARTITION__"


class TableFiles:
    """What is written to a local folder is flushed to the disk, since the caller is about to acknowledge it."""

    def __init__(self, folder: DeltaFolder, name: str) -> None:
        self._store = DeltaStorageHandler(folder.uri_of(name), folder.options)
        self._local = folder.local and folder.local / name

    @contextlib.contextmanager
    def turn(self) -> Iterator[None]:
        """Writers on one machine wait for each other, rather than write files for a commit that they will lose."""
        with contextlib.ExitStack() as stack:
            if self._local:
                stack.callback(os.close, folder := os.open(self._local, os.O_RDONLY))
                fcntl.flock(folder, fcntl.LOCK_EX)
            yield

    def write(self, rows: pa.Table, loaded: datetime) -> AddAction:
        """One day's rows. A Delta reader takes the columns that a file lacks for null."""
        rows = with_load_time(rows, loaded)
        filled = rows.select([index for index, column in enumerate(rows.columns) if column.null_count < len(rows)])
        day = rows[TIME][0].as_py()
        day = day and day.date().isoformat()
        path = f"{DATE}={day or _NO_DATE}/part-{uuid.uuid4()}.snappy.parquet"
        # Ranges of the other columns would cost a sixth of the writing, and seldom let a query skip a file.
        times = [field.name for field in filled.schema if field.type == TIMESTAMP]
        with self._store.open_output_stream(path) as file:
            parquet.write_table(filled, file, store_schema=False, write_statistics=times)
            size = file.tell()
        if self._local:
            for written in (self._local / path, (self._local / path).parent, self._local):
                disk.sync(written)
        return AddAction(path, size, {DATE: day}, int(loaded.timestamp() * 1000), True, _statistics(rows))

    def sync_commit(self, version: int) -> None:
        if self._local:
            sync_log(self._local, version)


def _statistics(rows: pa.Table) -> str:
    """They let a lookup or a query skip the file."""
    ends = {name: pc.min_max(rows[name]).as_py() for name in (TIME, LOADED) if rows[name].null_count < len(rows)}
    return to_text({
        "numRecords": len(rows),
        "minValues": {name: each["min"] for name, each in ends.items()},
        "maxValues": {name: each["max"] for name, each in ends.items()},
        "nullCount": {name: rows[name].null_count for name in (TIME, LOADED)},
    })  # fmt: skip
