"""Runs every check at once, and prints what they find in a fixed order."""

import asyncio

from yanshi_cli.doctor import accounts, foundations, index, models, network
from yanshi_cli.doctor.bundle import write_bundle
from yanshi_cli.doctor.finding import Finding
from yanshi_cli.terminal import show_table
from yanshi_runtime.errors import SetupError
from yanshi_runtime.settings.root import Settings
from yanshi_runtime.telemetry.logs import configure_logs


def examine(settings: Settings, *, alert: bool, bundle: bool = False) -> bool:
    """Whether nothing failed."""
    if settings.services and settings.nats_url is None:
        raise SetupError("cli.doctor.services_apart")
    configure_logs("error")
    findings = asyncio.run(_findings(settings, alert=alert))
    show_table(findings)
    if bundle:
        write_bundle(settings, findings)
    return all(finding.level != "FAIL" for finding in findings)


async def _findings(settings: Settings, *, alert: bool) -> list[Finding]:
    found = await asyncio.gather(
        foundations.check(settings, alert=alert),
        index.check(settings),
        network.check(settings),
        models.check(settings),
        accounts.check(settings),
    )
    return [finding for findings in found for finding in findings]
