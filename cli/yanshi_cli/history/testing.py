"""`yanshi persona test`: the twin answers the latest real exchanges, without sight of them."""

import asyncio
from collections.abc import Sequence
from pathlib import Path

from yanshi_cli.explaining import spent
from yanshi_cli.history.archive import Archive
from yanshi_cli.history.consent import Consent
from yanshi_cli.history.loading import progress, save
from yanshi_cli.terminal import show, show_table
from yanshi_cli.trials import Trials
from yanshi_contracts.calls import ModelCall
from yanshi_contracts.personas import Persona
from yanshi_contracts.recall import Recollection
from yanshi_contracts.turns import Snapshot
from yanshi_responder.composer import Composed
from yanshi_responder.prompt import reply_prompt
from yanshi_runtime.errors import SetupError
from yanshi_runtime.tokens import estimate_tokens
from yanshi_runtime.transcript import as_data
from yanshi_twin.persona import drafting, trial
from yanshi_twin.persona.corpus import Corpus, Exchange
from yanshi_twin.persona.trial import Tried

_RECALLED = 5
_TOKENS_OF_A_REPLY = 40


def put_to_the_test(
    archive: Archive,
    persona: Persona,
    chats: Sequence[str],
    count: int,
    consent: Consent,
    out: Path,
) -> None:
    trials, corpus = Trials(archive.settings), Corpus(archive.talk(chats), count)
    exchanges = _unseen(archive, corpus, persona, consent)
    earlier = [turn for turn in corpus.turns(exchanges[0].turn.at) if turn.texts]
    if not earlier:
        raise SetupError("You have no earlier lines to compare with. Lower --count.")
    language = drafting.language_of([text for each in exchanges for text in each.turn.texts])
    plain = [trial.snapshot_of(e, persona, archive.setup.timezone, language) for e in exchanges]
    as_twin = [_with_recall(archive, snapshot) for snapshot in plain]
    nobody = Persona(name="bare", version=0, prompt=trial.BARE[language])
    snapshots = [*as_twin, *(each.model_copy(update={"persona": nobody}) for each in plain)]
    tokens = sum(estimate_tokens(m["content"]) for each in snapshots for m in reply_prompt(each))
    what = f"{len(exchanges)} exchanges with the lines before them, others' too, each twice"
    if not consent.to_send(archive, "reply", what, (tokens, _TOKENS_OF_A_REPLY * len(snapshots))):
        return
    replies = asyncio.run(_replies(trials, snapshots))
    said = [[bubble.written for bubble in reply.bubbles] for reply in replies]
    tried = [
        Tried(plain[n].window, exchange.turn.texts, said[n], said[len(plain) + n])
        for n, exchange in enumerate(exchanges)
    ]
    for each, reply in zip(tried, replies, strict=False):
        twin = " / ".join(each.twin) or f"({reply.failure})"
        rows = [("them", each.heard[-1].text), ("you", " / ".join(each.real)), ("twin", twin)]
        show_table([(who, as_data(text)) for who, text in rows])
        show("")
    calls: list[ModelCall] = [call for reply in replies for call in reply.calls]
    show(*spent(calls))
    if not (answered := [each for each in tried if each.twin and each.bare]):
        raise SetupError("No exchange was answered both ways, so there is no score.")
    _show_score(trial.score(answered, earlier), len(answered))
    save(out, trial.blind_page(answered, language))
    show(f"Which one is me? Open {out}. It holds real lines, so mind whom you show it to.")


def _unseen(archive: Archive, corpus: Corpus, persona: Persona, consent: Consent) -> list[Exchange]:
    learnt_until = persona.habits and persona.habits.measured_until
    if persona.habits and not learnt_until:
        show("This persona kept no exchanges back, so it may have seen these.")
    start = learnt_until.timestamp() if learnt_until else 0
    unseen = [exchange for exchange in corpus.latest if exchange.turn.at >= start]
    withheld = consent.withheld(archive, {exchange.turn.chat for exchange in unseen})
    if not (allowed := [each for each in unseen if each.turn.chat not in withheld]):
        raise SetupError("There is no exchange to test on that the persona has not learnt from.")
    return allowed


def _with_recall(archive: Archive, snapshot: Snapshot) -> Snapshot:
    """Only this chat's earlier messages: a memory may have been made from later ones."""
    query = "\n".join(line.text for line in snapshot.window)[-300:]
    asked = {"chat": snapshot.chat, "q": query, "before": snapshot.window[0].at.isoformat()}
    found = Recollection(**archive.client.call("GET", archive.path("recall"), **asked))
    shown = {line.id for line in snapshot.context}
    items = [
        item
        for item in found.items
        if item.type == "message" and item.chat == snapshot.chat and item.id not in shown
    ]
    recalled = found.model_copy(update={"items": tuple(items[:_RECALLED])})
    return snapshot.model_copy(update={"recalled": recalled})


async def _replies(trials: Trials, snapshots: Sequence[Snapshot]) -> list[Composed]:
    replies: list[Composed] = []
    async with trials:
        with progress("Answering") as advance:
            for snapshot in snapshots:
                replies.append(await trials.reply(snapshot))
                advance(len(replies) / len(snapshots))
    return replies


def _show_score(score: trial.Score, count: int) -> None:
    show(f"Style distance from your {count} real answers (lower is closer):")
    ends = ("your own other lines", "the twin", "a bare prompt")
    show_table([(f"  {name}", f"{value:.3f}") for name, value in zip(ends, score, strict=True)])
    if score.closeness is None:
        show("A bare prompt is as close as you are, so the scale says nothing. Raise --count.")
    else:
        show(f"The twin is {score.closeness:.0%} of the way from a bare prompt to you.")
