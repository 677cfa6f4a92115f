import socket

import pytest

from snowbeam import ConfigError, Unavailable
from snowbeam.adapters import remote
from snowbeam.limits import MAX_PAYLOAD_BYTES
from tests.support.events import enricher_in, get
from tests.support.remote_adapter import RemoteAdapter, remote_adapters
from tests.support.sources import as_json, complaint

SENT = as_json("/com.acme/v1", {"id": "é"}, shop="a b")
PAYLOAD = SENT.raw(headers=["X-Signature: 1"], user_agent="Acme")


@pytest.fixture
def service():
    with RemoteAdapter() as server:
        yield server


@pytest.fixture
def enricher(tmp_path, service):
    return enricher_in(tmp_path, enrichments=[remote_adapters(service.url, maxConnections=1)])


def test_protocol(enricher, service):
    service.reply = {"events": [{"e": "pv", "uid": "7"}, {"e": "pv", "vid": 1}, {"e": "pp"}], "error": "ignored"}

    first, row, last = enricher.process(PAYLOAD)

    assert service.questions == [
        {
            "contentType": "application/json",
            "queryString": {"shop": "a b"},
            "headers": ["X-Signature: 1"],
            "body": SENT.body.decode(),
        }
    ]
    assert (first["user_id"], first["useragent"], last["event"]) == ("7", "Acme", "page_ping")
    assert "values are strings" in complaint(row)[1]


def test_batches_are_small_since_answers_may_be_large(enricher):
    assert [len(batch) for batch in enricher.open([PAYLOAD] * 70)] == [64, 6]


def test_connection_is_kept(enricher, service):
    enricher.process_many([PAYLOAD] * 3)

    assert (len(service.questions), len(service.clients)) == (3, 1)


def test_empty_body_is_never_sent(enricher, service):
    [row] = enricher.process(SENT.raw(body=None))

    assert (complaint(row), service.questions) == (("body", "must not be empty"), [])


@pytest.mark.parametrize(
    ("status", "reply"),
    [
        (200, b"<html>"), (200, b""), (200, {}), (200, []), (200, {"events": []}), (200, {"events": {"e": "pv"}}),
        (400, {"events": [{"e": "pv"}]}), (404, b""), (302, b""),
        pytest.param(200, b" " * (MAX_PAYLOAD_BYTES + 2**20), id="oversized"),
    ],
)  # fmt: skip
def test_wrong_reply_is_a_bad_row(enricher, service, status, reply):
    service.status, service.reply = status, reply
    [row] = enricher.process(PAYLOAD)
    service.status, service.reply = 200, {"events": [{"e": "pv"}]}

    assert complaint(row)[1].startswith("[REMOTE_ADAPTER] ")
    assert enricher.process(PAYLOAD)[0]["event"] == "page_view"


@pytest.mark.parametrize("status", [401, 429, 500, 503])
def test_outage_waits_and_holds_up_no_other_payload(enricher, service, status):
    service.status = status
    waiting, [tracked] = enricher.process_many([PAYLOAD, get()])
    service.status = 200

    assert str(waiting) == f"the remote adapter for /com.acme/v1: HTTP {status}"
    assert tracked["event"] == enricher.process(PAYLOAD)[0]["event"] == "page_view"


def test_backlog_sits_out_one_timeout(tmp_path, service, monkeypatch):
    monkeypatch.setattr(remote, "monotonic", lambda: 1.0)
    enricher = enricher_in(tmp_path, enrichments=[remote_adapters(service.url, readTimeout="50 ms")])
    service.answering.clear()

    first, *others = map(str, enricher.process_many([PAYLOAD] * 5))

    assert first.endswith("(ReadTimeoutError)")
    assert all(other.endswith("a moment ago") for other in others)
    monkeypatch.setattr(remote, "monotonic", lambda: 100.0)
    with pytest.raises(Unavailable, match="ReadTimeoutError"):
        enricher.process(PAYLOAD)


def test_reply_that_takes_too_long_in_all_is_an_outage(enricher, monkeypatch):
    monkeypatch.setattr(remote, "monotonic", iter(range(0, 10_000, 100)).__next__)

    with pytest.raises(Unavailable, match=r"\(TimeoutError\)"):
        enricher.process(PAYLOAD)


def test_refused_connection_waits_and_shows_no_password(tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://user:secret@127.0.0.1:{closed.getsockname()[1]}/"

        [waiting] = enricher_in(tmp_path, enrichments=[remote_adapters(url)]).process_many([PAYLOAD])

    assert str(waiting) == "the remote adapter for /com.acme/v1: no answer (NewConnectionError)"


def test_password_from_the_environment(tmp_path, service, monkeypatch):
    monkeypatch.setenv("PASSWORD", "b%40")

    enricher_in(tmp_path, enrichments=[remote_adapters(service.url.replace("//", "//a:${PASSWORD}@"))]).process(PAYLOAD)

    assert service.authorization == "Basic YTpiQA=="


@pytest.mark.parametrize(
    ("parameters", "field"),
    [
        ({"readTimeout": "soon"}, "readTimeout"),
        ({"connectionTimeout": 0}, "connectionTimeout"),
        ({"configs": [{"vendor": "a", "version": "v1", "url": "localhost:80"}]}, r"configs\[0\].url"),
        ({"configs": [{"vendor": "a/b", "version": "v1", "url": "http://localhost"}]}, r"configs\[0\].vendor"),
        ({"configs": [{"vendor": "a", "version": "v1", "url": "http://localhost"}] * 2}, r"configs\[1\]"),
    ],
)
def test_wrong_configuration_names_the_field(tmp_path, parameters, field):
    with pytest.raises(ConfigError, match=rf"0\.json: data\.parameters\.{field}: "):
        enricher_in(tmp_path, enrichments=[remote_adapters("http://localhost", **parameters)])
