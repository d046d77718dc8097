"""Receiving UDP datagrams for a live source. Nothing is ever sent."""

import ipaddress
import re
import socket
import time
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from threading import Event, Thread
from typing import NamedTuple

import fusion_core as fc

_ADDRESS = re.compile(r"(?:([^:]*):)?(\d{1,5})/?")
_LOOPBACK = "127.0.0.1"
_BUFFER = 2**22  # bytes that the system may hold for us


class Datagram(NamedTuple):
    received: float  # Unix time
    sender: object
    content: bytes


def datagrams(address: str, pause: fc.Pause, every: float = 0.0) -> Iterator[list[Datagram]]:
    """Those that came since the last, at most `every` so many seconds. `address` is [HOST]:PORT."""
    arrived: deque[Datagram] = deque()
    done, taken = Event(), 0.0

    def receive() -> None:  # in a thread, so that decoding does not delay the stamps
        while not done.is_set():
            with suppress(TimeoutError):
                content, sender = listener.recvfrom(2**16)
                arrived.append(Datagram(zero + time.monotonic(), sender, content))

    with _listener(address) as listener:
        zero = time.time() - time.monotonic()  # the computer's clock may be set meanwhile
        (thread := Thread(target=receive, daemon=True)).start()
        try:
            while not done.is_set():
                if not pause():
                    done.set()
                if arrived and (done.is_set() or time.monotonic() - taken >= every):
                    taken = time.monotonic()
                    yield [arrived.popleft() for _ in range(len(arrived))]
        finally:
            done.set()
            thread.join()


def _listener(address: str) -> socket.socket:
    if not (found := _ADDRESS.fullmatch(address)) or not 0 < int(found[2]) < 2**16:
        raise fc.InputError(address, "is not a UDP address. Write :PORT, or HOST:PORT.")
    listener = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
    try:
        host = ipaddress.IPv4Address(socket.gethostbyname(found[1] or _LOOPBACK))
        if host.is_multicast:
            listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            listener.setsockopt(socket.IPPROTO_IP, socket.IP_ADD_MEMBERSHIP, host.packed + bytes(4))
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, _BUFFER)
        listener.bind((str(host), int(found[2])))
    except OSError as error:
        listener.close()
        cause = f"cannot be listened on ({error.strerror}). Name a free port of this machine."
        raise fc.InputError(address, cause) from error
    listener.settimeout(0.1)
    return listener
