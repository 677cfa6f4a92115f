import copy

import msgspec
import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from snowbeam.enrich.enricher import enricher_for
from snowbeam.iglu.resolver_file import resolver_for
from snowbeam.warehouse.batch import joined
from snowbeam.warehouse.conversion import convert
from snowbeam.warehouse.layout import Layout
from snowbeam.warehouse.pending import Pending
from snowbeam.warehouse.wide import WideColumns
from tests.support.events import config_in, entity, get
from tests.support.registry import schema

INTEGER = {"type": "integer"}
ENTITIES = st.builds(
    lambda kind, number: entity(kind[0], {"n": number}, kind[1]),
    st.sampled_from([("a", "1-0-0"), ("a", "1-0-1"), ("b", "1-0-0")]),
    st.integers(0, 99),
)


@pytest.fixture(scope="module")
def config(tmp_path_factory):
    later = schema("a", "1-0-1", {"n": INTEGER, "all": {"type": "array", "items": INTEGER}})
    schemas = [*(schema(name, properties={"n": INTEGER}) for name in "ab"), later]
    return config_in(tmp_path_factory.mktemp("config"), schemas=schemas)


def event_of(config, own=None, entities=(), **parameters):
    [event] = enricher_for(config).process(get(parameters))
    return msgspec.structs.replace(event, unstruct_event=own, contexts=list(entities))


def converted(config, events):
    return convert(Pending(events), Layout(resolver_for(config)))


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.lists(st.tuples(st.none() | ENTITIES, st.lists(ENTITIES, max_size=4), st.integers(-1, 2)), min_size=2))
def test_rows_keep_their_data_and_its_order_through_joining_and_splitting(config, drawn):
    events = [event_of(config, own, entities, vid=row) for row, (own, entities, _) in enumerate(drawn)]
    batch = joined([converted(config, some).batch for some in (events[:1], events[1:])])
    columns = WideColumns(batch.parts, pa.schema([]))

    pieces = batch.split(np.array([label for *_, label in drawn]))

    rows = [row for piece in pieces for row in columns.table(piece).to_pylist()]
    kept = [row for wanted in range(3) for row, (*_, label) in enumerate(drawn) if label == wanted]
    assert [row["domain_sessionidx"] for row in rows] == kept
    for row, number in zip(rows, kept, strict=True):
        found = {
            name: [{"n": each["n"]} for each in value] if isinstance(value, list) else {"n": value["n"]}
            for name, value in row.items()
            if "acme" in name and value
        }
        assert found == events[number].self_describing_data()


@pytest.mark.parametrize("data", [{"n": 1.5}, {"n": 2**63}, {"all": [1.5]}, {"all": "12"}])
def test_a_value_that_arrow_would_bend_costs_only_its_event(config, data):
    fine, misfit = (event_of(config, entity("a", each, "1-0-1")) for each in ({"n": 2.0, "all": [3.0]}, data))

    batch, events, rejected, _ = converted(config, [misfit, fine])

    assert batch.parts[0].records.to_pylist() == [{"n": 2, "all": [3]}]
    assert (list(events), [event for event, _ in rejected]) == ([fine], [misfit])


def test_a_malformed_event_leaves_no_trace(config):
    first, last = (event_of(config, entities=[entity("a", {"n": number})]) for number in (1, 2))
    with_tab = event_of(config)
    with_tab.columns["app_id"] = "a\tb"
    pending = Pending([first])

    with pytest.raises(ValueError, match="tab"):
        pending.add(with_tab)
    with pytest.raises(KeyError):
        pending.add(event_of(config, entity("b", {}), [entity("a", {"n": 9}), {"data": {}}]))
    pending.add(last)

    [part] = convert(pending, Layout(resolver_for(config))).batch.parts
    assert (part.rows.tolist(), part.records.field("n").to_pylist()) == ([0, 1], [1, 2])


def test_entities_that_events_share_land_in_each_of_their_rows(config):
    shared = [entity("a", data, "1-0-1") for data in ({"n": 1, "all": [1, 2]}, {"n": 2, "extra": True}, {})]
    events = [event_of(config, entities=[shared[row * row % 7 % 3]]) for row in range(40)]
    copies = [copy.deepcopy(event) for event in events]

    once, each = (converted(config, some).batch for some in (events, copies))

    assert once.parts[0].records == each.parts[0].records
    assert once.atomic == each.atomic
    assert once.atomic["undeclared"].null_count < len(events)
