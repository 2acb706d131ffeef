"""Links the names of a text export to a group's members. Nothing is linked unconfirmed."""

from collections.abc import Sequence

from yanshi_cli.history.consent import ask
from yanshi_cli.terminal import show, show_table
from yanshi_contracts.ingest.history import ExportedName
from yanshi_history.tasks.archive import Archive
from yanshi_runtime.errors import SetupError


def link_names(archive: Archive, chat: str, pairs: Sequence[str], *, matches: bool) -> None:
    """`pairs` are `NAME=ID`. With `matches`, a name that one member bears is that member."""
    names = [ExportedName(**n) for n in archive.client.items(archive.path("chats", chat, "names"))]
    chosen = _chosen(names, pairs)
    if alike := [each for each in names if each.suggested and each.id not in chosen]:
        show("These names are those of members:")
        show_table([(f"  {each.name}", each.suggested) for each in alike])
        if matches or ask("Link them?"):
            chosen |= {each.id: each.suggested for each in alike if each.suggested}
    for id, person in chosen.items():
        archive.client.call("PUT", archive.path("chats", chat, "names", id), {"person": person})
    if chosen:
        show(f"Names linked: {len(chosen)}.")
    if left := [each for each in names if each.id not in chosen]:
        show("Known only by name:")
        show_table([(f"  {each.name}", f"{each.lines:,} lines", each.id) for each in left[:30]])
        show(f"To link them: yanshi import --chat {chat} --link NAME=ID, or --link-matches")


def _chosen(names: Sequence[ExportedName], pairs: Sequence[str]) -> dict[str, str]:
    ids, chosen = {each.name: each.id for each in names}, {}
    for pair in pairs:
        name, _, person = pair.rpartition("=")
        if not (name and person):
            raise SetupError("cli.history.bad_link", given=pair)
        if name in ids:
            chosen[ids[name]] = person
        else:
            show(f"{name} is linked already, or is in no import of this chat.")
    return chosen


def unlink_names(archive: Archive, chat: str, names: Sequence[str]) -> None:
    ids = {
        each["name"]: each["id"]
        for each in archive.client.items(archive.path("chats", chat, "links"))
    }
    for name in names:
        if name not in ids:
            raise SetupError("cli.history.not_linked", name=name)
        archive.client.call("DELETE", archive.path("chats", chat, "names", ids[name]))
        show(f"{name} is no longer linked.")


def show_links(archive: Archive, chat: str) -> None:
    if links := list(archive.client.items(archive.path("chats", chat, "links"))):
        show("Linked:")
        show_table([(f"  {each['name']}", each["person"]) for each in links])
