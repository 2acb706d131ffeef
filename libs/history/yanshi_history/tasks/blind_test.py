"""The twin answers the latest real exchanges, without sight of them."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from yanshi_contracts.common.model_calls import added_up
from yanshi_contracts.judge.personas import Persona
from yanshi_contracts.judge.trials import PastMoment, Trial, TriedReply
from yanshi_contracts.judge.turns import Snapshot
from yanshi_contracts.memory.distilling import (
    BlindOffer,
    BlindOffers,
    BlindRound,
    BlindTestAsk,
    BlindTested,
)
from yanshi_history.persona import drafting, trial
from yanshi_history.persona.claims import Prompt
from yanshi_history.persona.corpus import Corpus, Exchange, Turn
from yanshi_history.persona.habits import texts_of
from yanshi_history.persona.likeness import Pair, likeness
from yanshi_history.persona.trial import Tried
from yanshi_history.tasks.archive import Archive
from yanshi_runtime.errors import SetupError
from yanshi_runtime.models.tokens import estimate_tokens
from yanshi_runtime.text.turn_forms import catchphrases_in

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
        first_shown_at = min(exchange.before[0][1] for exchange in unseen)
        cases = (self._case(exchange, ask.persona, first_shown_at) for exchange in unseen)
        # A blocked person's lines leave nothing to answer.
        self._cases = [case for case in cases if case.as_twin.window]
        if not self._cases:
            raise SetupError("history.tasks.no_exchanges")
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
                BlindRound(
                    heard=heard[-1].text,
                    real=real,
                    twin=twin.bubbles,
                    failure=twin.failure,
                    failure_phrase=twin.failure_phrase,
                )
            )
        answered = [each for each in tried if each.twin and each.bare]
        pairs = [Pair(each.real, each.twin) for each in answered]
        return BlindTested(
            rounds=tuple(rounds),
            usage=usage,
            score=trial.score(answered, earlier) if answered else None,
            likeness=likeness(pairs, catchphrases_in(texts_of(earlier))) if pairs else None,
            html=trial.blind_page(answered, self._language) if answered else None,
        )

    def _allowed(self, with_off: bool) -> list[_Case]:
        return [case for case in self._cases if with_off or case.turn.chat not in self._off]

    def _earlier(self, first: Turn) -> list[Turn]:
        if not (earlier := [turn for turn in self._corpus.turns(first.at) if turn.texts]):
            raise SetupError("history.tasks.no_earlier_lines")
        return earlier

    def _case(self, exchange: Exchange, persona: Persona, examples_before: int) -> _Case:
        moment = trial.moment_of(exchange, persona, examples_before)
        as_twin = snapshot_of(self._archive, moment)
        return _Case(exchange.turn, as_twin, trial.without_the_owner(as_twin))

    def _replies(self, snapshots: Sequence[Snapshot]) -> Iterator[TriedReply]:
        path = self._archive.path("trials", "reply")
        with self._archive.progress("answering") as advance:
            for number, snapshot in enumerate(snapshots, 1):
                yield self._archive.client.ask(path, Trial(snapshot=snapshot), TriedReply)
                advance(number / len(snapshots))


def snapshot_of(archive: Archive, moment: PastMoment) -> Snapshot:
    """Returns the snapshot that the judge makes of a moment, with its window's lines in full."""
    ids = [line.id for line in moment.window]
    stored = archive.client.items(archive.path("messages"), chat=moment.chat, id=ids)
    whole = {each["id"]: each for each in stored}
    window = tuple(
        line.model_copy(
            update={"text": found["text"], "addressed": line.addressed or found["mentions_me"]}
        )
        if (found := whole.get(line.id))
        else line
        for line in moment.window
    )
    in_full = moment.model_copy(update={"window": window})
    return archive.client.ask(archive.path("trials", "snapshot"), in_full, Snapshot)
