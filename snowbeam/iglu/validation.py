"""Validates self-describing JSON. Each function raises Unavailable while a registry that it needs is down."""

from snowbeam.badrows.failure import Failure
from snowbeam.event.entity import Entity, is_self_describing
from snowbeam.iglu.resolver import Schemas
from snowbeam.iglu.schema import Schema
from snowbeam.jsontext import Json

VALIDATION_INFO = "iglu:com.snowplowanalytics.iglu/validation_info/jsonschema/1-0-0"


def envelope_schema(schemas: Schemas, envelope: Json, family: str, field: str) -> Schema | Failure:
    """`family` is a schema's URI without its last number: an envelope may name any addition."""
    if not is_self_describing(envelope):
        return Failure("self_describing", "must be an object with `schema` and `data`", field, value=envelope)
    if not (uri := envelope["schema"]).startswith(family):
        return Failure("envelope", f"must have the schema {family}*", field, value=uri)
    return schemas[uri]


def entity_failures(schemas: Schemas, entities: list[Entity], notes: list[Entity]) -> list[Failure]:
    """Where a schema was superseded, relabels the entity in `entities` and says so in `notes`."""
    failures, index = [], 0
    for entity in entities:
        schema = schemas[entity["schema"]]
        if type(schema) is Schema and schema.superseded_by is not None:
            schema = _successor(schemas, schema, notes)
            if type(schema) is Schema:
                entities[index] = {"schema": schema.uri, "data": entity["data"]}
        if type(schema) is not Schema:
            failures.append(schema)
        elif not schema.is_valid(entity["data"]):
            failures += schema.failures(entity["data"])
        index += 1  # noqa: SIM113 - For a few entities, enumerate costs more than the loop.
    return failures


def _successor(schemas: Schemas, original: Schema, notes: list[Entity]) -> Schema | Failure:
    schema: Schema | Failure = original
    while isinstance(schema, Schema) and schema.superseded_by:
        schema = schemas[schema.superseded_by.uri]
    if isinstance(schema, Schema):
        data = {"originalSchema": original.uri, "validatedWith": str(schema.key.version)}
        if (note := Entity(schema=VALIDATION_INFO, data=data)) not in notes:
            notes.append(note)
    return schema
