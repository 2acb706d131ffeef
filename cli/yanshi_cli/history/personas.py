"""`yanshi persona`: personas in and out of a running Yanshi, and into a chat."""

import sys
from urllib.parse import quote

import typer

from yanshi_cli.terminal import show, show_table
from yanshi_contracts.judge.chats import Introduction
from yanshi_contracts.judge.personas import Persona
from yanshi_history.persona.files import as_yaml, character_of, persona_from_file, shipped
from yanshi_runtime.errors import SetupError
from yanshi_runtime.http.api_client import ApiClient


def list_all(client: ApiClient) -> None:
    stored = {each["name"]: each for each in client.items("/personas")}
    rows = [(name, each["version"], _gist(each["prompt"])) for name, each in stored.items()]
    unused = [persona_from_file(name) for name in shipped() if name not in stored]
    rows += [(each.name, "shipped", _gist(each.prompt)) for each in unused]
    show_table([("name", "version", "prompt"), *rows])


def import_file(client: ApiClient, source: str, name: str | None) -> None:
    persona = persona_from_file(source)
    stored = client.call("PUT", _path(name or persona.name), character_of(persona))
    show(f"{stored['name']} is at version {stored['version']}.")


def export(client: ApiClient, name: str, version: int | None) -> None:
    versions = {each["version"]: each for each in client.items(f"{_path(name)}/versions")}
    chosen = versions.get(max(versions) if version is None else version)
    if chosen is None:
        raise SetupError("cli.history.no_version", name=name, version=version)
    # As UTF-8 whatever the terminal's encoding, since it is meant for a file.
    sys.stdout.buffer.write(as_yaml(Persona(**chosen)).encode())


def history(client: ApiClient, name: str) -> None:
    rows, earlier = [], dict[str, object]()
    for each in client.items(f"{_path(name)}/versions"):
        now = character_of(Persona(**each))
        changed = (
            [key for key in now | earlier if now.get(key) != earlier.get(key)]
            if earlier
            else ["new"]
        )
        rows.append((each["version"], each["at"][:19], ", ".join(changed)))
        earlier = now
    show_table([("version", "made (UTC)", "changed"), *rows])


def roll_back(client: ApiClient, name: str, version: int) -> None:
    stored = client.call("POST", f"{_path(name)}/rollback", {"version": version})
    show(f"{name} has the words of version {version} again, as version {stored['version']}.")


def use(
    client: ApiClient, name: str, place: str, change: dict[str, str], introduce: bool | None
) -> None:
    account, _, chat = place.partition("/")
    if not chat:
        raise SetupError("cli.history.bad_chat")
    path = f"/accounts/{quote(account, safe='')}/chats/{quote(chat, safe='')}"
    ensure_stored(client, name)
    settings = client.call("PUT", path, change | {"persona": name})
    show(f"{place} has the persona {name}, in {settings['mode']} mode.")
    if introduce is None and settings["offer"] and chat != "*":
        show(f"Friends may not know that a twin is talking. It can say:\n  {Introduction().text}")
        introduce = sys.stdin.isatty() and typer.confirm("Say that now?", default=True)
        if not introduce:
            show("Nothing was said. See --introduce and --label.")
    if introduce:
        opened = client.call("POST", f"{path}/introduction", {})
        show(f"The introduction is on its way: yanshi why {opened['run']}")


def ensure_stored(client: ApiClient, name: str) -> None:
    """A shipped persona is stored on first use. From then on it is the owner's to edit."""
    if name in shipped() and all(each["name"] != name for each in client.items("/personas")):
        client.call("PUT", _path(name), character_of(persona_from_file(name)))


def _path(name: str) -> str:
    return f"/personas/{quote(name, safe='')}"


def _gist(prompt: str) -> str:
    return prompt.partition("\n")[0][:40]
