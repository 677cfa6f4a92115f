"""Lists of JSON values to Arrow arrays."""

import contextlib
from collections.abc import Mapping
from datetime import datetime
from itertools import accumulate, chain, repeat

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from snowbeam.jsontext import Json
from snowbeam.warehouse.names import LOADED
from snowbeam.warehouse.types import Record, Repeated, Scalar, Type
from snowbeam.warehouse.values import Misfit, cast

TIMESTAMP = pa.timestamp("us", "UTC")
_SCALARS = {
    Scalar.STRING: pa.string(),
    Scalar.BOOLEAN: pa.bool_(),
    Scalar.INTEGER: pa.int64(),
    Scalar.FLOAT: pa.float64(),
    Scalar.TIMESTAMP: TIMESTAMP,
    Scalar.DATE: pa.date32(),
    Scalar.JSON: pa.string(),
}
# What Arrow takes straight from a JSON value.
_AS_SENT = {kind: _SCALARS[kind] for kind in (Scalar.STRING, Scalar.BOOLEAN, Scalar.INTEGER, Scalar.FLOAT)}
_AS_SENT |= dict.fromkeys((Scalar.TIMESTAMP, Scalar.DATE), pa.string())
_SAMPLE = 256
_REFUSALS = (pa.ArrowException, OverflowError, TypeError)


def arrow_type(kind: Type) -> pa.DataType:
    match kind:
        case Record(fields):
            return pa.struct([(field.name, arrow_type(field.type)) for field in fields])
        case Repeated(item):
            return pa.list_(arrow_type(item))
    return _SCALARS[kind]


def arrow_schema(kinds: Mapping[str, Scalar]) -> pa.Schema:
    return pa.schema((name, _SCALARS[kind]) for name, kind in kinds.items())


def with_load_time(rows: pa.Table, loaded: datetime) -> pa.Table:
    return rows.append_column(LOADED, pa.repeat(pa.scalar(loaded, TIMESTAMP), len(rows)))


class Conversion:
    """Raises Misfit, without saying where; `values.misfits` finds the place."""

    def __init__(self) -> None:
        self.met_undeclared = False

    def roots(self, objects: list[Json], record: Record) -> pa.StructArray:
        """Enrichments give one object to many events. Where a sample shows that, each is converted once."""
        sample = objects[:_SAMPLE]
        if len(set(map(id, sample))) > len(sample) * 3 // 4:
            return self._records(objects, record)
        _, firsts, uses = np.unique(np.fromiter(map(id, objects), np.uintp), return_index=True, return_inverse=True)
        return self._records([objects[index] for index in firsts.tolist()], record).take(uses)

    def _records(self, objects: list[Json], record: Record, nulls: pa.Array | None = None) -> pa.StructArray:
        present = set().union(*objects)
        self.met_undeclared |= not present <= record.declared.keys()
        kinds = {key: kind for key, kind in record.declared.items() if key in present}
        arrays = _usual_scalars(objects, kinds)
        arrays |= {key: self._array(_values(objects, key), kinds[key]) for key in kinds.keys() - arrays.keys()}
        if not record.fields:
            return pa.array(objects, pa.struct([]))
        children = [
            arrays[field.key]
            if field.declared and field.key in arrays
            else pa.nulls(len(objects), arrow_type(field.type))
            for field in record.fields
        ]
        return pa.StructArray.from_arrays(children, [field.name for field in record.fields], mask=nulls)

    def _array(self, values: list[Json], kind: Type) -> pa.Array:
        if isinstance(kind, Scalar):
            return pa.array([cast(value, kind) for value in values], _SCALARS[kind])
        container = dict if isinstance(kind, Record) else list
        if not set(map(type, values)) <= {container, type(None)}:
            raise Misfit
        nulls = pa.array([value is None for value in values], pa.bool_())
        filled: list[Json] = [container() if value is None else value for value in values]
        if isinstance(kind, Record):
            return self._records(filled, kind, nulls)
        offsets = pa.array(accumulate(map(len, filled), initial=0), pa.int32())
        return pa.ListArray.from_arrays(offsets, self._items(list(chain.from_iterable(filled)), kind.item), mask=nulls)

    def _items(self, values: list[Json], kind: Scalar | Record) -> pa.Array:
        usual = _usual_scalars([{"": value} for value in values], {"": kind}) if isinstance(kind, Scalar) else {}
        return usual[""] if usual else self._array(values, kind)


def _usual_scalars(objects: list[Json], kinds: dict[str, Type]) -> dict[str, pa.Array]:
    """The properties that Arrow reads rightly by itself, in one pass. For the rest, `cast` decides."""
    sent = [(key, _AS_SENT[kind]) for key, kind in kinds.items() if isinstance(kind, Scalar) and kind in _AS_SENT]
    try:
        children = pa.array(objects, pa.struct(sent)).flatten()
    except _REFUSALS:
        return {}
    arrays = {}
    for (key, _), array in zip(sent, children, strict=True):
        if (kind := kinds[key]) is Scalar.TIMESTAMP or kind is Scalar.DATE:
            with contextlib.suppress(*_REFUSALS):
                if not _near_the_ends_of_time(array):
                    arrays[key] = array.cast(_SCALARS[kind])
        # Arrow would drop a fraction.
        elif kind is not Scalar.INTEGER or float not in set(map(type, _values(objects, key))):
            arrays[key] = array
    return arrays


def _values(objects: list[Json], key: str) -> list[Json]:
    return list(map(dict.get, objects, repeat(key)))


def _near_the_ends_of_time(texts: pa.Array) -> bool:
    """Arrow accepts the years 0 and 10000, which BigQuery and Python do not."""
    ends = pc.min_max(texts).as_py()
    return ends["min"] is not None and not "0002" < ends["min"] <= ends["max"] < "9999"
