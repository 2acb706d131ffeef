"""Who can reach what, by the rules that Kubernetes gives NetworkPolicies."""

from dataclasses import dataclass, field
from ipaddress import ip_address, ip_network

from bench.cluster.manifests import pod_of

NAMESPACE = "yanshi"


@dataclass(frozen=True)
class End:
    """A pod, or with no namespace, an address outside the cluster."""

    address: str = "10.244.0.7"
    namespace: str | None = None
    labels: dict = field(default_factory=dict)


def pods(manifests):
    return {
        part: End(namespace=NAMESPACE, labels=pod_of(workload)["metadata"]["labels"])
        for part, workload in manifests.workloads().items()
    }


def reaches(manifests, source, target, port):
    return _lets(manifests, source, "Egress", target, port) and _lets(
        manifests, target, "Ingress", source, port
    )


def _lets(manifests, pod, direction, other, port):
    policies = [
        (home, policy["spec"])
        for policy in manifests.all("NetworkPolicy").values()
        if (home := policy["metadata"].get("namespace", NAMESPACE)) == pod.namespace
        and _selects(policy["spec"]["podSelector"], pod.labels)
        and direction in policy["spec"]["policyTypes"]
    ]
    side = "to" if direction == "Egress" else "from"
    return not policies or any(
        (not rule.get("ports") or port in [each["port"] for each in rule["ports"]])
        and (not rule.get(side) or any(_is(peer, home, other) for peer in rule[side]))
        for home, spec in policies
        for rule in spec.get(direction.lower(), ())
    )


def _is(peer, home, end):
    if block := peer.get("ipBlock"):
        # The worst case: this network plugin lets a range match pods too.
        inside = [
            ip_address(end.address) in ip_network(each)
            for each in (block["cidr"], *block.get("except", ()))
        ]
        return inside[0] and not any(inside[1:])
    name = "kubernetes.io/metadata.name"
    return (
        end.namespace is not None
        and _selects(
            peer.get("namespaceSelector", {"matchLabels": {name: home}}), {name: end.namespace}
        )
        and _selects(peer.get("podSelector", {}), end.labels)
    )


def _selects(selector, labels):
    assert "matchExpressions" not in selector
    return selector.get("matchLabels", {}).items() <= labels.items()
