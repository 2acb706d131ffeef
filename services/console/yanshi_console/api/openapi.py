"""One OpenAPI document, from those of the services."""

import json
from collections.abc import Mapping
from typing import Any

Document = dict[str, Any]


def merged(own: Document, others: Mapping[str, Document]) -> Document:
    paths, schemas = dict(own["paths"]), dict(_schemas(own))
    for service, given in others.items():
        document = _apart_from(schemas, given, service.title())
        schemas |= _schemas(document)
        for path, operations in document["paths"].items():
            paths[path] = paths.get(path, {}) | operations
    schemes = {"admin_token": {"type": "http", "scheme": "bearer"}}
    return own | {
        "paths": dict(sorted(paths.items())),
        "components": {"schemas": schemas, "securitySchemes": schemes},
        "security": [{"admin_token": []}],
    }


def _apart_from(taken: Document, document: Document, prefix: str) -> Document:
    """Prefixes the name of each schema that means something else in `taken`, as `Kind` does."""
    for name, schema in _schemas(document).items():
        if taken.get(name, schema) != schema:
            old, new = (f'"#/components/schemas/{each}"' for each in (name, prefix + name))
            renamed: Document = json.loads(json.dumps(document).replace(old, new))
            _schemas(renamed)[prefix + name] = _schemas(renamed).pop(name)
            return _apart_from(taken, renamed, prefix)
    return document


def _schemas(document: Document) -> Document:
    schemas: Document = document.get("components", {}).get("schemas", {})
    return schemas
