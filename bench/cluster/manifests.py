"""Rendered manifests, read as a kubelet would read them."""

import base64
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

import yaml

from deploy.generate.manifests import template

Object = dict[str, Any]

PART = "app.kubernetes.io/component"


class Manifests:
    def __init__(self, text: str) -> None:
        self.objects: list[Object] = list(filter(None, yaml.load_all(text, yaml.CSafeLoader)))

    @classmethod
    def render(cls, values: Mapping[str, Any], *options: str | Path) -> Self:
        return cls(template(values, *options))

    def all(self, kind: str) -> dict[str, Object]:
        return {each["metadata"]["name"]: each for each in self.objects if each["kind"] == kind}

    def workloads(self) -> dict[str, Object]:
        """Whatever makes pods, by part."""
        found = [each for each in self.objects if pod_of(each)]
        by_part = {pod_of(each)["metadata"]["labels"][PART]: each for each in found}
        assert len(by_part) == len(found), "two workloads are the same part"
        return by_part

    def data(self, kind: str, name: str) -> dict[str, str]:
        found = self.all(kind)[name]
        data: dict[str, str] = found.get("data") or {}
        if kind == "Secret":
            decoded = {key: base64.b64decode(value).decode() for key, value in data.items()}
            return decoded | (found.get("stringData") or {})
        return data

    def environment(self, container: Object, pod_name: str = "") -> dict[str, str]:
        env: dict[str, str] = {}
        for source in container.get("envFrom", ()):
            env |= self.data("Secret", source["secretRef"]["name"])
        for each in container.get("env", ()):
            match each:
                case {"value": value}:
                    env[each["name"]] = re.sub(r"\$\((\w+)\)", lambda m: env[m[1]], value)
                case {"valueFrom": {"secretKeyRef": {"name": name, "key": key}}}:
                    env[each["name"]] = self.data("Secret", name)[key]
                case {"valueFrom": {"fieldRef": {"fieldPath": "metadata.name"}}}:
                    env[each["name"]] = pod_name
                case _:
                    raise NotImplementedError(each)
        return env

    def files(self, volume: Object) -> dict[str, str]:
        match volume:
            case {"configMap": {"name": name}}:
                return self.data("ConfigMap", name)
            case {"secret": {"secretName": name}}:
                return self.data("Secret", name)
            case {"emptyDir": _} | {"persistentVolumeClaim": _}:
                return {}
        raise NotImplementedError(volume)


def pod_of(workload: Object) -> Object:
    """Empty for an object that makes no pod."""
    spec = workload.get("spec", {})
    spec = spec.get("jobTemplate", {}).get("spec", spec)
    return workload if workload["kind"] == "Pod" else dict(spec.get("template", {}))
