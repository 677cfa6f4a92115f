"""Holds `diff` and lint to their word, on random schemas, with data that is made without their help."""

import copy
import json
import os
import random
from collections import Counter

import jsonschema

from snowbeam.iglu.resolver import Resolver
from snowbeam.iglu.tools.cases import Effort, is_impossible
from snowbeam.iglu.tools.change import Bump, OldEvents, compare
from snowbeam.iglu.tools.document import compiled
from snowbeam.iglu.tools.rules import Inliner
from snowbeam.warehouse.arrays import Conversion
from snowbeam.warehouse.layout import Layout
from tests.support.registry import path_of, schema

ROUNDS = int(os.environ.get("DIFF_ROUNDS", "700"))
NAMES = ["a", "b", "aB", "a_b", "x1"]
SCALARS = [None, True, False, -1, 0, 1, 2, 3, 4, 6, 0.5, 1.0, 2.5, "", "a", "b", "ab", "abc", "1", "2026-01-15"]
TYPES = ["string", "integer", "number", "boolean", "null", "array", "object"]


def random_rule(rng, depth):
    """One keyword and its value, or two that belong together."""

    def inner():
        return random_schema(rng, depth - 1)

    def some(values):
        return rng.sample(values, rng.randint(1, 3))

    bound, size = rng.choice(["minimum", "maximum"]), rng.choice(["Length", "Items", "Properties"])
    makers = [
        lambda: {"type": some(TYPES)},
        lambda: {"enum": some([each for each in SCALARS if each != 1] + [rng.choice([1, True]), [1], {"a": 1}])},
        lambda: {bound: rng.choice([0, 1, 1.5, 3]), f"exclusive{bound.title()}": rng.random() < 0.3},
        lambda: {rng.choice(["min", "max"]) + size: rng.randint(0, 3)},
        lambda: {"multipleOf": rng.choice([0.5, 1, 2, 3])},
        lambda: {"pattern": rng.choice(["^a", "b$", "^[a-z]*$"])},
        lambda: {"format": "date"},
        lambda: {"uniqueItems": rng.random() < 0.7},
        lambda: {"required": some(NAMES)[:2]},
        lambda: {rng.choice(["additionalProperties", "additionalItems"]): rng.random() < 0.3},
        lambda: {"dependencies": {rng.choice(NAMES): some(NAMES)}},
        lambda: {"description": "A note"},
    ]
    nested = [
        lambda: {"properties": {name: inner() for name in some(NAMES)}},
        lambda: {"patternProperties": {pattern: inner() for pattern in some(["^a", "b$", "1"])}},
        lambda: {rng.choice(["additionalProperties", "additionalItems", "items", "not"]): inner()},
        lambda: {rng.choice(["anyOf", "oneOf", "allOf", "items"]): [inner(), inner()]},
        lambda: {"$ref": "#/definitions/shared"},
    ]
    return rng.choice(makers + nested * (depth > 0))()


def random_schema(rng, depth):
    rules = {"type": rng.choice(TYPES)} if rng.random() < 0.8 else {}
    if depth > 0 and rules.get("type") == "object":
        rules["properties"] = {name: random_schema(rng, depth - 1) for name in rng.sample(NAMES, 2)}
    if depth > 0 and rules.get("type") == "array":
        rules["items"] = random_schema(rng, depth - 1)
    for _ in range(rng.randint(0, 2)):
        rules |= random_rule(rng, depth)
    return rules


def parts_of(node):
    yield node
    for keyword, value in node.items():
        named = keyword in ("properties", "patternProperties", "definitions")
        inside = value.values() if named else value if isinstance(value, list) else [value]
        for each in inside if keyword not in ("enum", "dependencies", "self") else ():
            if isinstance(each, dict):
                yield from parts_of(each)


def random_versions(rng):
    properties = {name: random_schema(rng, 2) for name in rng.sample(NAMES, 2)}
    old = schema("cart", properties=properties, definitions={"shared": random_schema(rng, 0)})
    old |= rng.choice([{"additionalProperties": False}, {}, random_rule(rng, 1)])
    new = copy.deepcopy(old) | {"self": old["self"] | {"version": "1-0-1"}}
    for _ in range(rng.randint(1, 2)):
        part, choice = rng.choice(list(parts_of(new))), rng.random()
        if choice < 0.3 and (removable := sorted(part.keys() - {"self", "definitions", "$schema"})):
            part.pop(f"exclusive{(keyword := rng.choice(removable)).title()}", None)
            del part[keyword]
        elif choice < 0.5 and "properties" in part:
            part["properties"][rng.choice(NAMES)] = random_schema(rng, 1)
        else:
            part |= random_rule(rng, 0 if part is new["definitions"]["shared"] else 1)
    return old, new


def random_value(rng, depth):
    choice = rng.random() if depth else 1
    if choice < 0.2:
        return {name: random_value(rng, depth - 1) for name in rng.sample([*NAMES, "z"], rng.randint(0, 2))}
    return [random_value(rng, depth - 1) for _ in range(rng.randint(0, 3))] if choice < 0.4 else rng.choice(SCALARS)


def random_data(rng):
    values = [*SCALARS, *(random_value(rng, 2) for _ in range(150))]
    several = [{name: rng.choice(values) for name in rng.sample(NAMES, rng.randint(2, 4))} for _ in range(600)]
    return [*values, *({name: value} for name in [*NAMES, "z"] for value in values), *several]


class InMemory:
    """A registry for the loader's resolver."""

    name, content, vendor_prefixes = "memory", "memory", ()

    def __init__(self, *documents):
        self._documents = {path_of(each): each for each in documents}

    def get(self, key):
        return self._documents.get(f"schemas/{key.path}")


def loaded(shape, data):
    arrays = Conversion().roots(data, shape.record).flatten()
    return {field.name: array.to_pylist() for field, array in zip(shape.record.fields, arrays, strict=True)}


def is_kept(before, after):
    """`after` may have more fields."""
    if isinstance(before, dict):
        return all(is_kept(value, after[name]) for name, value in before.items())
    if isinstance(before, list):
        return all(is_kept(*pair) for pair in zip(before, after, strict=True))
    return before == after


def second_opinion(document):
    rules = {keyword: rule for keyword, rule in document.items() if keyword != "$schema"}
    return jsonschema.Draft4Validator(rules, format_checker=jsonschema.FormatChecker(["date"])).is_valid


def test_diff_keeps_its_word():
    rng, seen = random.Random(8), Counter()
    data = random_data(rng)
    for _ in range(ROUNDS):
        documents = random_versions(rng)
        old, new = map(compiled, documents)
        change, shown = compare(old, new), json.dumps(documents)
        accepted = list(filter(old.is_valid, data))
        seen[change.old_events] += 1
        if change.old_events is OldEvents.VALID:
            assert [each for each in accepted if not new.is_valid(each)] == [], shown
        if change.old_events is OldEvents.ALL_FAIL:
            assert not any(map(new.is_valid, accepted)), shown
        if change.old_events is OldEvents.SOME_FAIL:
            example = change.reasons[0].example
            assert [second_opinion(each)(example) for each in documents] == [True, False], shown
        if change.needed <= Bump.ADDITION and not change.is_in_doubt:
            assert change.old_events is OldEvents.VALID, shown
            layout = Layout(Resolver([InMemory(*documents)]))
            before, after = layout.shape(old.uri), layout.shape(new.uri)
            objects = [each for each in accepted if isinstance(each, dict)]
            sample = rng.sample(objects, min(len(objects), 30))
            assert before.stem == after.stem, shown
            assert is_kept(loaded(before, sample), loaded(after, sample)), shown
            seen["additions with data"] += len(sample) > 5
    assert seen["additions with data"] > ROUNDS / 5
    assert seen[OldEvents.SOME_FAIL] > ROUNDS / 10
    assert seen[OldEvents.UNDECIDED] < ROUNDS / 10


def test_nothing_satisfies_what_lint_calls_unsatisfiable():
    rng, impossible = random.Random(8), 0
    data = random_data(rng)
    for _ in range(ROUNDS):
        document = schema("cart", definitions={"shared": {}}) | {"type": TYPES}
        document["allOf"] = [random_schema(rng, 2), random_rule(rng, 2), random_rule(rng, 0)]
        if is_impossible([Inliner(document).rules()], Effort()):
            impossible += 1
            assert not any(map(compiled(document).is_valid, data)), json.dumps(document)
    assert impossible > ROUNDS / 20
