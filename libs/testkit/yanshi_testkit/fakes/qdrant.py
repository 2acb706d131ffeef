"""Qdrant's HTTP API, answered by its client's local mode.

Each body must fit the schema of its route. The schemas are those of qdrant-client's models, which
are generated from the server's OpenAPI document. Any other route or body is refused.
"""

import re
from collections.abc import Callable
from typing import Any

from pydantic import BaseModel, ValidationError
from pydantic_core import to_jsonable_python
from qdrant_client import QdrantClient, models

from yanshi_testkit.fakes.server import Request, Response, Server

_PATH = re.compile(r"/collections(?:/([\w-]+)(/.*)?)?")
_BODIES: dict[str, type[BaseModel]] = {
    "PUT ": models.CreateCollection,
    "PATCH ": models.UpdateCollection,
    "PUT /index": models.CreateFieldIndex,
    "PUT /points": models.PointsList,
    "POST /points/delete": models.PointIdsList,
    "POST /points/query": models.QueryRequest,
    "POST /points/count": models.CountRequest,
}


class FakeQdrant(Server):
    def __init__(self, api_key: str | None = None) -> None:
        super().__init__()
        self.local = QdrantClient(":memory:")
        self.max_body_bytes = 32 * 2**20
        self.bodies: list[Any] = []
        """Of the requests that were carried out."""
        self.failing: set[str] = set()
        """Routes such as `PUT /index`, which answer 500."""
        self._api_key = api_key

    def handle(self, request: Request) -> Response:
        if request.headers.get("api-key") != self._api_key:
            return Response(401, "Invalid API key")
        if not (path := _PATH.fullmatch(request.path)):
            return Response(404)
        route = f"{request.method} {path[2] or ''}"
        if route in self.failing:
            return Response(500)
        if len(request.body) > self.max_body_bytes:
            return Response(400, "The payload is larger than allowed")
        try:
            schema = _BODIES.get(route)
            body = schema and schema.model_validate_json(request.body, strict=True)
        except ValidationError as error:
            return Response(400, str(error))
        result = to_jsonable_python(self._routes(path[1], body)[route]())
        self.bodies.append(body)
        return Response(body={"result": result, "status": "ok", "time": 0.0})

    def _routes(self, name: str, body: Any) -> dict[str, Callable[[], object]]:
        local = self.local
        return {
            "GET ": local.get_collections,
            "GET /exists": lambda: {"exists": local.collection_exists(name)},
            "DELETE ": lambda: local.delete_collection(name),
            "PUT ": lambda: local.create_collection(name, body.vectors, body.sparse_vectors),
            "PATCH ": lambda: True,
            "PUT /index": lambda: {"status": "completed"},
            "PUT /points": lambda: local.upsert(name, body.points),
            "POST /points/delete": lambda: local.delete(name, body),
            "POST /points/count": lambda: local.count(name),
            "POST /points/query": lambda: local.query_points(
                name, body.query, body.using, query_filter=body.filter, limit=body.limit
            ),
        }
