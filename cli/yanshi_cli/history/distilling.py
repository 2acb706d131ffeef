"""`yanshi persona distil`: a draft from the owner's own lines, which the owner may accept."""

import difflib
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import quote

from yanshi_cli.history import interview
from yanshi_cli.history.consent import Consent, ask
from yanshi_cli.history.loading import save
from yanshi_cli.inspection.costs import spent
from yanshi_cli.terminal import show, show_table
from yanshi_contracts.judge.likeness.habits import Habits
from yanshi_contracts.judge.personas import Character, Persona
from yanshi_contracts.memory.distilling import CharacterAsk, DistilAsk, Distilled, DistilOffer
from yanshi_history.persona import drafting
from yanshi_history.persona.files import as_yaml, character_of, words_of
from yanshi_history.tasks.archive import Archive
from yanshi_history.tasks.distilling import groundwork

_MEASURED_ONLY = "The draft has the measured half only."


def distil(
    archive: Archive, asked: DistilAsk, consent: Consent | None, out: Path, *, accept: bool
) -> None:
    """With no `consent`, no model is called."""
    name, ground = asked.name, groundwork(archive, asked)
    stored = next((p for p in archive.client.items("/personas") if p["name"] == name), None)
    earlier = Persona(**stored) if stored else None
    if (draft := ground.draft) is None:
        show("The archive has next to no lines of yours, so a few questions take their place.")
        draft = _told(archive.client.ask("/distil/interview", interview.answers(), Distilled))
        draft = drafting.keeping(draft, earlier) if earlier else draft
    else:
        count = ground.own_lines
        show(f"Found {count:,} lines of yours. The latest exchanges are kept for `persona test`.")
        if count < drafting.ENOUGH_LINES:
            show(f"With fewer than {drafting.ENOUGH_LINES}, the measures are rough.")
        assert draft.habits is not None
        _show_habits(draft.habits, ground.chat_names)
        if consent is not None:
            draft = _characterised(archive, consent, draft, ground.offers)
    save(out, as_yaml(draft))
    _show_draft(draft, earlier)
    if accept or ask(f"Accept it as the persona {name}?"):
        path = f"/personas/{quote(name, safe='')}"
        version = archive.client.call("PUT", path, character_of(draft))["version"]
        show(
            f"{name} is at version {version}. To watch it without letting it speak:",
            f"  yanshi persona use {name} '{archive.account}/*' --mode shadow",
        )
    else:
        show(
            f"It is only a draft, in {out}. Edit it as you like, and accept it with:",
            f"  yanshi persona import {out} --name {name}",
        )


def _characterised(
    archive: Archive, consent: Consent, draft: Character, offers: Sequence[DistilOffer]
) -> Character:
    if not offers:
        show(f"No model is set, or it may see no line. {_MEASURED_ONLY}")
        return draft
    if offer := consent.choose(offers):
        lines, memories = offer.material.lines, offer.material.memories
        show("", " | ".join(lines + memories), "")
        what = (
            f"the {len(lines)} lines of your own and {len(memories)} memories above, in two calls"
        )
        if consent.to_send(offer, what):
            asked = CharacterAsk(draft=draft, material=offer.material)
            distilled = archive.client.ask(archive.path("distil", "character"), asked, Distilled)
            draft = _told(distilled)
            if not distilled.passed:
                show(f"The model gave no claim that passed its checks. {_MEASURED_ONLY}")
            return draft
    show(_MEASURED_ONLY)
    return draft


def _told(distilled: Distilled) -> Character:
    for line in spent(distilled.usage):
        show(line)
    if distilled.error:
        show(f"The model failed: {distilled.error}")
    for each in distilled.left_out:
        show(f"Left out, as {each.why}: {each.text}")
    return distilled.draft


def _show_habits(measured: Habits, names: dict[str, str]) -> None:
    places = [("everywhere", measured.overall), ("groups", measured.group)]
    places += [("private chats", measured.private)]
    places += measured.circles.items()
    places += [(names[chat], habit) for chat, habit in measured.chats.items()]
    rows = [
        (
            *(place, h.usual_chars, h.long_chars, h.bubbles),
            *(f"{share:.0%}" for share in (h.full_stops, h.exclamations, h.spaces)),
        )
        for place, h in places
        if h
    ]
    show_table([("", "length", "long", "bubbles", "full stop", "!", "space as pause"), *rows])
    for saying in measured.sayings:
        where = [*saying.circles, *(names.get(chat, chat) for chat in saying.chats)]
        show(f"Only in {', '.join(where)}: {saying.text}")


def _show_draft(persona: Character, earlier: Persona | None) -> None:
    if earlier is None:
        show("", *words_of(persona), "")
        return
    was = f"version {earlier.version}"
    diff = list(
        difflib.unified_diff(words_of(earlier), words_of(persona), was, "draft", lineterm="")
    )
    show("", *(diff or [f"Its words are those of {was}."]), "")
