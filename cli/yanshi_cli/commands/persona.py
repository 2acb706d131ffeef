from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from yanshi_cli.history.options import Account, Chats, OffChats, Yes
from yanshi_cli.options import DEFAULT_CONFIG, Config, Data, Port, settings_from

if TYPE_CHECKING:
    from yanshi_runtime.http.api_client import ApiClient

command = typer.Typer(help="Who the twin is, and where.", no_args_is_help=True)


@command.command("list")
def list_(config: Config = DEFAULT_CONFIG, data: Data = None, port: Port = None) -> None:
    """List your personas, and the shipped ones."""
    from yanshi_cli.history.personas import list_all

    list_all(_client(config, data, port))


@command.command("import")
def import_(
    source: Annotated[str, typer.Argument(help="A YAML file, or a shipped persona's name.")],
    name: Annotated[str | None, typer.Option(help="Without it, the file's name.")] = None,
    config: Config = DEFAULT_CONFIG,
    data: Data = None,
    port: Port = None,
) -> None:
    """Store a persona, as a new version if it has one already."""
    from yanshi_cli.history.personas import import_file

    import_file(_client(config, data, port), source, name)


@command.command()
def export(
    name: str,
    version: Annotated[int | None, typer.Option(help="Without it, the latest.")] = None,
    config: Config = DEFAULT_CONFIG,
    data: Data = None,
    port: Port = None,
) -> None:
    """Print a persona as YAML."""
    from yanshi_cli.history import personas

    personas.export(_client(config, data, port), name, version)


@command.command()
def history(
    name: str, config: Config = DEFAULT_CONFIG, data: Data = None, port: Port = None
) -> None:
    """List a persona's versions."""
    from yanshi_cli.history import personas

    personas.history(_client(config, data, port), name)


@command.command()
def rollback(
    name: str, version: int, config: Config = DEFAULT_CONFIG, data: Data = None, port: Port = None
) -> None:
    """Go back to an earlier version."""
    from yanshi_cli.history.personas import roll_back

    roll_back(_client(config, data, port), name, version)


@command.command()
def use(
    name: str,
    chat: Annotated[str, typer.Argument(help="ACCOUNT/CHAT. The chat * is the account's default.")],
    mode: Annotated[
        Literal["off", "listen", "shadow", "approve", "live"] | None, typer.Option()
    ] = None,
    label: Annotated[str | None, typer.Option(help="Put this before each reply.")] = None,
    introduce: Annotated[bool | None, typer.Option(help="Tell the chat what it is.")] = None,
    config: Config = DEFAULT_CONFIG,
    data: Data = None,
    port: Port = None,
) -> None:
    """Give a chat a persona, and a mode."""
    from yanshi_cli.history import personas

    change = {key: value for key, value in (("mode", mode), ("label", label)) if value is not None}
    personas.use(_client(config, data, port), name, chat, change, introduce)


@command.command()
def distil(
    name: Annotated[str, typer.Argument(help="The persona to make, or to make anew.")] = "me",
    account: Account = None,
    chat: Chats = None,
    model: Annotated[bool, typer.Option(help="Without one, only the measured half.")] = True,
    yes: Yes = False,
    off_chats: OffChats = False,
    accept: Annotated[bool, typer.Option("--accept", help="Store the draft unasked.")] = False,
    out: Annotated[Path, typer.Option(metavar="FILE")] = Path("yanshi-draft.yaml"),
    config: Config = DEFAULT_CONFIG,
    data: Data = None,
    port: Port = None,
) -> None:
    """Draft a persona that talks like you, from your own lines."""
    from yanshi_cli.history import distilling
    from yanshi_cli.history.consent import Consent
    from yanshi_cli.history.loading import progress
    from yanshi_contracts.memory.distilling import DistilAsk
    from yanshi_history.tasks.archive import Archive

    archive = Archive(settings_from(config, data, port), account, progress)
    consent = Consent(yes, off_chats) if model else None
    asked = DistilAsk.model_construct(name=name, chats=chat or [])
    distilling.distil(archive, asked, consent, out, accept=accept)


@command.command()
def test(
    name: Annotated[str, typer.Argument(help="A persona, or a draft's YAML file.")] = "me",
    account: Account = None,
    chat: Chats = None,
    count: Annotated[int, typer.Option(min=1, max=200, help="How many exchanges.")] = 20,
    yes: Yes = False,
    off_chats: OffChats = False,
    out: Annotated[Path, typer.Option(metavar="FILE")] = Path("yanshi-blind-test.html"),
    config: Config = DEFAULT_CONFIG,
    data: Data = None,
    port: Port = None,
) -> None:
    """Let a persona answer your latest real exchanges, and measure how close it comes."""
    from yanshi_cli.evaluation.trials import find_persona
    from yanshi_cli.history.consent import Consent
    from yanshi_cli.history.loading import progress
    from yanshi_cli.history.testing import put_to_the_test
    from yanshi_contracts.memory.distilling import BlindTestAsk
    from yanshi_history.tasks.archive import Archive

    archive = Archive(settings_from(config, data, port), account, progress)
    persona = find_persona(archive.settings, name)
    ask = BlindTestAsk.model_construct(persona=persona, chats=chat or [], count=count)
    put_to_the_test(archive, ask, Consent(yes, off_chats), out)


def _client(config: Path, data: Path | None, port: int | None) -> "ApiClient":
    from yanshi_runtime.http.api_client import ApiClient

    return ApiClient(settings_from(config, data, port))
