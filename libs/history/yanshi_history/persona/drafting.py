"""A persona in words, from what was measured and what a model found."""

from collections.abc import Iterator, Sequence
from functools import partial

from yanshi_contracts.common.words import Language, say
from yanshi_contracts.judge.likeness.habits import RARELY, Habits
from yanshi_contracts.judge.personas import Character
from yanshi_history import phrases
from yanshi_history.persona.claims import Claim
from yanshi_history.persona.habits import Quirks

_OFTEN = 0.4
ENOUGH_LINES = 200


def language_of(texts: Sequence[str]) -> Language:
    return "zh" if 5 * sum(bool(phrases.HAN.search(t)) for t in texts) >= len(texts) else "en"


def draft(
    name: str,
    language: Language,
    habits: Habits,
    quirks: Quirks,
    group_share: float | None,
) -> Character:
    """Returns a persona with no example lines: a real line is recalled only in its own chat."""
    words = partial(_say, language)
    voice = list(_measured(language, habits, quirks))
    if group_share is not None:
        voice.append(words("joins", share=group_share))
    return Character(
        prompt=words("identity", name=name or words("owner")),
        voice="\n".join(voice),
        limits=(words("limit.privacy"), words("limit.old_chats")),
        talkativeness=0.5 if group_share is None else round(min(0.9, 0.2 + 2 * group_share), 1),
        habits=habits,
    )


def with_claims(drafted: Character, claims: Sequence[Claim]) -> Character:
    prompt = "\n".join([drafted.prompt, *(claim.text for claim in claims if not claim.is_voice)])
    voice = "\n".join([drafted.voice, *(claim.text for claim in claims if claim.is_voice)])
    return drafted.model_copy(update={"prompt": prompt, "voice": voice})


def keeping(drafted: Character, earlier: Character) -> Character:
    """Aliases, limits and example lines are the owner's to write, so a new draft keeps them."""
    kept = {key: getattr(earlier, key) for key in ("aliases", "limits", "examples")}
    return drafted.model_copy(update={key: value for key, value in kept.items() if value})


def _measured(language: Language, habits: Habits, quirks: Quirks) -> Iterator[str]:
    words, usual = partial(_say, language), habits.overall
    yield words("length", usual=usual.usual_chars, long=usual.long_chars, bubbles=usual.bubbles)
    if habits.group and habits.private and habits.group.usual_chars != habits.private.usual_chars:
        yield words("by_place", group=habits.group.usual_chars, private=habits.private.usual_chars)
    for mark, share in (("stops", usual.full_stops), ("exclamations", usual.exclamations)):
        if share < RARELY:
            yield words(f"{mark}.rare")
        elif share > _OFTEN:
            yield words(f"{mark}.often")
    if usual.spaces > 0.5:
        yield words("spaces")
    yield from _quirks(language, quirks)


def _quirks(language: Language, quirks: Quirks) -> Iterator[str]:
    words = partial(_say, language)

    def when(occasion: str) -> str:
        return words(f"occasion.{occasion}") if occasion else ""

    if quirks.particles:
        yield words("particles", particles=quirks.particles)
    if quirks.flourishes:
        yield words("flourishes", marks=" ".join(quirks.flourishes))
    if quirks.catchphrases:
        yield words(
            "catchphrases", texts=[words("quoted", text=text) for text in quirks.catchphrases]
        )
    if quirks.faces:
        faces = [face + when(occasion) for face, occasion in quirks.faces]
        yield words("faces", share=quirks.face_share, faces=faces)
    elif quirks.face_share < 0.02:
        yield words("no_faces")
    if quirks.sticker_share:
        yield words("stickers", share=quirks.sticker_share, occasion=when(quirks.sticker_occasion))


def _say(language: Language, key: str, **arguments: object) -> str:
    return say(language, f"history.persona.draft.{key}", **arguments)
