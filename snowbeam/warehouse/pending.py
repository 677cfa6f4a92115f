"""Events that wait for their conversion."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from snowbeam.event.columns import COLUMNS
from snowbeam.event.entity import Entity
from snowbeam.event.event import Event
from snowbeam.jsontext import Json
from snowbeam.warehouse.fold import ENTITY_PREFIX, EVENT_PREFIX

_TABS = len(COLUMNS) - 1


class Pending:
    """Takes each event apart as it arrives, while it is in the processor's cache, and lets its columns go."""

    def __init__(self, events: Iterable[Event] = ()) -> None:
        self.lines: list[bytes] = []
        """The columns of each, with tabs between them."""
        self.approximate_bytes = 0
        self._rests: list[tuple[list[Entity], Entity | None, list[Entity], int]] = []
        # By schema, and flat: a row, a position and data for each.
        self._own: defaultdict[str, list[Any]] = defaultdict(list)
        self._entities: defaultdict[str, list[Any]] = defaultdict(list)
        for event in events:
            self.add(event)

    def __len__(self) -> int:
        return len(self.lines)

    def __iter__(self) -> Iterator[Event]:
        return map(self.event, range(len(self)))

    def add(self, event: Event) -> None:
        """Raises for a malformed event, as a user's own step may make, and is then as it was."""
        row, line, own = len(self.lines), event.plain_line(), event.unstruct_event
        if line.count(b"\t") != _TABS:
            raise ValueError("a column holds a tab")
        try:
            if own:
                self._own[own["schema"]] += row, 0, own["data"]
            by_schema = self._entities
            for position, entity in enumerate(event.contexts + event.derived_contexts, 1):
                by_schema[entity["schema"]].extend((row, position, entity["data"]))
        except Exception:
            self._forget(row)
            raise
        self.lines.append(line)
        self._rests.append((event.contexts, own, event.derived_contexts, event.approximate_bytes))
        self.approximate_bytes += event.approximate_bytes

    def event(self, row: int) -> Event:
        return Event(self.lines[row].decode().split("\t"), *self._rests[row])

    def by_schema(self) -> Iterator[tuple[str, str, NDArray[np.intp], NDArray[np.intp], list[Json]]]:
        """A column's prefix and a schema; then for each use of it, the row, the position and the data."""
        for prefix, groups in ((EVENT_PREFIX, self._own), (ENTITY_PREFIX, self._entities)):
            for uri, flat in groups.items():
                if flat:
                    yield prefix, uri, np.array(flat[::3], np.intp), np.array(flat[1::3], np.intp), flat[2::3]

    def _forget(self, row: int) -> None:
        for flat in (*self._own.values(), *self._entities.values()):
            while flat and flat[-3] == row:
                del flat[-3:]
