"""The one conversion from events to Arrow, which feeds every warehouse."""

from collections import defaultdict
from typing import NamedTuple

import pyarrow as pa

from snowbeam.badrows.failure import Failure
from snowbeam.errors import Unavailable
from snowbeam.event.event import Event
from snowbeam.jsontext import Json, JsonObject, to_text
from snowbeam.warehouse import values
from snowbeam.warehouse.arrays import Conversion
from snowbeam.warehouse.atomic import UNDECLARED, atomic_table
from snowbeam.warehouse.batch import Batch, Indexes, Part
from snowbeam.warehouse.fold import EVENT_PREFIX, Shape
from snowbeam.warehouse.layout import Layout
from snowbeam.warehouse.pending import Pending


class Converted(NamedTuple):
    batch: Batch | None
    events: Pending
    """Those of the batch, row for row."""
    rejected: list[tuple[Event, list[Failure]]]
    waiting: list[Event]


def convert(events: Pending, layout: Layout) -> Converted:
    """An event that cannot be converted, now or ever, is set aside, and its neighbours are converted without it."""
    rejected: list[tuple[Event, list[Failure]]] = []
    waiting: list[Event] = []
    while events:
        attempt = _Attempt(events, layout)
        if not (absent := attempt.waiting | attempt.failures.keys()):
            return Converted(attempt.batch(), events, rejected, waiting)
        rejected += ((events.event(row), failures) for row, failures in sorted(attempt.failures.items()))
        waiting += map(events.event, sorted(attempt.waiting - attempt.failures.keys()))
        events = Pending(events.event(row) for row in range(len(events)) if row not in absent)
    return Converted(None, events, rejected, waiting)


class _Attempt:
    def __init__(self, events: Pending, layout: Layout) -> None:
        self._events, self._layout = events, layout
        self._parts: list[Part] = []
        self._undeclared: dict[tuple[int, int], Json] = {}
        """By row and position."""
        self.failures: defaultdict[int, list[Failure]] = defaultdict(list)
        self.waiting: set[int] = set()
        for prefix, uri, rows, positions, data in events.by_schema():
            if shape := self._shape(uri, rows):
                self._add(prefix, shape, rows, positions, data)

    def batch(self) -> Batch:
        atomic = atomic_table(self._events.lines)
        return Batch(atomic.append_column(UNDECLARED, self._undeclared_column()), self._parts)

    def _shape(self, uri: str, rows: Indexes) -> Shape | None:
        try:
            shape = self._layout.shape(uri)
        except Unavailable:
            self.waiting.update(rows.tolist())
            return None
        if isinstance(shape, Failure):
            for row in set(rows.tolist()):
                self.failures[row].append(shape)
            return None
        return shape

    def _add(self, prefix: str, shape: Shape, rows: Indexes, positions: Indexes, data: list[Json]) -> None:
        conversion, objects = Conversion(), data
        if set(map(type, data)) != {dict}:
            # The root is always a record, so data of any other type is undeclared as a whole.
            objects, conversion.met_undeclared = [each if isinstance(each, dict) else {} for each in data], True
        try:
            self._parts.append(Part(prefix, shape, rows, positions, conversion.roots(objects, shape.record)))
        except values.Misfit:
            for row, each in zip(rows.tolist(), objects, strict=True):
                for place, message in values.misfits(each, shape.record):
                    self.failures[row].append(Failure("warehouse_type", message, place, shape.key.uri))
            if not self.failures:
                raise
        if conversion.met_undeclared:
            for row, position, each in zip(rows.tolist(), positions.tolist(), data, strict=True):
                if (rest := values.undeclared(each, shape.record)) is not None:
                    self._undeclared[row, position] = rest

    def _undeclared_column(self) -> pa.Array:
        """An object by column. For entities it has a list in step with the column's own."""
        found: dict[int, JsonObject] = {row: {} for row, _ in self._undeclared}
        uses = sorted(
            (row, position, part.prefix + part.shape.stem)
            for part in (self._parts if found else ())
            for row, position in zip(part.rows.tolist(), part.positions.tolist(), strict=True)
            if row in found
        )
        for row, position, column in uses:
            found[row].setdefault(column, []).append(self._undeclared.get((row, position)))
        texts: list[str | None] = [None] * len(self._events)
        for row, columns in found.items():
            filled = ((name, rests) for name, rests in columns.items() if rests.count(None) < len(rests))
            texts[row] = to_text({name: each[0] if name.startswith(EVENT_PREFIX) else each for name, each in filled})
        return pa.array(texts, pa.string())
