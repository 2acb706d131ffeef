"""What the process behind `forking` imports once, for all its forks."""

import gc
import importlib

from yanshi_contracts.common.base import STATEFUL_SERVICES, Service
from yanshi_testkit.running.patience import lengthen_deadlines

_MODULES = (
    "yanshi_testkit.running.forking",
    "yanshi_cli.running.up",
    "yanshi_cli.running.server",
    "yanshi_cli.backups.restore",
    "yanshi_cli.backups.postgres",
    "yanshi_runtime.http.service_api",
    "yanshi_console.api.routes",
    "yanshi_console.site.app",
    *(f"yanshi_{service}.wiring" for service in Service),
    *(f"yanshi_{service}.api" for service in STATEFUL_SERVICES),
    "asyncpg",
    "httpcore2",
    "openai.resources.chat",
    "sqlalchemy.dialects.sqlite",
    "uvloop",
)

gc.disable()
for module in _MODULES:
    importlib.import_module(module)
lengthen_deadlines()
gc.freeze()
