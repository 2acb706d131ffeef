"""Recall@10 beside BM25 on public data, or with --scale, speed and memory on made-up chats."""

import argparse
from pathlib import Path

import uvloop

from bench.recall import quality, scale


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.recall", description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--sets", nargs="+", default=["locomo", "madial"], help="folders in --data")
    parser.add_argument("--embedding-url", help="an OpenAI-compatible base URL, for hybrid recall")
    parser.add_argument("--embedding-model", help="the model's name there")
    parser.add_argument("--scale", type=int, metavar="MESSAGES", help="such as 1000000")
    options = parser.parse_args()
    if bool(options.embedding_url) != bool(options.embedding_model):
        parser.error("--embedding-url and --embedding-model go together")
    if options.scale:
        uvloop.run(scale.report(options.scale))
        return
    folders = [options.data / name for name in options.sets]
    for folder in folders:
        if not (folder / "questions.jsonl").exists():
            parser.error(f"{folder} has no questions.jsonl; see docs/memory.md for the form")
    embedding = options.embedding_url and {
        "base_url": options.embedding_url,
        "model": options.embedding_model,
    }
    uvloop.run(quality.report(folders, embedding))


main()
