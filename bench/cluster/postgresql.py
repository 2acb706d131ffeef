"""What the PostgreSQL image's entrypoint does with the chart's container, on a local server."""

import asyncio
import subprocess

import asyncpg

from bench.cluster.manifests import Manifests, pod_of
from yanshi_runtime.http.ports import LOOPBACK
from yanshi_testkit.servers.postgres import Postgres


class ChartPostgres(Postgres):
    def __init__(self, manifests: Manifests) -> None:
        super().__init__(durable=True)
        pod = pod_of(manifests.workloads()["postgresql"])["spec"]
        [container] = pod["containers"]
        self._env = manifests.environment(container)
        self.program.command += container["args"][1:]
        [mount] = [m for m in container["volumeMounts"] if "initdb.d" in m["mountPath"]]
        [volume] = [each for each in pod["volumes"] if each["name"] == mount["name"]]
        self._scripts = manifests.files(volume)

    def url(self, database: str = "postgres") -> str:
        return f"postgresql://postgres:{self._env['POSTGRES_PASSWORD']}@{LOOPBACK}:{self.port}/{database}"

    async def start(self) -> None:
        await super().start()
        await self._execute(f"CREATE DATABASE {self._env['POSTGRES_DB']}")
        await self.run_scripts()

    async def run_scripts(self) -> None:
        psql = [str(self._binaries / "psql"), "--no-psqlrc", self.url(self._env["POSTGRES_DB"])]
        for script in self._scripts.values():
            await asyncio.to_thread(self._run, psql, script)

    async def fetch(self, query: str) -> list[asyncpg.Record]:
        connection = await asyncpg.connect(self.url(self._env["POSTGRES_DB"]))
        try:
            return list(await connection.fetch(query))
        finally:
            await connection.close()

    def _initialise(self) -> None:
        password = self.folder / "password"
        password.write_text(self._env["POSTGRES_PASSWORD"], encoding="utf-8")
        password.chmod(0o644)
        options = ["-N", "-D", "data", "-U", "postgres", f"--pwfile={password}"]
        options += self._env["POSTGRES_INITDB_ARGS"].split()
        self._run([*self._as_user, str(self._binaries / "initdb"), *options])

    def _run(self, command: list[str], given: str = "") -> None:
        env = {"PATH": "/usr/bin:/bin", **(self.program.env or {}), **self._env}
        done = subprocess.run(
            command, cwd=self.folder, env=env, input=given, capture_output=True, text=True
        )
        if done.returncode:
            raise RuntimeError(done.stderr)
