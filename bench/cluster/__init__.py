"""The chart's rendered manifests, run as local processes in place of a cluster.

Commands, environments, mounted files, probes and grace periods are the manifests' own. Only the
addresses and the paths of mounts are changed, to free ports on loopback and to folders.
"""
