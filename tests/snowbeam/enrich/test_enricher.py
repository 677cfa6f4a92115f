import json
import pickle

import pytest
from hypothesis import given
from hypothesis import strategies as st

from snowbeam import BadRow, Enricher, Event, Unavailable
from snowbeam.badrows.reading import first_cause
from snowbeam.enrich.draft import Patch
from snowbeam.enrichments.chain import Step, build_chain
from snowbeam.iglu.resolver_file import resolver_for
from snowbeam.iglu.validation import VALIDATION_INFO
from snowbeam.limits import MAX_PAYLOAD_BYTES, MAX_ROW_BYTES
from snowbeam.version import VERSION
from tests.support.events import NOON, config_in, enricher_in, entity, get, post, raw, self_describing, with_entities
from tests.support.registry import repository, schema, uri

SCHEMAS = [
    schema("note"),
    schema("cart", properties={"qty": {"type": "integer"}}, required=["qty"]),
    schema("old", **{"$supersededBy": "1-0-1"}, additionalProperties=False),
    schema("old", "1-0-1", {"why": {"type": "string"}}, additionalProperties=False),
]


@pytest.fixture(scope="module")
def enricher(tmp_path_factory):
    return enricher_in(tmp_path_factory.mktemp("config"), schemas=SCHEMAS)


def kinds(outcomes):
    return [outcome.kind if isinstance(outcome, BadRow) else "good" for outcome in outcomes]


def test_a_page_view(enricher):
    parameters = {
        "eid": "EA7E9D49-8C77-4EA6-AB20-83E6CE164DBA", "aid": "shop", "p": "web", "tv": "js-4", "page": "Hat\tshop",
        "url": "https://shop.example/hats?_sp=abc.1426245561368", "refr": "http://blog.example/a b",
        "res": "390x844", "cookie": "1", "vid": "02", "dtm": "1000", "stm": "3500", "unknown": "x",
    }  # fmt: skip

    [event] = enricher.process(get(parameters, user_agent="curl", network_user_id="cookie-1"))

    filled = {name: value for name, value in event.columns.items() if value and name not in ("etl_tstamp", "etl_tags")}
    assert filled == {
        "app_id": "shop", "platform": "web", "event": "page_view", "event_id": "ea7e9d49-8c77-4ea6-ab20-83e6ce164dba",
        "collector_tstamp": "2026-01-15 12:00:00.000", "derived_tstamp": "2026-01-15 11:59:57.500",
        "dvce_created_tstamp": "1970-01-01 00:00:01.000", "dvce_sent_tstamp": "1970-01-01 00:00:03.500",
        "v_tracker": "js-4", "v_collector": "test-1.0.0", "v_etl": f"snowbeam-{VERSION}",
        "user_ipaddress": "192.0.2.1", "domain_sessionidx": "2", "network_userid": "cookie-1", "useragent": "curl",
        "page_url": "https://shop.example/hats?_sp=abc.1426245561368", "page_title": "Hat    shop",
        "page_urlscheme": "https", "page_urlhost": "shop.example", "page_urlport": "443", "page_urlpath": "/hats",
        "page_urlquery": "_sp=abc.1426245561368", "page_referrer": "http://blog.example/a b",
        "refr_urlscheme": "http", "refr_urlhost": "blog.example", "refr_urlport": "80", "refr_urlpath": "/a%20b",
        "refr_domain_userid": "abc", "refr_dvce_tstamp": "2015-03-13 11:19:21.368",
        "br_cookies": "1", "dvce_screenwidth": "390", "dvce_screenheight": "844",
        "event_vendor": "com.snowplowanalytics.snowplow", "event_name": "page_view",
        "event_format": "jsonschema", "event_version": "1-0-0",
    }  # fmt: skip


@pytest.mark.parametrize(
    ("parameters", "column", "value"),
    [
        ({"tnuid": "t", "nuid": "n"}, "network_userid", "t"),
        ({"cv": "mine"}, "v_collector", "mine"),
        ({"ip": "203.0.113.9|x"}, "user_ipaddress", "203.0.113.9"),
        ({}, "page_url", "https://from.header/"),
        ({"url": "https://[site]/"}, "page_url", "https://[site]/"),
        ({"url": "https://shop.example/?_sp=abc.soon"}, "refr_domain_userid", ""),
        ({"url": "https://shop.example/?%5F%73%70=abc.1426245561368"}, "refr_domain_userid", "abc"),
        ({"dtm": "1", "stm": "2", "ttm": "0"}, "derived_tstamp", "1970-01-01 00:00:00.000"),
        ({"dtm": "2", "stm": "1"}, "derived_tstamp", "2026-01-15 12:00:00.000"),
        ({"dtm": str(NOON), "stm": "253370764800000"}, "derived_tstamp", "2026-01-15 12:00:00.000"),
        ({"e": "ue"}, "event_name", ""),
        (self_describing("note", {}), "event_vendor", "com.acme"),
    ],
)
def test_precedence_and_leniency(enricher, parameters, column, value):
    [event] = enricher.process(get(parameters, referer_uri="https://from.header/"))

    assert event.columns[column] == value


@pytest.mark.parametrize(
    ("payload", "kind", "cause"),
    [
        (get()[:-9], "collector_payload_format_violation", "cut short"),
        (get(timestamp=None), "collector_payload_format_violation", "collector time"),
        (get(path="/a/b/c"), "collector_payload_format_violation", "/vendor/version"),
        (get(querystring="page=100%"), "collector_payload_format_violation", "hexadecimal"),
        (get(querystring=""), "adapter_failures", "parameters"),
        (get({"vid": "one"}), "enrichment_failures", "whole number"),
        (get({"e": "ad"}), "enrichment_failures", "must be one of"),
        (get({"aid": "a" * 256}), "enrichment_failures", "at most 255"),
        (get({"cv": ""}), "enrichment_failures", "collector"),
        (get({"co": "{"}), "enrichment_failures", "not JSON"),
        (post({"co": "[" * 5000 + "]" * 5000}), "enrichment_failures", "nested more than 64"),
        (get({"co": "{}"}), "schema_violations", "`schema` and `data`"),
        (get(self_describing("cart", {"qty": "1"})), "schema_violations", "string found, integer expected"),
        (get(self_describing("unpublished", {})), "schema_violations", "no registry"),
        (get(self_describing("cart", {}, "0-0-1")), "schema_violations", "iglu:vendor/name"),
        (post(self_describing("note", {"text": "x" * 7_500_000})), "size_violation", "enriched event"),
        (post(self_describing("cart", {"text": "x" * 7_500_000})), "size_violation", "/qty"),
        (raw(body=b"x" * MAX_PAYLOAD_BYTES), "size_violation", "raw payload"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_rows_name_the_cause_and_fit_a_topic(enricher, payload, kind, cause):
    [row] = enricher.process(payload)

    assert row.kind == kind
    assert cause in first_cause(row).message
    assert len(row.to_line()) <= MAX_ROW_BYTES


def test_all_failures_of_a_step_are_reported_together(enricher):
    [row] = enricher.process(get({"vid": "x", "res": "y", "cx": "!"}))

    assert [each["message"]["field"] for each in row.data["failure"]["messages"]] == ["vid", "res", "cx"]


def test_a_bad_row_keeps_long_json_whole(enricher):
    entities = [entity("cart", {"text": "x" * 5000})]

    [row] = enricher.process(post(with_entities(*entities)))

    assert json.loads(row.data["payload"]["enriched"]["contexts"])["data"] == entities


def test_neighbours_survive_in_order(enricher):
    large = self_describing("note", {"text": "x" * 7_000_000})

    outcomes = enricher.process(post({}, {"vid": "x"}, {"new": "x"}, self_describing("cart", {}), large, {}))

    assert kinds(outcomes) == [
        "good", "enrichment_failures", "tracker_protocol_violations", "schema_violations", "size_violation", "good",
    ]  # fmt: skip
    assert [outcome.key.rpartition("-")[2] for outcome in outcomes] == list("012345")


def test_keys_and_made_up_ids_do_not_depend_on_settings(enricher, tmp_path):
    payload = post({}, self_describing("cart", {"qty": 1}))

    with_schema, without = enricher.process(payload), enricher_in(tmp_path).process(payload)

    assert kinds(without) == ["good", "schema_violations"]
    assert [each.key for each in with_schema] == [each.key for each in without]
    assert with_schema[0]["event_id"] == without[0]["event_id"] != with_schema[1]["event_id"]


def test_a_superseded_schema_is_replaced_and_noted_once(enricher):
    data = {"why": "new"}

    [event] = enricher.process(post(self_describing("old", data) | with_entities(entity("old", data))))

    assert event.contexts == [event.unstruct_event] == [entity("old", data, "1-0-1")]
    assert event["event_version"] == "1-0-1"
    assert [note["data"] for note in event.derived_contexts] == [
        {"originalSchema": uri("old"), "validatedWith": "1-0-1"}
    ]


def test_an_outage_holds_its_own_payload_only(registry, tmp_path):
    registry.status = 503
    enricher = enricher_in(tmp_path, repositories=[repository(registry.url)])
    needy = post({}, self_describing("cart", {}), {"vid": "x"})

    waiting, [event] = enricher.process_many([needy, get()])

    assert (type(waiting), waiting.events, type(event)) == (Unavailable, 3, Event)
    with pytest.raises(Unavailable, match="HTTP 503"):
        enricher.process(needy)


@pytest.mark.parametrize(
    ("payload", "sizes"),
    [
        pytest.param(post(*[{}] * 1500), [3, 3, 1], id="events"),
        pytest.param(post(*[{"e": 0}] * 1500), [3, 3, 1], id="bad events"),
        pytest.param(post(*[{}] * 200, querystring="&".join(f"q{n}=" for n in range(1000))), [1] * 7, id="wide query"),
        pytest.param(get(), [7], id="single events"),
    ],
)
def test_few_payloads_that_stand_for_many_events_are_not_all_opened_at_once(enricher, payload, sizes):
    assert [len(batch) for batch in enricher.open([payload] * 7)] == sizes


def test_a_batch_has_a_bounded_number_of_payloads_too(enricher):
    assert [len(batch) for batch in enricher.open([get(), b"junk"] * 2500)] == [4096, 904]


def test_batches_are_small_where_a_users_code_takes_part(tmp_path):
    config = config_in(tmp_path)
    chain = build_chain(config)._replace(custom_steps=[Step(lambda _: None)])

    assert [len(batch) for batch in Enricher(resolver_for(config), chain).open([get()] * 150)] == [64, 64, 22]


def test_outcomes_stay_with_their_payloads_across_batches(enricher):
    payloads = [post(*[{"aid": "a"}] * 4200), b"junk", get({"aid": "b"}), post(*[{"aid": "c"}] * 4200), get({"e": "x"})]

    found = enricher.process_many(payloads)

    assert [[each.key for each in outcomes] for outcomes in found] == [
        [each.key for each in enricher.process(payload)] for payload in payloads
    ]
    assert [len(outcomes) for outcomes in found] == [4200, 1, 1, 4200, 1]


def test_a_cached_entity_that_breaks_its_schema_fails_each_event_that_gets_it(tmp_path):
    config = config_in(tmp_path, schemas=SCHEMAS)
    patches = {name: Patch(entities=[entity("cart", {"qty": qty})]) for name, qty in (("fine", 1), ("broken", "1"))}
    patches["old"] = Patch(entities=[entity("old", {"why": "new"})])
    chain = build_chain(config)._replace(enrichments=[Step(lambda draft: patches[draft.parameters["aid"]])])

    found = Enricher(resolver_for(config), chain).process(post(*[{"aid": name} for name in patches] * 2))

    assert kinds(found) == ["good", "enrichment_failures", "good"] * 2
    assert found[2].derived_contexts == found[5].derived_contexts
    assert [each["schema"] for each in found[5].derived_contexts] == [uri("old", "1-0-1"), VALIDATION_INFO]


def test_the_defaults_read_agent_referrer_and_campaign():
    parameters = {"url": "https://shop.example/?utm_source=news", "refr": "https://www.bing.com/search?q=wool+hat"}

    [event] = Enricher.from_files().process(get(parameters, user_agent="Mozilla/5.0 (X11; Linux) Firefox/148.0"))

    assert (event["mkt_source"], event["refr_source"], event["refr_term"]) == ("news", "Bing", "wool hat")
    assert event.derived_contexts[0]["data"]["useragentVersion"] == "Firefox 148.0"


@given(st.data())
def test_no_damage_to_a_payload_raises_or_trips_our_own_code(enricher, data):
    payload = bytearray(data.draw(st.sampled_from([get({"url": "http://x/?a=1"}), post(self_describing("note", {}))])))
    for _ in range(data.draw(st.integers(1, 4))):
        payload[data.draw(st.integers(0, len(payload) - 1))] = data.draw(st.integers(0, 255))

    outcomes = enricher.process(bytes(payload))

    assert outcomes
    assert "generic_error" not in kinds(outcomes)
    assert pickle.loads(pickle.dumps(outcomes)) == outcomes
