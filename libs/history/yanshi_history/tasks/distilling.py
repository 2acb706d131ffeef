"""Distilling up to the owner's consent: the measured draft, and what a model could be shown."""

from collections.abc import Iterator, Sequence
from itertools import islice

from yanshi_contracts.common.words import Language
from yanshi_contracts.ingest.history import LATEST_SECOND
from yanshi_contracts.ingest.messages import Origin
from yanshi_contracts.judge.personas import Character
from yanshi_contracts.memory.distilling import DistilAsk, DistilOffer, Groundwork, Material
from yanshi_contracts.memory.memories import Kind, Memory, Source, Subject
from yanshi_history import phrases
from yanshi_history.persona import aliases, catchphrases, claims, drafting, habits
from yanshi_history.persona.corpus import Corpus, Turn
from yanshi_history.persona.privacy import looks_private, pieces_of_real_names
from yanshi_history.tasks.archive import Archive
from yanshi_runtime.models.tokens import estimate_tokens

FEWEST_LINES = 8
_MAX_MEMORIES = 30
_TOKENS_OUT = 1500


def groundwork(archive: Archive, ask: DistilAsk) -> Groundwork:
    corpus = Corpus(archive.talk(ask.chats), archive.groups())
    if len(habits.texts_of(corpus.turns(LATEST_SECOND))) < FEWEST_LINES:
        return Groundwork(own_lines=corpus.said.total(), draft=None)
    until = corpus.held_back_from()
    if not habits.texts_of(corpus.turns(until)):
        until = LATEST_SECOND
    turns = corpus.turns(until)
    circles = archive.circles(corpus.said)
    language = drafting.language_of(habits.texts_of(turns))
    names = pieces_of_real_names(corpus.names.values())
    sayings = catchphrases.find(turns, names, circles)
    measured = habits.measure(turns, None if until == LATEST_SECOND else until, circles)
    groups = [chat for chat in corpus.said if chat in corpus.groups]
    said, heard = (sum(counts[chat] for chat in groups) for counts in (corpus.said, corpus.heard))
    own_name = next((n for n, _ in corpus.own_names.most_common() if n not in ("", "我")), "")
    draft = drafting.draft(
        "" if looks_private(own_name) else own_name,
        language,
        measured.model_copy(update={"sayings": sayings.local}),
        habits.quirks(turns, sayings.everywhere, names),
        said / (said + heard) if groups else None,
    )
    called = aliases.find(own_name, turns, set(corpus.names.values()))
    draft = draft.model_copy(update={"aliases": called})
    named = {*measured.chats, *(chat for saying in sayings.local for chat in saying.chats)}
    known = corpus.names | archive.names()
    return Groundwork(
        own_lines=corpus.said.total(),
        draft=_with_the_owners_own(archive, ask.name, draft),
        chat_names={chat: known.get(chat) or chat for chat in named},
        offers=tuple(_offers(archive, turns, until, language, names)),
    )


def _with_the_owners_own(archive: Archive, name: str, draft: Character) -> Character:
    stored = next((p for p in archive.client.items("/personas") if p["name"] == name), None)
    return drafting.keeping(draft, Character(**stored)) if stored else draft


def _offers(
    archive: Archive, turns: Sequence[Turn], until: int, language: Language, names: set[str]
) -> Iterator[DistilOffer]:
    models = archive.settings.models
    if not (models.resolve("memory") and models.resolve("review")):
        return
    chats = {turn.chat for turn in turns}
    memories = list(islice(_own_memories(archive, chats, until), _MAX_MEMORIES))
    off = archive.off(chats)
    for withheld in (off, set()) if off else (off,):
        lines = claims.spread(turn for turn in turns if turn.chat not in withheld)
        known = [memory for memory in memories if memory.chat not in withheld]
        texts = [*(line for _, line in lines), *(memory.text for memory in known)]
        drawn_on = off & {*(chat for chat, _ in lines), *(memory.chat for memory in known)}
        if not texts or (off and not withheld and not drawn_on):
            continue
        tokens = sum(estimate_tokens(each["content"]) for each in claims.writing(texts, language))
        cited = tokens * min(len(texts), claims.MAX_CLAIMS * claims.MAX_EVIDENCE) // len(texts)
        offer = archive.offer("memory", len(drawn_on), tokens + cited + _TOKENS_OUT, _TOKENS_OUT)
        material = Material(
            lines=tuple(texts[: len(lines)]),
            memories=tuple(texts[len(lines) :]),
            language=language,
            # The model can name only those whom it is shown.
            names=tuple(sorted(names & phrases.pieces("\n".join(texts)))),
        )
        yield DistilOffer(**vars(offer), material=material)


def _own_memories(archive: Archive, chats: set[str], until: int) -> Iterator[Memory]:
    """Reviewed memories of the owner that rest on the owner's own lines, and none of the twin's."""
    for each in archive.client.items(archive.path("memories")):
        memory = Memory(**each)
        if (
            (memory.subject is Subject.OWNER or memory.person in archive.setup.owner_ids)
            and memory.kind is not Kind.PROMISE
            and memory.chat in chats
            and not looks_private(memory.text)
            and all(source.at.timestamp() < until for source in memory.sources)
        ):
            origins = {_origin(archive, memory.chat, source) for source in memory.sources}
            if Origin.OWNER in origins and origins <= {Origin.OWNER, Origin.OTHER}:
                yield memory


def _origin(archive: Archive, chat: str, source: Source) -> str | None:
    second = int(source.at.timestamp())
    around = archive.page(chat=chat, since=second, until=second + 1, limit=1000)["items"]
    return next((line[4] for line in around if line[8] == source.id), None)
