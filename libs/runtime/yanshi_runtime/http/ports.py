"""Picks a port on loopback for a child process or a test's server."""

import errno
import random
import socket

LOOPBACK = "127.0.0.1"
# Below the range that outgoing connections use, so a port stays free while its server restarts.
PORTS = range(10_000, 32_000)

_TRIES = 1000
_handed_out: set[int] = set()


def free_port() -> int:
    """Returns a port that is free now, and that this process has not been given before."""
    for _ in range(_TRIES):
        port = random.SystemRandom().choice(PORTS)
        if port not in _handed_out and _is_free(port):
            _handed_out.add(port)
            return port
    raise OSError(errno.EADDRINUSE, "no port on loopback is free")


def _is_free(port: int) -> bool:
    with socket.socket() as probe:
        try:
            probe.bind((LOOPBACK, port))
        except OSError:
            return False
    return True
