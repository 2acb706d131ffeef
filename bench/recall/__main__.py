"""Recall@10 beside BM25 on public data, or with --scale, speed and memory on made-up chats."""

import argparse
from pathlib import Path

import uvloop

from bench.recall import memories, quality, scale

SETS = ["locomo", "realtalk", "madial"]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.recall", description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--sets", nargs="+", default=SETS, help="folders in --data")
    parser.add_argument("--embedding-url", help="an OpenAI-compatible base URL, for hybrid recall")
    parser.add_argument("--embedding-model", help="the model's name there")
    parser.add_argument("--scale", type=int, metavar="MESSAGES", help="such as 1000000")
    parser.add_argument("--one-group", action="store_true", help="with --scale, all in one group")
    parser.add_argument("--memories", metavar="CHAT", help="learn from this chat of the first set")
    parser.add_argument("--answers", type=Path, help="with --memories, the folder of its prompts")
    options = parser.parse_args()
    if bool(options.embedding_url) != bool(options.embedding_model):
        parser.error("--embedding-url and --embedding-model go together")
    if bool(options.memories) != bool(options.answers):
        parser.error("--memories and --answers go together")
    if options.scale:
        uvloop.run(scale.report(options.scale, one_group=options.one_group))
        return
    folders = [options.data / name for name in options.sets]
    for folder in folders:
        if not (folder / "questions.jsonl").exists():
            parser.error(f"{folder} has no questions.jsonl; see docs/performance.md")
    if options.memories:
        memories.report(folders[0], options.memories, options.answers)
        return
    embedding = options.embedding_url and {
        "base_url": options.embedding_url,
        "model": options.embedding_model,
    }
    uvloop.run(quality.report(folders, embedding))


main()
