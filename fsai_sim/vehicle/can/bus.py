"""Where frames travel: a SocketCAN interface, or a local socket that stands in for one.

Either carries `struct can_frame`: a 32-bit id, a length, three spare bytes and eight of data.
"""

import os
import select
import socket
import struct
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from fsai_sim.support.errors import InputError
from fsai_sim.vehicle.can.settings import CanSettings

_WIRE = struct.Struct("=IB3x8s")
_MOST_AT_ONCE = 1000  # from one sender: a flood must not hold up the clock


class Frame(NamedTuple):
    id: int  # with SocketCAN's flags, so an extended or remote frame equals no standard one
    data: bytes


def local_address(channel: str) -> str:
    """In Linux's abstract namespace. Each ROS domain has buses of its own."""
    return f"fsai_sim/can/{os.environ.get('ROS_DOMAIN_ID') or 0}/{channel}"


class Bus:
    """One node's connection. It never blocks: as on a real bus, a full queue loses frames."""

    def __init__(self, *peers: socket.socket) -> None:
        self._peers = list(peers)
        for peer in peers:
            peer.setblocking(False)

    @property
    def is_connected(self) -> bool:
        return bool(self._peers)

    def send(self, frames: Iterable[Frame]) -> None:
        packets = [_WIRE.pack(frame.id, len(frame.data), frame.data) for frame in frames]
        for peer in self._peers:
            _send_all(peer, packets)

    def receive(self, wait_s: float = 0.0) -> list[Frame]:
        frames = []
        for peer in select.select(self._peers, [], [], wait_s)[0]:
            packets = list(self._read(peer))
            for other in self._peers:
                if other is not peer:
                    _send_all(other, packets)
            frames += [Frame(id_, data[:size]) for id_, size, data in map(_WIRE.unpack, packets)]
        return frames

    def close(self) -> None:
        while self._peers:
            self._peers.pop().close()

    def _read(self, peer: socket.socket) -> Iterator[bytes]:
        for _ in range(_MOST_AT_ONCE):
            try:
                packet = peer.recv(_WIRE.size + 1)
            except ConnectionResetError:  # comes once, ahead of the last frames of a closed peer
                continue
            except OSError:  # nothing more; or an interface that is down, for now
                return
            if not packet:
                self._peers.remove(peer)
                peer.close()
                return
            if len(packet) == _WIRE.size:
                yield packet


class LocalBus(Bus):
    """The simulator's end, which also passes each program's frames on to the others."""

    def __init__(self, channel: str) -> None:
        super().__init__()
        self._listener = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        self._listener.setblocking(False)
        try:
            self._listener.bind(f"\0{local_address(channel)}")
        except OSError:
            self._listener.close()
            raise InputError(f"can.channel: another simulator has {channel}") from None
        self._listener.listen()

    def receive(self, wait_s: float = 0.0) -> list[Frame]:
        with suppress(BlockingIOError):
            self._peers.append(self._listener.accept()[0])
            self._peers[-1].setblocking(False)
        return super().receive(wait_s)

    def close(self) -> None:
        super().close()
        self._listener.close()


def open_bus(settings: CanSettings) -> Bus:
    """For the VCU."""
    return _socketcan(settings.channel) if settings.socketcan else LocalBus(settings.channel)


def join_bus(settings: CanSettings) -> Bus:
    """For the AI. It is not connected if no simulator is there yet."""
    if settings.socketcan:
        return _socketcan(settings.channel)
    peer = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
    if peer.connect_ex(f"\0{local_address(settings.channel)}") == 0:
        return Bus(peer)
    peer.close()
    return Bus()


def _socketcan(channel: str) -> Bus:
    try:
        peer = socket.socket(socket.AF_CAN, socket.SOCK_RAW, socket.CAN_RAW)
        peer.bind((channel,))
    except OSError as error:
        raise InputError(
            f"can.socketcan: cannot open {channel} ({error.strerror}): bring it up with `ip link`, "
            "or leave can.socketcan off and use `fsai can exec`"
        ) from None
    return Bus(peer)


def _send_all(peer: socket.socket, packets: list[bytes]) -> None:
    with suppress(OSError):
        for packet in packets:
            peer.send(packet, socket.MSG_NOSIGNAL)
