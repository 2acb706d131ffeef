"""Recall@10: the share of a question's evidence among the first ten results, averaged."""

import json
import math
import statistics
import tempfile
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from yanshi_memory.recall.terms import fold, terms
from yanshi_testkit.running.product import Product, running

K = 10
PATIENCE_S = 3600

Record = dict[str, Any]


async def report(folders: Sequence[Path], embedding: dict[str, str] | None) -> None:
    print("| Set | Questions | BM25 | Yanshi | With search words |")
    print("|---|---|---|---|---|")
    settings = {"models": {"embedding": embedding}}
    for folder in folders:
        messages, questions = read(folder / "messages.jsonl"), read(folder / "questions.jsonl")
        with tempfile.TemporaryDirectory() as scratch:
            async with running(Path(scratch), settings=settings) as product:
                await _load(product, messages)
                found = [_bm25(messages, questions), await _ask(product, questions, search=False)]
                if any("search" in each for each in questions):
                    found.append(await _ask(product, questions, search=True))
        figures = " | ".join(f"{_recall(questions, each):.3f}" for each in found)
        print(f"| {folder.name} | {len(questions)} | {figures} |", flush=True)


async def _load(product: Product, messages: list[Record]) -> None:
    # No model sees a chat that is `off`, the embedder included.
    (await product.api.put("/accounts/main/chats/*", json={"mode": "listen"})).raise_for_status()
    for start in range(0, len(messages), 1000):
        history = {"items": messages[start : start + 1000]}
        (await product.api.post("/accounts/main/messages", json=history)).raise_for_status()
    await product.settled(PATIENCE_S)


async def _ask(product: Product, questions: list[Record], *, search: bool) -> list[list[str]]:
    answers = []
    for each in questions:
        words = " ".join(each.get("search", ())) if search else ""
        asked = {"chat": each["chat"], "q": each["q"], "search": words, "k": K}
        answers.append(await product.get("/accounts/main/recall", **asked))
    if partial := sum(answer["partial"] for answer in answers):
        print(f"{partial} recalls were partial.")
    return [[item["id"] for item in answer["items"]] for answer in answers]


def _bm25(messages: list[Record], questions: list[Record]) -> list[list[str]]:
    """Each chat alone, on Yanshi's own terms, with k1 = 1.2 and b = 0.75."""
    chats: dict[str, dict[str, Counter[str]]] = defaultdict(dict)
    for each in messages:
        text = f"{each['sender_name']} {each['text']}"
        chats[each["chat"]][each["id"]] = Counter(terms(fold(text)))
    found = []
    for question in questions:
        chat, scores = chats[question["chat"]], defaultdict[str, float](float)
        usual = statistics.fmean(counts.total() for counts in chat.values())
        for term in terms(fold(question["q"])):
            holders = {id: counts for id, counts in chat.items() if term in counts}
            idf = math.log(1 + (len(chat) - len(holders) + 0.5) / (len(holders) + 0.5))
            for id, counts in holders.items():
                norm = 1.2 * (0.25 + 0.75 * counts.total() / usual)
                scores[id] += idf * counts[term] / (counts[term] + norm)
        found.append(sorted(scores, key=scores.__getitem__, reverse=True)[:K])
    return found


def _recall(questions: list[Record], found: list[list[str]]) -> float:
    return statistics.fmean(
        len(set(question["evidence"]) & set(ids)) / len(set(question["evidence"]))
        for question, ids in zip(questions, found, strict=True)
    )


def read(path: Path) -> list[Record]:
    with path.open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]
