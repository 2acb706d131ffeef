"""The twin answers the latest real exchanges, without sight of them."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from yanshi_contracts.common.model_calls import added_up
from yanshi_contracts.judge.personas import Persona
from yanshi_contracts.judge.trials import Trial, TriedReply
from yanshi_contracts.judge.turns import Snapshot
from yanshi_contracts.memory.distilling import (
    BlindOffer,
    BlindOffers,
    BlindRound,
    BlindTestAsk,
    BlindTested,
)
from yanshi_contracts.memory.recall import Recollection
from yanshi_history.persona import drafting, trial
from yanshi_history.persona.claims import Prompt
from yanshi_history.persona.corpus import Corpus, Exchange, Turn
from yanshi_history.persona.trial import Tried
from yanshi_history.tasks.archive import Archive
from yanshi_runtime.errors import SetupError
from yanshi_runtime.models.tokens import estimate_tokens

_RECALLED = 5
_TOKENS_OF_A_REPLY = 40


class _Case(NamedTuple):
    turn: Turn
    as_twin: Snapshot
    bare: Snapshot


class BlindTest:
    def __init__(self, archive: Archive, ask: BlindTestAsk) -> None:
        if archive.settings.models.resolve("reply") is None:
            raise SetupError("runtime.models.no_model")
        self._archive = archive
        self._corpus = Corpus(archive.talk(ask.chats), archive.groups(), ask.count)
        learnt_until = ask.persona.habits and ask.persona.habits.measured_until
        self._may_have_seen = bool(ask.persona.habits and not learnt_until)
        start = learnt_until.timestamp() if learnt_until else 0
        unseen = [exchange for exchange in self._corpus.latest if exchange.turn.at >= start]
        if not unseen:
            raise SetupError("history.tasks.no_exchanges")
        self._language = drafting.language_of([text for e in unseen for text in e.turn.texts])
        self._cases = [self._case(exchange, ask.persona) for exchange in unseen]
        self._off = archive.off({exchange.turn.chat for exchange in unseen})

    def offers(self, prompt_of: Callable[[Snapshot], Prompt]) -> BlindOffers:
        """It calls no model."""
        offers = []
        for with_off in (False, True) if self._off else (False,):
            if cases := self._allowed(with_off):
                self._earlier(cases[0].turn)
                prompts = [prompt_of(each) for case in cases for each in (case.as_twin, case.bare)]
                tokens = sum(estimate_tokens(m["content"]) for prompt in prompts for m in prompt)
                out = _TOKENS_OF_A_REPLY * len(prompts)
                offer = self._archive.offer("reply", len(self._off) * with_off, tokens, out)
                offers.append(BlindOffer(**vars(offer), exchanges=len(cases)))
        return BlindOffers(offers=tuple(offers), may_have_seen=self._may_have_seen)

    def run(self, *, with_off: bool) -> BlindTested:
        if not (cases := self._allowed(with_off)):
            raise SetupError("history.tasks.all_chats_off")
        earlier = self._earlier(cases[0].turn)
        snapshots = [*(case.as_twin for case in cases), *(case.bare for case in cases)]
        replies = list(self._replies(snapshots))
        usage = added_up(each for reply in replies for each in reply.usage)
        tried, rounds = [], []
        for case, twin, bare in zip(cases, replies, replies[len(cases) :], strict=False):
            heard, real = case.bare.window, tuple(case.turn.texts)
            tried.append(Tried(heard, real, twin.bubbles, bare.bubbles))
            rounds.append(
                BlindRound(heard=heard[-1].text, real=real, twin=twin.bubbles, failure=twin.failure)
            )
        answered = [each for each in tried if each.twin and each.bare]
        return BlindTested(
            rounds=tuple(rounds),
            usage=usage,
            score=trial.score(answered, earlier) if answered else None,
            html=trial.blind_page(answered, self._language) if answered else None,
        )

    def _allowed(self, with_off: bool) -> list[_Case]:
        return [case for case in self._cases if with_off or case.turn.chat not in self._off]

    def _earlier(self, first: Turn) -> list[Turn]:
        if not (earlier := [turn for turn in self._corpus.turns(first.at) if turn.texts]):
            raise SetupError("history.tasks.no_earlier_lines")
        return earlier

    def _case(self, exchange: Exchange, persona: Persona) -> _Case:
        plain = trial.snapshot_of(exchange, persona, self._archive.setup.timezone, self._language)
        nobody = Persona(name="bare", version=0, prompt=trial.bare_prompt(self._language))
        bare = plain.model_copy(update={"persona": nobody})
        return _Case(exchange.turn, _with_recall(self._archive, plain), bare)

    def _replies(self, snapshots: Sequence[Snapshot]) -> Iterator[TriedReply]:
        path = self._archive.path("trials", "reply")
        with self._archive.progress("answering") as advance:
            for number, snapshot in enumerate(snapshots, 1):
                yield self._archive.client.ask(path, Trial(snapshot=snapshot), TriedReply)
                advance(number / len(snapshots))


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
