import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from snowbeam import ConfigError, Event, Unavailable
from snowbeam.badrows.reading import first_cause
from snowbeam.enrichments.shared import lookups
from tests.support.enrichments import added, api, cause, column, good, once_available, path
from tests.support.events import entity, get, post, with_entities


@pytest.fixture
def asking(enricher, service):
    return lambda *inputs, at="/users/{{user}}", **settings: enricher(api(service.url + at, *inputs, **settings))


def test_values_are_escaped_in_the_url(asking):
    both = asking(column("user_id", key="user"), path("$.tags", key="tags"), at="/users/{{user}}?tags={{tags}}")
    event = good(both, {"uid": "a/../b?c=é #"} | with_entities(entity("note", {"tags": ["x&y", 1, True]})))
    assert added(event) == [{"path": "/users/a%2F..%2Fb%3Fc%3D%C3%A9%20%23?tags=x%26y%2C1%2Ctrue"}]
    assert "dots alone" in cause(asking(), {"uid": ".."}).message


def test_the_last_input_with_a_value_counts_and_none_asks_nothing(asking):
    either = asking(column("domain_userid", key="user"), column("user_id", key="user"))
    found = [added(good(either, sent)) for sent in ({"duid": "d", "uid": "u"}, {"duid": "d"}, {})]
    assert found == [[{"path": "/users/u"}], [{"path": "/users/d"}], []]


def test_a_post_with_credentials(asking, service):
    service.answer = lambda request: (200, {"record": json.loads(request.body)})
    basic = {"httpBasic": {"username": "u", "password": "p"}}
    posting = asking(at="/users", method="POST", authentication=basic, output="$.record")
    assert added(good(posting, {"uid": '"pat"'})) == [{"user": '"pat"'}]
    assert service.requests[0].headers["Authorization"] == "Basic dTpw"


def test_credentials_in_the_url(enricher, service):
    good(enricher(api(service.url.replace("://", "://u:p@") + "/{{user}}")), {"uid": "pat"})
    assert service.requests[0].headers["Authorization"] == "Basic dTpw"


def test_a_batch_asks_concurrently_and_once_for_each_key(asking, service):
    together = threading.Barrier(8, timeout=20)
    service.answer = lambda request: (200, {"path": request.path, "turn": together.wait()})
    events = asking(cache={"size": 0, "ttl": 0}).process(post(*[{"uid": str(number % 8)} for number in range(40)]))
    assert [added(event)[0]["path"] for event in events] == [f"/users/{number % 8}" for number in range(40)]
    assert len(service.requests) == 8


@pytest.mark.parametrize(("size", "ttl", "requests"), [(10, 600, 1), (10, 0, 1), (10, 1e-9, 2), (0, 600, 2)])
def test_the_cache(asking, service, size, ttl, requests):
    cached = asking(cache={"size": size, "ttl": ttl})
    assert added(good(cached, {"uid": "pat"})) == added(good(cached, {"uid": "pat"}))
    assert len(service.requests) == requests


def test_threads_share_their_lookups(asking, service):
    shared = asking()
    with ThreadPoolExecutor(12) as pool:
        found = [*pool.map(lambda number: added(good(shared, {"uid": number % 5})), range(100))]
    assert (found, len(service.requests)) == ([[{"path": f"/users/{number % 5}"}] for number in range(100)], 5)


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        ((404, {}), "HTTP 404"),
        ((403, {}), "HTTP 403"),
        ((200, b"<html>"), "not JSON"),
        ((200, {}), "nothing at $.record"),
        ((200, {"record": 5}), "integer found"),
        ((200, {"record": ["x" * 2**20]}), "larger than"),
    ],
)
def test_a_refusal_costs_its_own_event(asking, service, answer, message):
    service.answer = lambda request: answer if "odd" in request.path else (200, {"record": {}})
    row, event = asking(output="$.record").process(post({"uid": "odd"}, {"uid": "pat"}))
    assert message in first_cause(row).message
    assert added(event) == [{}]


@pytest.mark.parametrize("status", [401, 429, 500, 503])
def test_an_outage_makes_only_those_wait_that_ask(asking, service, status):
    waiting, working, service.answer = asking(), service.answer, lambda _: (status, {})
    outage, [event] = waiting.process_many([post({"uid": "pat"}, {}), get()])
    assert (type(outage), outage.events, type(event)) == (Unavailable, 2, Event)
    service.answer = working
    assert added(good(waiting, {"uid": "pat"})) == [{"path": "/users/pat"}]


@pytest.mark.parametrize("others_are_answered", [True, False])
def test_a_value_that_crashes_the_server_does_not_wait_for_ever(asking, service, monkeypatch, others_are_answered):
    monkeypatch.setattr(lookups, "SUSPECT_SECONDS", 0)
    crashing = asking()
    service.answer = lambda request: (200 if others_are_answered and "odd" not in request.path else 500, {})
    outcomes = []
    for number in range(6):
        outcomes += crashing.process_many([get({"uid": "odd"})])
        crashing.process_many([get({"uid": number})])
    assert {type(outcome) for outcome in outcomes[:5]} == {Unavailable}
    if others_are_answered:
        assert "keeps failing for this event" in first_cause(outcomes[5][0]).message
    else:
        assert isinstance(outcomes[5], Unavailable)


def test_a_short_spell_of_crashes_makes_no_bad_row(asking, service):
    crashing = asking()
    service.answer = lambda request: (500 if "odd" in request.path else 200, {})
    for number in range(10):
        with pytest.raises(Unavailable):
            crashing.process(get({"uid": "odd"}))
        good(crashing, {"uid": number})


def test_a_server_that_stops_and_starts(asking, service):
    waiting = asking()
    service.stop()
    with pytest.raises(Unavailable, match="no answer"):
        waiting.process(get({"uid": "pat"}))
    service.start()
    assert added(once_available(waiting, {"uid": "pat"})) == [{"path": "/users/pat"}]


def test_a_server_that_hangs_is_not_asked_for_every_key(asking, service):
    released = threading.Event()
    service.answer = lambda _: (200, {"late": released.wait(60)})
    outcomes = asking(timeout=100).process_many([get({"uid": number}) for number in range(200)])
    released.set()
    assert {type(outcome) for outcome in outcomes} == {Unavailable}
    assert len({request.path for request in service.requests}) < 200


def test_time_in_a_queue_that_moves_is_no_hang(monkeypatch):
    monkeypatch.setattr(lookups, "_PATIENCE_SECONDS", 0.5)
    busy = threading.Event()

    def ask(key):
        busy.set()
        time.sleep(0.02)
        return key

    shared = lookups.Lookups("the API", ask, lookups.Cache(0, 0), workers=1)
    with ThreadPoolExecutor() as threads:
        threads.submit(shared.answers, set(range(50)))
        busy.wait()

        assert shared.answers({"last"}) == {"last": "last"}


def test_a_lookup_that_never_ends_is_an_outage(monkeypatch):
    monkeypatch.setattr(lookups, "_PATIENCE_SECONDS", 0.05)
    released = threading.Event()

    answers = lookups.Lookups("the API", lambda _: released.wait(60), lookups.Cache(0, 0), workers=1).answers({1, 2})
    released.set()

    assert [str(answer) for answer in answers.values()] == ["the API hangs"] * 2


def test_a_retry_does_not_log_its_url(asking, service, caplog):
    caplog.set_level("DEBUG")
    answers = iter([None, (200, {})])  # The first breaks the handler, which then hangs up.
    service.answer = lambda _: next(answers)
    assert added(good(asking(), {"uid": "personal"})) == [{}]
    assert "personal" not in caplog.text


@pytest.mark.parametrize("status", [404, 503])
def test_ignore_on_error(asking, service, status):
    service.answer = lambda _: (status, {})
    assert added(good(asking(ignoreOnError=True), {"uid": "pat"})) == []


@pytest.mark.parametrize(
    ("file", "message"),
    [
        (api("http://127.0.0.1/{{other}}"), "no input has the key other"),
        (api("http://{{user}}/"), "no fixed server"),
        (api("http://127.0.0.1:port/"), "not a web address"),
        (api("http://127.0.0.1/", column("userid", key="user")), "Name user_id"),
        (api("http://127.0.0.1/", output="record"), "not a JSON path"),
    ],
)
def test_refused_at_start_up(enricher, file, message):
    with pytest.raises(ConfigError, match=message):
        enricher(file)
