"""Serves a sentence-transformers model as an OpenAI-compatible embeddings endpoint, on loopback.

uv run --no-project --with sentence-transformers bench/recall/embedder.py 8600
"""

import importlib
import json
import sys
from functools import cache
from http.server import BaseHTTPRequestHandler, HTTPServer
from typing import Any


@cache
def load(name: str) -> Any:
    # It is no dependency of Yanshi's.
    return importlib.import_module("sentence_transformers").SentenceTransformer(name)


class Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        asked = json.loads(self.rfile.read(int(self.headers["content-length"])))
        vectors = load(asked["model"]).encode(asked["input"]).tolist()
        data = [{"index": n, "embedding": vector} for n, vector in enumerate(vectors)]
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps({"data": data}).encode())

    def log_message(self, *_: Any) -> None:
        pass


if __name__ == "__main__":
    HTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
