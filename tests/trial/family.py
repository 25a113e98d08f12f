"""Who started whom, also among processes that have ended, from the kernel's process connector."""

import contextlib
import socket
import struct

NETLINK_CONNECTOR, PROCESS_CHANNEL, LISTEN, FORK = 11, 1, 1, 1
SO_RCVBUFFORCE = 33
# Events are read only afterwards, so that reading them is no load. A fork storm has to fit.
BUFFER_BYTES = 256 << 20
HEADERS = struct.Struct("IHHII IIIIHH")  # nlmsghdr and cn_msg
EVENT = struct.Struct(f"{HEADERS.size}x I12x 4I")


class Family(contextlib.AbstractContextManager):
    def __init__(self):
        self._parents = {}
        self._socket = socket.socket(socket.AF_NETLINK, socket.SOCK_DGRAM, NETLINK_CONNECTOR)
        self._socket.setsockopt(socket.SOL_SOCKET, SO_RCVBUFFORCE, BUFFER_BYTES)
        self._socket.bind((0, PROCESS_CHANNEL))
        request = struct.pack("I", LISTEN)
        self._socket.send(HEADERS.pack(HEADERS.size + len(request), 0, 0, 0, 0, PROCESS_CHANNEL,
                                       PROCESS_CHANNEL, 0, 0, len(request), 0) + request)
        self._socket.setblocking(False)

    def __exit__(self, *_):
        self._socket.close()

    def catch_up(self):
        with contextlib.suppress(BlockingIOError):
            while True:
                what, _, parent, thread, process = EVENT.unpack_from(self._socket.recv(256))
                if what == FORK and thread == process:
                    self._parents[process] = parent

    def lineage(self, pid):
        """It and its ancestors, as far as their births were seen."""
        line = [pid]
        while line[-1] in self._parents and self._parents[line[-1]] not in line:
            line.append(self._parents[line[-1]])
        return line
