"""One published schema, ready to validate data."""

import re
from itertools import islice
from typing import Any, final

import jsonschema_rs

from snowbeam.badrows.failure import Failure
from snowbeam.event.text import UUID_PATTERN
from snowbeam.iglu.key import SchemaKey, Version
from snowbeam.jsontext import Json, JsonObject

MAX_REPORTS = 10

# Where Iglu and the library differ: its draft 4 has no uuid, and its uri refuses many URLs that browsers send.
# As patterns they are checked without a call back into Python.
_FORMATS = {"uuid": f"^{UUID_PATTERN}$", "uri": r"^([a-zA-Z][a-zA-Z0-9+.-]*:|//)[^ \t\r\n]*$"}
_FORMAT_NAMES = {pattern: name for name, pattern in _FORMATS.items()}
# Prices are a `multipleOf` 0.01. The library divides fractions for that, at three times the cost of rounding.
_STEPS = {float(f"1e-{places}"): f"multiple of {10**-places:.{places}f}" for places in range(1, 10)}
_JAVA_ESCAPES = {r"\A": "^", r"\z": "$", r"\Z": "$"} | {rf"\{kind}-": rf"\{kind}\-" for kind in "wWdDsS"}
_NAMED_SCHEMAS = ("properties", "patternProperties", "definitions", "dependencies")
_JSON_TYPES = {
    type(None): "null",
    bool: "boolean",
    int: "integer",
    float: "number",
    str: "string",
    list: "array",
    dict: "object",
}


def _with_at_most(places: int) -> jsonschema_rs.NumberFormat:
    return jsonschema_rs.number_format(lambda number: round(number, places) == number)


_STEP_CHECKS: dict[str, Any] = {name: _with_at_most(places) for places, name in enumerate(_STEPS.values(), 1)}


class InvalidSchema(ValueError):
    pass


@final
class Schema:
    __slots__ = ("_validator", "document", "is_valid", "key", "superseded_by", "uri")

    def __init__(self, key: SchemaKey, document: JsonObject) -> None:
        self.key, self.uri, self.document = key, key.uri, document
        self.superseded_by = _successor(key, document)
        rules = {keyword: rule for keyword, rule in document.items() if keyword not in ("$schema", "id")}
        try:
            self._validator = jsonschema_rs.Draft4Validator(
                _as_iglu_reads(rules), formats=_STEP_CHECKS, validate_formats=True, offline=True, mask="the value"
            )
        except (ValueError, TypeError, RecursionError, jsonschema_rs.ReferencingError) as error:
            place = pointer(getattr(error, "instance_path", []))
            raise InvalidSchema(f"{place or '/'}: {getattr(error, 'message', error)}") from None
        self.is_valid = self._validator.is_valid

    def failures(self, data: Json) -> list[Failure]:
        """The first few rules that `data` breaks. No message quotes a value."""
        return [self._failure(error) for error in islice(self._validator.iter_errors(data), MAX_REPORTS)]

    def _failure(self, error: jsonschema_rs.ValidationError) -> Failure:
        rule, details, path = error.kind.name, error.kind.as_dict(), error.instance_path
        match rule:
            case "type":
                wanted = " or ".join(details["types"])
                message = f"{_JSON_TYPES[type(error.instance)]} found, {wanted} expected"
            case "required":
                path, message = [*path, details["property"]], "is missing but required"
            case "additionalProperties":
                message = "has a property that the schema does not allow"
            case "not":  # The library would quote the rule as it was spelt for it.
                message = "the value fits a schema that it must not fit"
            case "pattern" if details["pattern"] in _FORMAT_NAMES:
                rule, message = "format", f'the value is not a "{_FORMAT_NAMES[details["pattern"]]}"'
            case "format" if details["format"] in _STEP_CHECKS:
                rule, message = "multipleOf", f"the value is not a {details['format']}"
            case _:
                message = error.message
        # Names that the sender made up are content too.
        unexpected = details["unexpected"][:MAX_REPORTS] if rule == "additionalProperties" else None
        return Failure(rule, message, field=pointer(path), schema=self.uri, value=unexpected)


def pointer(path: list[str | int]) -> str:
    return "".join("/" + str(step).replace("~", "~0").replace("/", "~1") for step in path)


def _successor(key: SchemaKey, document: JsonObject) -> SchemaKey | None:
    if (named := document.get("$supersededBy")) is None:
        return None
    version = Version.parse(str(named))
    if version is None or version <= key.version:
        raise InvalidSchema(f"/$supersededBy: must be a version above {key.version}")
    return key.at(version)


def _as_iglu_reads(rules: Json) -> Json:
    """The same rules, spelt so that the library gives them the meaning that they have in Iglu."""
    if isinstance(rules, list):
        return [_as_iglu_reads(each) for each in rules]
    if not isinstance(rules, dict):
        return rules
    changed: JsonObject = {}
    for keyword, value in rules.items():
        if keyword in _NAMED_SCHEMAS and isinstance(value, dict):
            changed[keyword] = {name: _as_iglu_reads(each) for name, each in value.items()}
        else:
            changed[keyword] = value if keyword in ("enum", "default") else _as_iglu_reads(value)
    if isinstance(changed.get("pattern"), str):
        changed["pattern"] = _from_java(changed["pattern"])
    if isinstance(changed.get("patternProperties"), dict):
        changed["patternProperties"] = {_from_java(name): each for name, each in changed["patternProperties"].items()}
    if isinstance(name := changed.get("format"), str) and name in _FORMATS:
        _replace(changed, "format", {"pattern": _FORMATS[name]})
    if isinstance(step := changed.get("multipleOf"), float) and step in _STEPS:
        _replace(changed, "multipleOf", {"format": _STEPS[step]})
    return changed


def _replace(rules: JsonObject, keyword: str, rule: JsonObject) -> None:
    """A malformed `allOf` is left for the library to refuse."""
    if "allOf" not in rules or (isinstance(rules["allOf"], list) and rules["allOf"]):
        del rules[keyword]
        rules["allOf"] = [*rules.get("allOf", ()), rule]


def _from_java(pattern: str) -> str:
    r"""Iglu runs Java's regexes, so published schemas hold forms that ECMAScript lacks: `[\w-.]`, `\A`, `(?i)`."""
    pattern = re.sub(r"\\[wWdDsS]-|\\.", lambda found: _JAVA_ESCAPES.get(found[0], found[0]), pattern)
    return re.sub(r"\A(\^?)\(\?([ims]+)\)(.*)", r"(?\2:\1\3)", pattern, flags=re.DOTALL)
