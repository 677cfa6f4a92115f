from fractions import Fraction

import jsonschema
import pytest
from hypothesis import given
from hypothesis import strategies as st

from snowbeam.iglu.key import SchemaKey
from snowbeam.iglu.schema import InvalidSchema, Schema
from tests.support.registry import schema, uri

KEY = SchemaKey.parse(uri("thing"))
RULES = {
    "type": "object",
    "properties": {
        "a": {"type": ["string", "null"], "maxLength": 2},
        "b": {"type": "array", "items": {"type": "integer", "minimum": 0}},
        "format": {"enum": [{"format": "uuid"}, True]},
    },
    "required": ["a"],
    "additionalProperties": False,
}
scalars = st.none() | st.booleans() | st.integers(-2, 2) | st.text("xé", max_size=3) | st.just({"format": "uuid"})


def rule(**rules):
    return Schema(KEY, schema("thing", properties={"v": rules}))


@given(st.dictionaries(st.sampled_from(["a", "b", "c", "format"]), scalars | st.lists(scalars, max_size=2)))
def test_a_second_validator_agrees(data):
    ours = Schema(KEY, RULES)

    assert ours.is_valid(data) == jsonschema.Draft4Validator(RULES).is_valid(data) == (not ours.failures(data))


def test_every_price_is_a_multiple_of_a_cent():
    priced = rule(type="number", multipleOf=0.01)

    assert all(priced.is_valid({"v": cents / 100}) for cents in range(20_001))
    assert not priced.is_valid({"v": 0.015})


@pytest.mark.parametrize(
    ("name", "good", "bad"),
    [
        ("uuid", "EA7E9D49-8c77-4ea6-ab20-83e6ce164dba", "ea7e9d49-8c77-4ea6-ab20-83e6ce164dba\n"),
        ("uri", "https://shop.example/größe?a={b}", "no scheme"),
        ("date", "2026-01-15", "20260115"),
        ("date-time", "2026-01-15T13:00:00.123456789+01:00", "2026-01-15"),
    ],
)
def test_formats(name, good, bad):
    formatted = rule(format=name)

    assert formatted.is_valid({"v": good})
    assert [(each.rule, each.field) for each in formatted.failures({"v": bad})] == [("format", "/v")]


@pytest.mark.parametrize(
    ("pattern", "good", "bad"),
    [
        (r"^[\w-\.]+@([\w-]+\.)+[\w-]{2,4}$", "a-b.c@shop.org", "a,b@shop.org"),
        (r"(?i)^yes$|^no$", "No", "Not"),
        (r"^(?i)abc$", "ABC", "ABCD"),
        (r"\A\d-\\A\z", "1-\\A", "1-\\AA"),
    ],
)
def test_patterns_as_java_spells_them(pattern, good, bad):
    assert [rule(pattern=pattern).is_valid({"v": text}) for text in (good, bad)] == [True, False]


def test_messages_never_quote_data():
    failures = Schema(KEY, RULES).failures({"a": "secret", "b": ["secret"], "secret": 1, "format": "secret"})

    assert sorted(each.rule for each in failures) == ["additionalProperties", "enum", "maxLength", "type"]
    assert not any("secret" in str(each) for each in failures)


def test_a_reference_is_never_fetched(registry, tmp_path):
    registry.publish(schema("other"))
    (tmp_path / "other").write_text("{}")

    for target in (f"{registry.url}/schemas/com.acme/other/jsonschema/1-0-0", (tmp_path / "other").as_uri()):
        with pytest.raises(InvalidSchema):
            rule(**{"$ref": target})
    assert registry.requests == []


@pytest.mark.parametrize(
    "document",
    [
        {"type": "text"},
        {"pattern": "("},
        {"$supersededBy": "1-0-0"},
        {"multipleOf": 0.01, "allOf": []},
        {"format": "uuid", "allOf": {}},
    ],
)
def test_invalid_schemas(document):
    with pytest.raises(InvalidSchema):
        Schema(KEY, document)


@pytest.mark.parametrize(
    "text", ["iglu:../name/jsonschema/1-0-0", "iglu:a/b/c/01-0-0", "iglu:a/b/c/1-0", "a/b/c/1-0-0"]
)
def test_what_is_no_key(text):
    assert SchemaKey.parse(text) is None


@given(
    st.sampled_from([0.1, 0.01, 0.001, 1e-9, 0.05]),
    st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.decimals(-1e15, 1e15, places=3).map(float),
)
def test_multiples_are_judged_by_their_decimal_digits(step, number):
    is_multiple = Fraction(str(number)) % Fraction(str(step)) == 0

    failures = rule(multipleOf=step).failures({"v": number})

    assert [(each.rule, each.field) for each in failures] == ([] if is_multiple else [("multipleOf", "/v")])


def test_a_step_binds_only_numbers_and_is_named_when_broken():
    priced = rule(multipleOf=0.01, format="uuid")

    assert all(priced.is_valid({"v": other}) for other in (None, True, [0.001], 10**400))
    assert [each.message for each in priced.failures({"v": 0.015})] == ["the value is not a multiple of 0.01"]
    assert [each.rule for each in priced.failures({"v": "0.015"})] == ["format"]


def test_a_message_shows_no_rule_that_the_author_did_not_write():
    [failure] = rule(**{"not": {"multipleOf": 0.01}}).failures({"v": 1.5})

    assert (failure.rule, failure.message) == ("not", "the value fits a schema that it must not fit")
