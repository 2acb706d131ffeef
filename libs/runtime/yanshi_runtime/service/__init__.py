"""One running service: its parts, its life cycle and its place in a process."""
