"""`yanshi persona distil`: a draft from the owner's own lines, which the owner may accept."""

import difflib
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import quote

from yanshi_cli.history import interview
from yanshi_cli.history.archive import Archive
from yanshi_cli.history.characterising import characterise
from yanshi_cli.history.consent import Consent, ask
from yanshi_cli.history.loading import save
from yanshi_cli.persona_files import as_yaml, character_of
from yanshi_cli.terminal import show, show_table
from yanshi_contracts.habits import Habits
from yanshi_contracts.history import LATEST_SECOND
from yanshi_contracts.messages import is_group
from yanshi_contracts.personas import Character, Persona
from yanshi_twin.persona import drafting, habits
from yanshi_twin.persona.corpus import Corpus
from yanshi_twin.persona.privacy import looks_private, pieces_of_real_names

FEWEST_LINES = 8
ENOUGH_LINES = 200


def distil(
    archive: Archive,
    name: str,
    chats: Sequence[str],
    consent: Consent | None,
    out: Path,
    *,
    accept: bool,
) -> None:
    """With no `consent`, no model is called."""
    corpus = Corpus(archive.talk(chats))
    if len(habits.texts_of(corpus.turns(LATEST_SECOND))) < FEWEST_LINES:
        show("The archive has next to no lines of yours, so a few questions take their place.")
        character = interview.character()
    else:
        character = _from_history(archive, corpus, consent)
    stored = next((p for p in archive.client.items("/personas") if p["name"] == name), None)
    earlier = stored and Persona(**stored)
    if earlier:
        character = _with_the_owners_own(character, earlier)
    persona = Persona(name=name, version=0, **vars(character))
    save(out, as_yaml(persona))
    _show_draft(persona, earlier or None)
    if accept or ask(f"Accept it as the persona {name}?"):
        path = f"/personas/{quote(name, safe='')}"
        version = archive.client.call("PUT", path, character_of(persona))["version"]
        show(
            f"{name} is at version {version}. To watch it without letting it speak:",
            f"  yanshi persona use {name} '{archive.account}/*' --mode shadow",
        )
    else:
        show(
            f"It is only a draft, in {out}. Edit it as you like, and accept it with:",
            f"  yanshi persona import {out} --name {name}",
        )


def _from_history(archive: Archive, corpus: Corpus, consent: Consent | None) -> Character:
    until = corpus.held_back_from()
    if not habits.texts_of(corpus.turns(until)):
        until = LATEST_SECOND
    turns = corpus.turns(until)
    texts, count = habits.texts_of(turns), corpus.said.total()
    show(f"Found {count:,} lines of yours. The latest exchanges are kept for `persona test`.")
    if count < ENOUGH_LINES:
        show(f"With fewer than {ENOUGH_LINES}, the measures are rough.")
    measured = habits.measure(turns, None if until == LATEST_SECOND else until)
    _show_habits(measured, corpus.names | archive.names())
    language, names = drafting.language_of(texts), pieces_of_real_names(corpus.names.values())
    claims = characterise(archive, consent, turns, until, language, names) if consent else []
    groups = [chat for chat in corpus.said if is_group(chat)]
    said, heard = (sum(counts[chat] for chat in groups) for counts in (corpus.said, corpus.heard))
    own_name = next((n for n, _ in corpus.own_names.most_common() if n not in ("", "我")), "")
    return drafting.draft(
        "" if looks_private(own_name) else own_name,
        language,
        measured,
        habits.quirks(turns, names),
        said / (said + heard) if groups else None,
        claims,
    )


def _with_the_owners_own(character: Character, earlier: Persona) -> Character:
    """Aliases, limits and example lines are the owner's to write, so a new draft keeps them."""
    kept = {key: getattr(earlier, key) for key in ("aliases", "limits", "examples")}
    return character.model_copy(update={key: value for key, value in kept.items() if value})


def _show_habits(measured: Habits, names: dict[str, str]) -> None:
    places = [("everywhere", measured.overall), ("groups", measured.group)]
    places += [("private chats", measured.private)]
    places += [(names.get(chat) or chat, habit) for chat, habit in measured.chats.items()]
    rows = [
        (
            *(place, h.usual_chars, h.long_chars, h.bubbles),
            *(f"{share:.0%}" for share in (h.full_stops, h.exclamations, h.spaces)),
        )
        for place, h in places
        if h
    ]
    show_table([("", "length", "long", "bubbles", "full stop", "!", "space as pause"), *rows])


def _show_draft(persona: Persona, earlier: Persona | None) -> None:
    def words(each: Persona) -> list[str]:
        return as_yaml(each.model_copy(update={"habits": None})).splitlines()

    if earlier is None:
        show("", *words(persona), "")
        return
    was = f"version {earlier.version}"
    diff = list(difflib.unified_diff(words(earlier), words(persona), was, "draft", lineterm=""))
    show("", *(diff or [f"Its words are those of {was}."]), "")
