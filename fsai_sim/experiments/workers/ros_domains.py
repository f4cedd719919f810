"""A ROS domain for one race, on loopback. Its CAN bus is its own too."""

import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager

from fsai_sim.support.errors import InputError

# Those whose ports Linux does not hand out to others; first the ones that people seldom choose.
_DOMAINS = (*range(215, 233), *range(101, 0, -1))
_FIRST_PORT, _PORTS_A_DOMAIN, _PORTS_TRIED = 7410, 250, 32  # as DDS numbers them
_OTHER_MACHINES = "ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER"


@contextmanager
def own_domain() -> Iterator[dict[str, str]]:
    """The environment for it. The claim is a socket's name, so a kill leaves nothing behind."""
    for domain in _DOMAINS:
        with socket.socket(socket.AF_UNIX) as claim:
            if _binds(claim, f"\0fsai_sim/domain/{domain}") and _is_unused(domain):
                yield _environment(domain)
                return
    raise InputError("no ROS domain is free: use fewer --jobs")


def _is_unused(domain: int) -> bool:
    first = _FIRST_PORT + _PORTS_A_DOMAIN * domain
    for port in range(first, first + _PORTS_TRIED):
        with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as trial:
            if not _binds(trial, ("127.0.0.1", port)):
                return False
    return str(domain) != os.environ.get("ROS_DOMAIN_ID")


def _binds(unbound: socket.socket, address: str | tuple[str, int]) -> bool:
    try:
        unbound.bind(address)
    except OSError:
        return False
    return True


def _environment(domain: int) -> dict[str, str]:
    own = {"ROS_DOMAIN_ID": str(domain), "ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST"}
    if os.environ.get("ROS_DISTRO") == "humble":
        own["ROS_LOCALHOST_ONLY"] = "1"
    return {name: value for name, value in os.environ.items() if name not in _OTHER_MACHINES} | own
