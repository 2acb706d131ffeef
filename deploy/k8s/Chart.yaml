apiVersion: v2
name: yanshi
description: A self-hosted twin for a WeChat account
type: application
version: 0.2.0
appVersion: "0.2.0"
# A pod's preStop can sleep from this release on.
kubeVersion: ">=1.30.0-0"
