"""A pod as a local process."""

import asyncio
import os
import re
import subprocess
from collections.abc import Mapping
from pathlib import Path

import httpx2

from bench.cluster.manifests import Manifests, Object, pod_of
from yanshi_cli.running.nats_server import find_binary
from yanshi_runtime.http.ports import LOOPBACK, free_port
from yanshi_testkit.running.product import YANSHI
from yanshi_testkit.servers.program import Program
from yanshi_testkit.waiting import eventually

PATIENCE_S = 180


class Pod:
    def __init__(
        self,
        name: str,
        workload: Object,
        manifests: Manifests,
        folder: Path,
        addresses: Mapping[str, int],
    ) -> None:
        """`addresses` has the local port for each `NAME:PORT` that the cluster's DNS would know."""
        self.name, self.spec = name, pod_of(workload)["spec"]
        [self.container] = self.spec["containers"]
        self._addresses = addresses
        self._listens = {
            port: addresses.get(f"{name}.{workload['metadata']['name']}:{port}") or free_port()
            for port in (each["containerPort"] for each in self.container.get("ports", ()))
        }
        volumes = {each["name"]: each for each in self.spec["volumes"]}
        mounted = {
            mount["mountPath"]: volumes.get(mount["name"], {"name": "own", "emptyDir": {}})
            for mount in self.container["volumeMounts"]
        }
        self.mounts = {path: folder / _home(name, volume) for path, volume in mounted.items()}
        self.env = {
            key: self._local(value)
            for key, value in manifests.environment(self.container, name).items()
        }
        self.env["PATH"] = os.pathsep.join((str(YANSHI.parent), str(Path(find_binary()).parent)))
        self.env["PATH"] += os.pathsep + os.defpath
        for path, volume in mounted.items():
            self.mounts[path].mkdir(parents=True, exist_ok=True)
            for file, text in manifests.files(volume).items():
                (self.mounts[path] / file).write_text(self._local(text), encoding="utf-8")
        self._home = self.mounts.get(self.container.get("workingDir"), folder / name)
        self._command = [self._local(word) for word in self.container["command"]]
        self.program = Program(self._command, self._home / "log", self.env)

    def port(self, name: str) -> int:
        [number] = [p["containerPort"] for p in self.container["ports"] if p["name"] == name]
        return self._listens[number]

    async def start(self) -> None:
        self.program.start()
        for probe in ("startupProbe", "readinessProbe", "livenessProbe"):
            await eventually(lambda probe=probe: self.passes(probe), PATIENCE_S)  # type: ignore[misc]

    async def passes(self, probe: str) -> bool:
        self.program.check_running()
        get = self.container[probe]["httpGet"]
        url = f"http://{LOOPBACK}:{self.port(get['port'])}{get['path']}"
        try:
            async with httpx2.AsyncClient(trust_env=False, verify=False) as client:
                answer = await client.get(url, timeout=self.container[probe]["timeoutSeconds"])
        except httpx2.TransportError:
            return False
        return answer.is_success

    async def terminate(self) -> int:
        """The preStop, then SIGTERM. It is an error to outlast the grace period."""
        waiting_s = self.container["lifecycle"]["preStop"]["sleep"]["seconds"]
        await asyncio.sleep(waiting_s)
        return await self.program.stop(self.spec["terminationGracePeriodSeconds"] - waiting_s)

    async def run(self, *command: str) -> subprocess.CompletedProcess[str]:
        """As `kubectl exec`. Without a command, it runs the pod's own to its end."""
        return await asyncio.to_thread(
            lambda: subprocess.run(
                [self._local(word) for word in command] or self._command,
                cwd=self._home,
                env=self.env,
                capture_output=True,
                encoding="utf-8",
                timeout=PATIENCE_S,
                check=False,
            )
        )

    def _local(self, text: str) -> str:
        paths = "|".join(map(re.escape, self.mounts))
        text = re.sub(rf"(?<![\w/])({paths})(?![\w.-])", lambda m: str(self.mounts[m[1]]), text)
        text = re.sub(r"yanshi-[\w.-]+:\d+", lambda m: f"{LOOPBACK}:{self._addresses[m[0]]}", text)
        own_port = r"(?m)(?:(?<=0\.0\.0\.0:)|(?<=127\.0\.0\.1:)|(?<=^port = ))\d+"
        text = re.sub(own_port, lambda m: str(self._listens.get(int(m[0]), m[0])), text)
        return text.replace("0.0.0.0", LOOPBACK)


def _home(pod: str, volume: Object) -> Path:
    claim = volume.get("persistentVolumeClaim")
    return Path(claim["claimName"]) if claim else Path(pod, volume["name"])
