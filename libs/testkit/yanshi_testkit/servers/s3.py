"""A real S3 server, SeaweedFS, on loopback."""

import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

import httpx2

from yanshi_runtime.http.ports import LOOPBACK, free_port
from yanshi_testkit.servers.program import Program
from yanshi_testkit.servers.programs import program
from yanshi_testkit.waiting import eventually

_PORTS = ("master.port", "volume.port", "filer.port", "s3.port")


@asynccontextmanager
async def real_s3(folder: Path) -> AsyncIterator[dict[str, str]]:
    """Gives the `[media]` table for an empty bucket, kept in that folder."""
    ports = {name: free_port() for port in _PORTS for name in (port, f"{port}.grpc")}
    options = {"dir": folder, "ip": LOOPBACK, "ip.bind": LOOPBACK, "s3.port.iceberg": 0}
    options |= {"master.telemetry": "false", "master.volumeSizeLimitMB": 64, **ports}
    flags = [f"-{key}={value}" for key, value in options.items()]
    env = {"AWS_ACCESS_KEY_ID": "test", "AWS_SECRET_ACCESS_KEY": "testtest"}
    server = Program(
        [program("weed"), "server", "-s3", *flags],
        folder / "weed.log",
        {"PATH": os.environ["PATH"], **env},
    )
    media = {"s3_url": "s3://media/yanshi", "s3_endpoint": f"http://{LOOPBACK}:{ports['s3.port']}"}
    server.start()

    async def is_up() -> bool:
        server.check_running()
        async with httpx2.AsyncClient(trust_env=False) as client:
            try:
                await client.get(media["s3_endpoint"])
                bucket = f"http://{LOOPBACK}:{ports['filer.port']}/buckets/media/"
                return (await client.post(bucket)).is_success
            except httpx2.TransportError:
                return False

    try:
        await eventually(is_up, 90)
        yield media | {"s3_access_key": "test", "s3_secret_key": "testtest"}
    finally:
        await server.kill()
