from typing import Annotated

import typer

from yanshi_cli.options import DEFAULT_CONFIG, Config, Data, Port, settings_from
from yanshi_runtime.errors import SetupError


def command(
    alert: Annotated[bool, typer.Option("--alert", help="Also send a test alert.")] = False,
    bundle: Annotated[
        bool, typer.Option("--bundle", help="Also save a report with no name, word or secret.")
    ] = False,
    config: Config = DEFAULT_CONFIG,
    data: Data = None,
    port: Port = None,
) -> None:
    """Check everything that Yanshi depends on, and name the cure for what fails."""
    import asyncio

    from yanshi_cli.doctor import accounts, foundations, index, models, network
    from yanshi_cli.doctor.bundle import write_bundle
    from yanshi_cli.doctor.finding import Finding
    from yanshi_cli.terminal import show_table
    from yanshi_runtime.telemetry.logs import configure_logs

    settings = settings_from(config, data, port)
    if settings.services and settings.nats_url is None:
        raise SetupError("cli.commands.services_apart")
    configure_logs("error")

    async def check_all() -> list[Finding]:
        found = await asyncio.gather(
            foundations.check(settings, alert=alert),
            index.check(settings),
            network.check(settings),
            models.check(settings),
            models.check_unread(settings),
            accounts.check(settings),
        )
        return [finding for findings in found for finding in findings]

    findings = asyncio.run(check_all())
    show_table(findings)
    if bundle:
        write_bundle(settings, findings)
    if any(finding.level == "FAIL" for finding in findings):
        raise typer.Exit(1)
