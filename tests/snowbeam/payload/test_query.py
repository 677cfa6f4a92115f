import re
from urllib.parse import parse_qsl, urlencode

import pytest
from hypothesis import given
from hypothesis import strategies as st

from snowbeam.payload.query import InvalidQuery, parse_query


@given(st.dictionaries(st.text(), st.text()))
def test_round_trip(parameters):
    assert parse_query(urlencode(parameters)) == parameters


@given(st.lists(st.sampled_from(["a", "é", "=", "+", "_", "%3D", "%3d", "%25", "%0A", "%0D", "%C3", "%A9", "%FF"])))
def test_values_decode_as_in_urllib(pieces):
    query = "name=" + "".join(pieces)
    if "é" not in query:  # urllib decodes the bytes on each side of a raw character apart.
        assert parse_query(query) == dict(parse_qsl(query, keep_blank_values=True))


@pytest.mark.parametrize(
    ("query", "parameters"),
    [
        pytest.param("a=1&a=2", {"a": "2"}, id="last wins"),
        pytest.param("flag&a=", {"a": ""}, id="no equals sign"),
        pytest.param("uid=YWI=", {"uid": "YWI="}, id="bare equals sign"),
        pytest.param("a=%2520", {"a": "%20"}, id="decoded once"),
        pytest.param("a=größe[1]", {"a": "größe[1]"}, id="raw letters and brackets"),
    ],
)
def test_parameters(query, parameters):
    assert parse_query(query) == parameters


@pytest.mark.parametrize(
    ("query", "cause"),
    [("a=100%", "%"), ("a=%zz", "%"), ("a=b c", "space"), ("a={}", "percent-encoded"), ("a=1&" * 2000, "2000")],
)
def test_illegal_queries_name_the_cause(query, cause):
    with pytest.raises(InvalidQuery, match=cause):
        parse_query(query)


@given(st.text("%%%==&+0Dag_é", max_size=12))
def test_exactly_the_queries_with_a_stray_percent_are_refused(query):
    if re.search("%(?![0-9a-fA-F]{2})", query):
        with pytest.raises(InvalidQuery, match="two hexadecimal digits"):
            parse_query(query)
    else:
        assert len(parse_query(query)) <= query.count("=")
