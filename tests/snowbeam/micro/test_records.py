import json

from snowbeam import Enricher
from snowbeam.enrichments.chain import build_chain
from snowbeam.iglu.resolver_file import resolver_for
from snowbeam.micro.records import records_of
from tests.support.events import SNOWPLOW, config_in, enrichment, post
from tests.support.recovery import cart


def test_what_is_hashed_or_masked_stays_hidden(tmp_path):
    strategy = {"pseudonymize": {"hashFunction": "SHA-256", "salt": "pepper"}}
    parameters = {"pii": [{"pojo": {"field": "user_id"}}], "strategy": strategy}
    pii = enrichment("pii_enrichment_config", parameters, "2-0-0", f"{SNOWPLOW}.enrichments", emitEvent=False)
    config = config_in(tmp_path, enrichments=[pii, enrichment("anon_ip", {"anonOctets": 2}, "1-0-1")])
    payload = post({"uid": "secret"}, cart(1, uid="secret"), {"uid": ["secret"]}, headers=["X-Real-Ip: 192.0.2.1"])

    records = records_of(payload, Enricher(resolver_for(config), build_chain(config)))

    assert [record.is_good for record in records] == [True, False, False]
    assert json.loads(records[0].json)["event"]["user_ipaddress"] == "192.0.x.x"
    assert not any(clear in record.json for record in records for clear in (b"secret", b"192.0.2.1"))
